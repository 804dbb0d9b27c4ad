"""What the text of a cell means: a gap, a number, a date or a name."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from aliquot_scorer.arrays import FloatArray

GAPS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "?"})
# As SPSS, TCGA's and the Genomic Data Commons' exports write them.
GAPS |= {"#null!", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[pending]", "'--"}
GAPS |= {"[not reported]", "[discrepancy]"}
# Among words these may be levels, as in `+` and `-`; among numbers they can only be gaps.
_NUMBER_GAPS = GAPS | {"-", "--", "–", "—", ".", "missing", "unknown", "filtered", "#nv"}
_NUMBER_GAPS |= {"-nan", "+nan"}
_AS_NAN = {form: "nan" for gap in _NUMBER_GAPS for form in (gap, gap.upper(), gap.title(), "NaN")}

_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([.,'’ ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_CENSORED = re.compile(r"(?:[<>]=?|[≤≥])\s*(.+)")
_NUMBER_CHARACTERS = b"0123456789+-eEna"
_MONTH = r"(?:(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|oct(?:ober)?|"
_MONTH += r"(?:sept?|nov|dec)(?:ember)?)\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"""(?:\d{{4}}([-/.])\d\d?\1\d\d? | \d\d?([-/.])\d\d?\2(?:\d{{4}}|\d\d) | (?:19|20)\d\d[-/][01]\d
        | [01]?\d[-/](?:19|20)\d\d | \d\d?{_MONTH}\d{{2,4}} | \d{{4}}[-/\ ]{_MONTH}(?:[-/\ ]\d\d?)?
        | \d\d?(?:st|nd|rd|th)?[-./\ ]+{_MONTH}(?:[-,/\ ]+\d{{2,4}})?
        | {_MONTH}[-\ ]+\d{{1,4}}(?:st|nd|rd|th)?(?:,?\ \d{{4}})?
        )(?:[t,:\ ]+{_TIME.replace(" ", "[ ]")})? | {_TIME.replace(" ", "[ ]")}""",
    re.VERBOSE | re.IGNORECASE,
)


def tidy(text: str) -> str:
    """The text without stray spaces, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").split()))


def key(text: str) -> str:
    """What two spellings of one name share. Punctuation counts: `COV+` is not `COV-`."""
    return tidy(text).casefold()


def distinct_names(names: Iterable[str]) -> list[str]:
    """A name that recurs is numbered from its second time: `a`, `a (2)`."""
    seen, distinct = Counter[str](), []
    for name in names:
        seen[key(name)] += 1
        distinct.append(f"{name} ({seen[key(name)]})" if name and seen[key(name)] > 1 else name)
    return distinct


def is_gap(text: str) -> bool:
    return key(text) in GAPS


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def censoring_limit(text: str) -> str | None:
    """The `0.01` of `<0.01`."""
    match = _CENSORED.fullmatch(text)
    return match[1] if match and math.isfinite(parse_number(match[1], ",")) else None


def parse_number(text: str, decimal: str = "") -> float:
    """The number in a cell: NaN for a gap, and infinity for all else that is no finite number.

    `decimal` is the file's decimal mark, if known. Only `1,234` and `1.234` need it.
    """
    text = tidy(text).replace("−", "-")
    if text.casefold() in _NUMBER_GAPS:
        return math.nan
    if match := _AMBIGUOUS.fullmatch(text):
        if match[1] == (decimal or "."):
            return float(text.replace(",", "."))
        return float(text.replace(match[1], "")) if decimal else math.inf
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if match := _GROUPED.fullmatch(text):
        return float(f"{match[1].replace(match[2], '')}.{match[3] or 0}")
    return math.inf


def parse_numbers(cells: Sequence[str], decimal: str = "") -> FloatArray:
    """`parse_number` of each cell. The cells' own decimal mark, if they show one, overrules the file's."""
    plain = list(map(_AS_NAN.get, cells, cells))
    others = "".join(plain).encode(errors="replace").translate(None, _NUMBER_CHARACTERS)
    # With digits and the file's own mark only, Python's float reads no more than `parse_number` does.
    if not others.translate(None, (decimal or ".").encode()):
        if decimal == ",":
            plain = [cell.replace(",", ".") for cell in plain]
        with suppress(ValueError):
            return np.fromiter(map(float, plain), np.float64, len(plain))
    distinct = set(cells)
    if b"," in others or decimal == ",":
        decimal = decimal_mark(distinct) or decimal
    values = {cell: parse_number(cell, decimal) for cell in distinct}
    values.update(dict.fromkeys(_stray_marks(distinct, decimal), math.inf))
    return np.array([values[cell] for cell in cells], dtype=np.float64)


def _stray_marks(cells: set[str], decimal: str) -> list[str]:
    """Among fractions such as `3.811`, `3,643` is as likely a slip as it is thousands."""
    strays = [cell for cell in cells if (match := _AMBIGUOUS.fullmatch(cell)) and match[1] != decimal]
    if not (strays and decimal) or any(
        _GROUPED.fullmatch(cell) and not _PLAIN.fullmatch(cell) for cell in cells
    ):
        return []
    return strays if any(decimal in cell and _PLAIN.fullmatch(cell) for cell in cells) else []


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most of the unambiguous numbers use, or an empty string."""
    points = 0
    for cell in cells:
        if _AMBIGUOUS.fullmatch(cell):
            continue
        if _PLAIN.fullmatch(cell):
            points += ("." in cell) - ("," in cell)
        elif match := _GROUPED.fullmatch(cell):
            mark = cell[match.end(1)] if match[3] else {",": ".", ".": ","}.get(match[2])
            points += (mark == ".") - (mark == ",")
    return "." if points > 0 else "," if points < 0 else ""


def is_counter(values: FloatArray) -> bool:
    """Whether the values only number things: 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def why_not_a_number(text: str) -> str:
    """Cause and remedy for a cell that `parse_number` could not read."""
    shown = repr(text if len(text) <= 40 else text[:40] + "…")
    if censoring_limit(text):
        return f"{shown} is a censored value. Replace it by a number, such as the limit, or empty the cell."
    if _AMBIGUOUS.fullmatch(text):
        decimal, whole = text.replace(",", "."), re.sub("[.,]", "", text)
        return f"{shown} could mean {decimal} or {whole}. Write it as its neighbours are written."
    if key(text).lstrip("+-") in {"inf", "infinity", "∞"} or _PLAIN.fullmatch(text):
        return f"{shown} is infinite. Replace it by a number, or empty the cell."
    what = "a date or time, not a number" if is_date(text) else "not a number"
    return f"{shown} is {what}. Correct it, or empty the cell if the value is unknown."


def level_key(text: str) -> str:
    """What two spellings of one level share: `Yes` and `yes `, or `2` and `2.0`."""
    number = parse_number(text)
    return repr(number) if math.isfinite(number) else key(text)
