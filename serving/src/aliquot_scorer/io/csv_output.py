"""CSV for people. A spreadsheet that opens it runs no formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

_FORMULA = re.compile(r"\s*[=+\-@]|\t")
_HARMLESS = re.compile(r"[+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")  # a grade such as ++, or a number


def write_csv(target: Path | IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to a path or an open file. None and NaN are empty; a formula gets a leading apostrophe."""
    if isinstance(target, Path):
        with target.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, header, rows)
        return
    writer = csv.writer(target, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return None if value != value else value
    # The writer quotes line feeds only, and a bare carriage return would start a new row.
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
