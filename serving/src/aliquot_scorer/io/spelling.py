"""Values that people typed: which spellings are one value, and which are slips."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from aliquot_scorer.io.cells import is_gap, key, level_key, tidy


def unify(cells: Iterable[str], identity: Callable[[str], str] = level_key) -> list[str]:
    """Each cell in the most common of its spellings. Gaps become empty."""
    cells = list(cells)
    usual: dict[str, str] = {}
    spelling = {
        cell: "" if is_gap(cell) else usual.setdefault(identity(cell), tidy(cell))
        for cell, _ in Counter(cells).most_common()
    }
    return [spelling[cell] for cell in cells]


def slips(counts: Mapping[str, int]) -> dict[str, str]:
    """Rare values that lie one keystroke from a common one, each with that value."""
    return {
        rare: common
        for common, many in sorted(counts.items(), key=lambda item: item[1])
        for rare, few in counts.items()
        if few <= max(1, many / 20) and many >= 3 * few and _is_slip(rare, common)
    }


def _is_slip(typed: str, meant: str) -> bool:
    # Grades and subtypes differ by one character on purpose: `T1a`, `COV+`, `stage II`, `type B`, `FTC`.
    if typed.isupper() and len(typed) == len(meant) <= 5 and sorted(typed) != sorted(meant):
        return False
    typed, meant = key(typed), key(meant)
    if max(len(typed), len(meant)) < 3 or _marks(typed) != _marks(meant):
        return False
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    while typed and meant and typed[-1] == meant[-1]:
        typed, meant = typed[:-1], meant[:-1]
    return max(len(typed), len(meant)) == 1 or (len(typed) == 2 and typed == meant[::-1])


def _marks(text: str) -> list[str]:
    return re.findall(r"\d+[a-z]?\b|\d+|[+-]|\b[ivx]+[abc]?\b|\b[a-z]\b", text)


def words(name: str) -> list[str]:
    """The words of a column's name: `MouseID` has `mouse` and `id`."""
    return re.findall(r"[^\W\d_]+|\d+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key that puts `T2` before `T10`."""
    return [(int(number or -1), rest) for number, rest in re.findall(r"([0-9]{1,18})|([^0-9]+)", key(text))]
