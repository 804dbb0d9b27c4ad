"""The rows of a workbook, by Calamine. Runs in `process`."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

if TYPE_CHECKING:
    from aliquot_scorer.io.binary.process import Caller, Rows

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Za-z]+)(\d{1,18})[^<>]*(?<!/)>(?!</)""")
_FORMULA_MARK = re.compile(rb"[<:]f[\s>/]")
_FORMULA = re.compile(
    rb"""[<:]c\s([^<>]{0,200})(?<!/)>\s*<(?:\w+:)?f\b[^<>]{0,400}(?:/>|>[^<]{0,9000}</(?:\w+:)?f>)\s*
    (?:<(?:\w+:)?v\b[^<>]{0,40}(?:/>|>([^<]{0,40})</(?:\w+:)?v>)\s*)?</(?:\w+:)?c>""",
    re.VERBOSE,
)
_OVERLAP = 10_000
_HEAD_ROWS = 30


def read(path: str, caller: "Caller") -> "Rows":
    """Offer each visible sheet's first rows, and return those of the last sheet that was accepted."""
    if is_zip := zipfile.is_zipfile(path):
        caller.check_cells(_widest_span(path))
    chosen = None
    with Path(path).open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                if caller.offer(about.name, [cells for _, cells in islice(_rows(sheet), _HEAD_ROWS)]):
                    chosen = sheet
    if is_zip and chosen is not None and (cell := _uncalculated_cell(path, chosen.name)):
        caller.refuse(
            f", worksheet {chosen.name!r}, cell {cell}: the formula has no stored value, as when a script "
            "wrote it. Open the workbook in a spreadsheet program, recalculate it and save it."
        )
    return _rows(chosen)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := stream.read(2**20):
        yield rest + block
        rest = block[-_OVERLAP:]


def _widest_span(path: str) -> int:
    """Calamine holds the whole rectangle that a sheet's cells span. This names the usual excess."""
    with zipfile.ZipFile(path) as archive:
        return max(_span(archive.open(member)) for member in archive.infolist())


def _span(stream: IO[bytes]) -> int:
    rows, columns = 0, 0
    for block in _blocks(stream):
        if cells := _FILLED_CELL.findall(block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))


def _uncalculated_cell(path: str, title: str) -> str | None:
    """openpyxl stores no value with a formula. XlsxWriter stores 0 with each, and asks for a calculation."""
    with zipfile.ZipFile(path) as archive:
        zero, has_values = None, False
        for block in filter(_FORMULA_MARK.search, _blocks(archive.open(_member(archive, title)))):
            for attributes, value in _FORMULA.findall(block):
                if not value and not re.search(rb"""\bt=["']str""", attributes):
                    return _reference(attributes)
                zero, has_values = zero or attributes, has_values or value != b"0"
        is_due = re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", archive.read("xl/workbook.xml"))
    return _reference(zero) if zero and is_due and not has_values else None


def _reference(attributes: bytes) -> str:
    return match[1].decode() if (match := re.search(rb"""\br=["'](\w+)""", attributes)) else "?"


def _member(archive: zipfile.ZipFile, title: str) -> str:
    from xml.etree.ElementTree import fromstring

    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == title)
    link = next(value for name, value in sheet.items() if name.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    wanted = "xl/" + target.lstrip("/").removeprefix("xl/").lower()
    return next(name for name in archive.namelist() if name.replace("\\", "/").lower() == wanted)


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    if sheet is None or not sheet.height:
        return
    merges = _Merges(sheet) if sheet.merged_cell_ranges else None
    for number, values in enumerate(sheet.iter_rows(preserve_errors=True), start=1):
        if values[0] == "" and values.count("") == len(values):
            continue
        cells = [repr(value).removesuffix(".0") if type(value) is float else _text(value) for value in values]
        if any(cells) and (merges is None or merges.fill(number - 1, cells)):
            yield number, cells


class _Merges:
    """A merged cell's value holds for all that it covers. Titles and headings are not spread sideways."""

    def __init__(self, sheet: Any) -> None:
        self._starting: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        margin = sheet.start[1]  # Calamine leaves out the empty columns on the left
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if 0 <= left - margin < sheet.width:
                self._starting[top].append((bottom, left - margin, min(right - margin + 1, sheet.width)))
        self._open: list[tuple[int, int, int, str]] = []
        self._is_below_header = False

    def fill(self, row: int, cells: list[str]) -> bool:
        """Returns whether to keep the row: the upper one of a two-row header only groups the columns."""
        starting, filled = self._starting.get(row, []), len(cells) - cells.count("")
        self._open = [merge for merge in self._open if merge[0] >= row]
        spreads = self._is_below_header and filled + len(self._open) > 1
        self._open += [
            (bottom, left, right if spreads else left + 1, cells[left]) for bottom, left, right in starting
        ]
        if sum(right - left for _, left, right, _ in self._open) > len(cells):
            raise ValueError("Merged cells overlap, and filling them could take any time.")
        for _, left, right, value in self._open:
            cells[left:right] = [value] * (right - left)
        if self._is_below_header:
            return True
        groups = any(right - left > 1 and bottom == row for bottom, left, right in starting)
        if groups and any(bottom > row for bottom, _, _ in starting):
            return False
        self._is_below_header = not groups and len(cells) - cells.count("") > max(len(cells) / 2, 1)
        return True


def _text(value: object) -> str:
    """A cell as a CSV file would hold it; `#DIV/0!` too, so that it does not pass for a gap."""
    if type(value) is str:
        return value.strip()
    return str(value).upper() if isinstance(value, bool) else str(getattr(value, "value", value)).strip()
