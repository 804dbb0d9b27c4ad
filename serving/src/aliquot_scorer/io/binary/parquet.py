"""Parquet files."""

from aliquot_scorer.io import limits
from aliquot_scorer.io.binary import process as protocol
from aliquot_scorer.io.binary.child import Binary, Reader, Wanted


def _choose_columns(reader: Reader, name: str, asked: Wanted) -> None:
    for _, (header,) in reader.messages(protocol.HEAD):
        limits.check_limit(len(header), limits.COLUMNS, "columns", name)
        reader.tell(asked.needed(header))


PARQUET = Binary("a Parquet file", rb"PAR1\x15", "parquet_script", "pyarrow", "parquet", _choose_columns)
