"""The rows of a Parquet file, by Arrow, a batch at a time. Runs in `process`."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

if TYPE_CHECKING:
    from aliquot_scorer.io.binary.process import Caller, Rows

_BATCH_CELLS = 100_000


def read(path: str, caller: "Caller") -> "Rows":
    file = ParquetFile(pa.OSFile(path), pre_buffer=False, buffer_size=2**16)
    count, names = file.metadata.num_rows, file.schema_arrow.names
    columns = caller.offer(count, [names])
    caller.check_cells(count * len(columns))
    return enumerate(_rows(file, None if columns == names else columns, columns), start=1)


def _rows(file: ParquetFile, chosen: list[str] | None, columns: list[str]) -> Iterator[list[str]]:
    with file:
        # pandas names an index that had no name.
        yield ["" if re.fullmatch(r"__index_level_\d+__", name) else name.strip() for name in columns]
        size = max(_BATCH_CELLS // len(columns), 50)
        for batch in file.iter_batches(size, columns=chosen, use_threads=False):
            yield from map(list, zip(*map(_texts, batch.columns), strict=True))
        file.close(force=True)


def _texts(column: pa.Array) -> list[str]:
    if pa.types.is_float64(column.type):  # Arrow would write a long id with an exponent
        return ["" if value is None else repr(value).removesuffix(".0") for value in column.to_pylist()]
    try:
        texts = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and images are no cells
        return ["(not a single value)"] * len(column)
    if pa.types.is_boolean(column.type):
        texts = pc.utf8_upper(texts)
    return [text or "" for text in texts.to_pylist()]
