"""The spectra that a row of a manifest picks."""

import re
from collections.abc import Iterator

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.spectra.readers.spectra import Spectra

_CHOICE = re.compile(r"(\d{1,9})(?: ?[-–:] ?(\d{1,9}))?")


def chosen(parts: list[Spectra], text: str, where: str) -> Iterator[Spectra]:
    """The spectra that a manifest's column `spectra` picks from a file."""
    count = sum(map(len, parts))
    match = _CHOICE.fullmatch(text)
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= first <= last <= count:
        raise InputError(f"{where}: {text!r} is not a number, or a range such as 1-3, from 1 to {count}.")
    for part in parts:
        if taken := part.take(range(max(first - 1, 0), max(last, 0))):
            yield taken
        first, last = first - len(part), last - len(part)
