"""Bytes to text, for plain and gzipped files."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from charset_normalizer import from_bytes

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.allowance import ALLOWANCE, CELLS, LINES, TEXT, check_wanted, spend
from aliquot_scorer.io.file_types import unread

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 2**16
_BLANK = b'\r\n\t ,;|"\0'


def read_text(path: Path, name: str) -> str:
    """The whole text, with `\\n` for every kind of line end."""
    return "".join(read_lines(path, name))


def read_lines(path: Path, name: str) -> Iterator[str]:
    """The text line by line, in flat memory."""
    limits.check_file(path, name)
    try:
        with _open(path) as stream:
            match = from_bytes(_telling_bytes(stream, name), cp_isolation=_ENCODINGS, threshold=100).best()
            if match is None:
                raise _not_text(path, name)
            stream.seek(0)
            with io.TextIOWrapper(stream, match.encoding) as text:
                unchecked = 0
                while line := text.readline(limits.LINE_CHARACTERS + 1):
                    if (unchecked := unchecked + len(line)) > _BLOCK:
                        limits.check_limit(len(line), limits.LINE_CHARACTERS, "characters in a line", name)
                        check_wanted()
                        unchecked = 0
                    if "\0" in line:
                        raise _not_text(path, name)
                    yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise _not_text(path, name) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a damaged or incomplete gzip file. Copy it again.") from None


def _open(path: Path) -> BinaryIO:
    with path.open("rb") as stream:
        is_gzip = stream.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if is_gzip else path.open("rb")


def _telling_bytes(stream: BinaryIO, name: str) -> bytes:
    """The first lines that are not ASCII. Measures the whole stream on the way."""
    telling, blank, is_upload = b"", 0, ALLOWANCE.get() is not None
    while block := stream.read(_BLOCK) + stream.readline(limits.LINE_CHARACTERS):
        limits.check_limit(stream.tell(), limits.FILE_BYTES, "bytes once unpacked", name)
        if is_upload:
            spend(TEXT, len(block), name)
            spend(LINES, _line_ends(block), name)
            spend(CELLS, len(block) - len(block.translate(None, b"\t,;| ")), name)
        if not block.lstrip(_BLANK):
            blank += _line_ends(block)
            limits.check_limit(blank, limits.BLANK_LINES, "blank lines", name, "Delete them.")
        if not telling and not block.isascii():
            telling = block
    return telling + b"\n" * (len(telling) % 2)  # UTF-16 comes in pairs of bytes


def _line_ends(block: bytes) -> int:
    return max(block.count(b"\n"), block.count(b"\r"))


def _not_text(path: Path, name: str) -> InputError:
    return unread(path, name) or InputError(
        f"{name} is not a text file, or is damaged or mixes encodings. Save it again as UTF-8 text or CSV."
    )
