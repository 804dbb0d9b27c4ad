"""Names what a file is, when it is nothing that can be read here."""

import gzip
import re
from pathlib import Path

from aliquot_scorer.errors import InputError

_HEAD_BYTES = 2**14
_WEAKEST_MATCH = 50  # in libmagic's measure; a byte or two match by chance
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1a]")


def unread(path: Path, name: str) -> InputError | None:
    """The refusal of a binary file, or None for what looks like text."""
    from pure_magic_rs import MagicDb

    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        with gzip.open(path) as unpacked:
            head = unpacked.read(_HEAD_BYTES)
        name = f"{name}, once unpacked,"
    found = MagicDb().best_magic_buffer(head)
    kind = re.split(r",| - |: |\\", found.message)[0].strip()
    if found.strength >= _WEAKEST_MATCH and kind != "data" and not re.search(r"\btext\b", found.message):
        what = f"is a file of the type {kind[:60]!r}, which is not read here"
    elif not head.startswith((b"\xff\xfe", b"\xfe\xff")) and len(_CONTROL.findall(head)) > len(head) / 200:
        what = "is not a text file, and of no binary format that is read here"
    else:
        return None
    remedy = "Unpack it" if "archive" in kind or "compressed" in kind else "Export its data as CSV or text"
    return InputError(f"{name} {what}. {remedy}, or check that it is the right file.")
