"""The data files of SPSS, Stata and SAS."""

from dataclasses import replace
from pathlib import Path

from aliquot_scorer.io.binary import process as protocol
from aliquot_scorer.io.binary.child import Binary, Reader, Wanted


def _read_by(function: str, title: str, signature: bytes) -> Binary:
    def name_function(reader: Reader, name: str, asked: Wanted) -> None:
        for _ in reader.messages(protocol.HEAD):
            reader.tell(function)

    return Binary(title, signature, "readstat_script", "pyreadstat", "stats", name_function)


def _check_records(path: Path, name: str) -> None:
    """A transport file does not count its rows, but it is made of records of 80 bytes."""
    if path.stat().st_size % 80:
        raise SAS_TRANSPORT.unreadable(name)


SPSS = _read_by("read_sav", "an SPSS file", rb"\$FL[23]@\(#\)")
# Before Stata 13: the release, the byte order, and the type of file.
STATA = _read_by("read_dta", "a Stata file", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")
SAS = _read_by("read_sas7bdat", "a SAS data set", rb"\x00{12}\xc2\xea\x81\x60")
SAS_TRANSPORT = replace(
    _read_by("read_xport", "a SAS transport file", rb"HEADER RECORD\*{7}LIB"), check=_check_records
)
