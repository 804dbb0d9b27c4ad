"""SomaScan's ADAT files."""

import re
from collections.abc import Iterator

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import distinct_names, key
from aliquot_scorer.io.rows import Row
from aliquot_scorer.kinds.omics.readers.by_sample import cell_at, controls_note, read_samples
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix

_CONTROL_SAMPLES = {"calibrator", "buffer", "qc", "blank"}
_CONTROL_REAGENT = re.compile(r"hybridization control.*|spuriomer|non-biotin|non-cleavable")
# These would pass for the ids of patients.
_TECHNICAL = {"slideid", "scannerid", "subarray", "plateposition"}
_MOST_FIELDS = 1_000


def _fits(export: Export) -> bool:
    return any(key(cells[0]) == "^header" for _, cells in export.head[:5])


def _read(export: Export) -> Matrix:
    """Below `^TABLE_BEGIN`: a row for each field of the reagents, the samples' header, and the samples."""
    rows, name = export.rows, export.name
    any(key(cells[0]) == "^table_begin" for _, cells in rows)
    fields: dict[str, list[str]] = {}
    header, margin = [], 0
    for _, cells in rows:
        if cells[0] or len(fields) > _MOST_FIELDS:
            header = cells
            break
        margin = next(at for at, cell in enumerate(cells) if cell)
        fields[key(cells[margin])] = cells
    columns = [at for at, column in enumerate(header[:margin]) if column and key(column) not in _TECHNICAL]
    about = dict(zip(distinct_names([header[at] for at in columns]), columns, strict=True))
    spelled = {key(column): column for column in about}
    if "seqid" not in fields or "sampleid" not in spelled:
        raise InputError(f"{name} is an ADAT file without its table of SeqId and SampleId. Copy it again.")
    ids, sample = fields["seqid"], about[spelled["sampleid"]]
    reagents = {at: ids[at] for at in range(margin + 1, len(ids)) if ids[at]}
    analytes = {
        at: seq_id
        for at, seq_id in reagents.items()
        if not _CONTROL_REAGENT.fullmatch(key(cell_at(fields.get("type", []), at)))
    }
    kind, controls = about.get(spelled.get("sampletype", "")), list[str]()

    def samples() -> Iterator[Row]:
        for row in rows:
            if kind is not None and key(cell_at(row[1], kind)) in _CONTROL_SAMPLES:
                controls.append(cell_at(row[1], sample))
            else:
                yield row

    described, values = read_samples(samples(), about, analytes, name)
    runs = described.pop(spelled["sampleid"])
    genes, targets = fields.get("entrezgenesymbol", []), fields.get("target", [])
    notes = controls_note(controls)
    if spiked := len(reagents) - len(analytes):
        notes.append(f"{spiked} control reagents, which bind no protein of the sample, are left out.")
    return Matrix(
        runs,
        list(analytes.values()),
        [cell_at(genes, at) or cell_at(targets, at) for at in analytes],
        values,
        aliases=[described[spelled[column]] for column in ("samplename", "barcode") if column in spelled],
        described={spelled["sampleid"]: runs, **described},
        notes=notes,
    )


ADAT = Format("a SomaScan ADAT file", _fits, _read)
