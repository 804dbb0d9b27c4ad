"""Parquet files."""

from aliquot_scorer.io import limits
from aliquot_scorer.io.allowance import TEXT, check_left
from aliquot_scorer.io.binary import process as protocol
from aliquot_scorer.io.binary.child import Binary, Reader, Wanted


def _choose_columns(reader: Reader, name: str, asked: Wanted) -> None:
    for rows, (header,) in reader.messages(protocol.HEAD):
        limits.check_limit(len(header), limits.COLUMNS, "columns", name)
        columns = asked.needed(header)
        check_left(TEXT, rows * len(columns), name)  # even an empty cell counts as a character
        reader.tell(columns)


PARQUET = Binary("a Parquet file", rb"PAR1\x15", "parquet_script", "pyarrow", "parquet", _choose_columns)
