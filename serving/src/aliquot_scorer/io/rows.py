"""The rows of a delimited text file or a binary table, as text, before any is taken for a header."""

import csv
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.binary.child import Wanted
from aliquot_scorer.io.binary.formats import binary_format, binary_rows
from aliquot_scorer.io.limits import COLUMNS, check_file, check_limit
from aliquot_scorer.io.text import read_lines

Row = tuple[int, list[str]]  # the row's number as an editor shows it, and its cells

HEAD_ROWS = 60
_HEAD_CHARACTERS = 2**21
_FEWEST_HEAD_ROWS = 20
_SEPARATORS = "\t;,|"


def read_rows(
    path: Path, name: str, expect: Collection[str] = (), needed: Callable[[list[str]], list[str]] = list
) -> tuple[str, Iterator[Row]]:
    """The separator (none for a binary table) and the rows that are not blank, with their cells stripped.

    Of a workbook's sheets, the one that holds the `expect`ed column names is read. A format that stores
    columns apart gives only those that are `needed` of its header.
    """
    check_file(path, name)
    if kind := binary_format(path):
        return "", binary_rows(kind, path, name, Wanted(expect, needed))
    lines = read_lines(path, name)
    head = first_lines(lines, HEAD_ROWS, name)
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(head, candidate))
    return separator, split_rows(chain(head, lines), separator, name)


def first_lines(lines: Iterator[str], most: int, name: str) -> list[str]:
    """Take the lines to judge a file by; fewer if they are long."""
    head, size = [], 0
    for line in lines:
        if len(line) > COLUMNS:  # before it is cut into cells; decimal commas may double the count
            check_limit(max(map(line.count, _SEPARATORS)) // 2, COLUMNS, "columns", name)
        head.append(line)
        size += len(line)
        if len(head) >= most or (size > _HEAD_CHARACTERS and len(head) >= _FEWEST_HEAD_ROWS):
            break
    return head


def _regularity(head: list[str], separator: str) -> tuple[int, bool]:
    """How many lines the separator cuts into equally many cells. Decimal commas miss the header."""
    try:
        widths = [len(row) for row in csv.reader(head, delimiter=separator, skipinitialspace=True)]
    except csv.Error:
        return 0, False
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0, separator == ","
    width, lines = max(counts.items(), key=lambda item: item[::-1])
    # R writes no header cell above its row names.
    return lines + (widths[0] == width - 1 > 1 and separator != ","), False


def split_rows(lines: Iterator[str], separator: str, name: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = line = 0
    try:
        for number, cells in enumerate(reader, start=1):
            check_limit(len(cells), COLUMNS, "columns", name)
            if reader.line_num > line + 1 and _swallows_rows(cells, separator):
                raise _open_quote(name, number)
            line = reader.line_num
            stripped = list(map(str.strip, cells))
            if any(stripped):
                yield number, stripped
    except csv.Error:
        raise _open_quote(name, number + 1) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may span lines, but not lines that are rows of the table."""
    inner = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(separator) >= max(len(cells) - 1, 2) for line in inner)


def _open_quote(name: str, number: int) -> InputError:
    return InputError(
        f"{name}, row {number}: a cell runs on over other rows, or past {csv.field_size_limit():,} "
        "characters. Look for a quotation mark that is never closed."
    )
