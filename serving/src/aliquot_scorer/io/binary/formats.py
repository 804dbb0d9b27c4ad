"""The binary formats of tables, told apart by their first bytes."""

import re
from collections.abc import Iterator
from pathlib import Path

from aliquot_scorer.io.binary.child import Binary, Wanted, opened
from aliquot_scorer.io.binary.parquet import PARQUET
from aliquot_scorer.io.binary.readstat import SAS, SAS_TRANSPORT, SPSS, STATA
from aliquot_scorer.io.binary.workbook import WORKBOOK

FORMATS = (WORKBOOK, PARQUET, SPSS, STATA, SAS, SAS_TRANSPORT)


def binary_format(path: Path) -> Binary | None:
    with path.open("rb") as stream:
        start = stream.read(32)
    return next((kind for kind in FORMATS if re.match(kind.signature, start)), None)


def binary_rows(kind: Binary, path: Path, name: str, wanted: Wanted) -> Iterator[tuple[int, list[str]]]:
    kind.check(path, name)
    with opened(path, name, kind) as reader:
        kind.choose(reader, name, wanted)
        yield from reader.rows()
