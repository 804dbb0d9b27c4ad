"""cBioPortal's clinical files: rows of titles, descriptions, types and priorities precede the header."""

from aliquot_scorer.io.rows import Row


def plain_head(head: list[Row]) -> list[Row] | None:
    is_note = [any(cell.startswith("#") for cell in cells) for _, cells in head[:10]]
    for position in range(1, len(is_note)):
        is_header = is_note[position - 1] and not is_note[position]
        if is_header and {"patient_id", "sample_id"} & set(map(str.casefold, head[position][1])):
            return head[position:]
    return None
