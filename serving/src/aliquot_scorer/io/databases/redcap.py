"""REDCap's exports. With labels for headers, each form ends in `Complete?`, and questions may repeat."""

import re
from collections.abc import Collection

from aliquot_scorer.io.cells import distinct_names, key
from aliquot_scorer.io.rows import Row

_STATUS = re.compile(r"complete\?(?: \(\d+\))?|\w+_complete")
_STATES = {"", "0", "1", "2", "incomplete", "unverified", "complete"}
_REPEATS = {"redcap_repeat_instrument", "redcap_repeat_instance", "repeat instrument", "repeat instance"}


def plain_head(head: list[Row]) -> list[Row] | None:
    for position, (number, cells) in enumerate(head[:5]):
        if "complete?" in map(str.casefold, cells):
            return [*head[:position], (number, distinct_names(cells)), *head[position + 1 :]]
    return None


def is_bookkeeping(column: str, cells: Collection[str]) -> bool:
    """Whether the column says how far a form was filled in, which may follow from the diagnosis."""
    if key(column) in _REPEATS:
        return True
    if not _STATUS.fullmatch(key(column)):
        return False
    states = set(map(key, set(cells)))
    return states <= _STATES and not states <= {"", "0", "1"}  # `resection_complete` is a finding
