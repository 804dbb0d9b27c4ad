"""The errors that users can mend. Commands print them without a traceback; the server answers 4xx."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, row or column, the cause and the remedy."""


class RefusedRows(InputError):
    """Bad input in some rows, without which the others can be read."""

    def __init__(self, reasons: Mapping[int, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        others = len(self.reasons) - 1
        return self.reasons[min(self.reasons)] + (f" Other rows with a fault: {others:,}." if others else "")


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names and count the rest: `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them when none is near."""
    options = list(known)
    near = get_close_matches(name, options, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from {listing(options, 30)}."
