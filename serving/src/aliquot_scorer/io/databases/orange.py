"""Orange's and Quasar's tables: a row of types and a row of roles follow the header."""

import re

from aliquot_scorer.io.rows import Row

_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time", ""}
_ROLES = re.compile(r"(?:(?:class|c|meta|m|ignore|i|weight|w|\S+=\S*)(?: |$))*")


def plain_head(head: list[Row]) -> list[Row] | None:
    if len(head) < 3:
        return None
    types = head[1][1]
    # A discrete column may list its levels in place of its type.
    if not {"c", "continuous"} & set(types) or not all(cell in _TYPES or " " in cell for cell in types):
        return None
    numeric = [at for at, cell in enumerate(types) if cell in ("c", "continuous")]
    start = (
        3 if all(len(cell) < 200 and _ROLES.fullmatch(cell) for cell in head[2][1]) else 2
    )  # blank rows are gone
    # In another table, `c` is a level like those below it.
    if any(re.fullmatch(r"[a-zA-Z]", cell) for _, cells in head[start:] for cell in _at(cells, numeric[:20])):
        return None
    has_numbers = any(cell[-1:].isdigit() for _, cells in head[start:] for cell in _at(cells, numeric[:20]))
    return [head[0], *head[start:]] if has_numbers else None


def _at(cells: list[str], positions: list[int]) -> list[str]:
    return [cells[at] for at in positions if at < len(cells)]
