"""The errors that users can mend. Commands print them without a traceback; the server answers 4xx."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

SCREENFUL = 20  # faults


class InputError(ValueError):
    """Bad input. The message names the file, row or column, the cause and the remedy."""


class SeveralFaults(InputError):
    """A line for each fault, up to a screenful."""

    def __init__(self, faults: Sequence[str]) -> None:
        super().__init__(faults)
        self.faults = faults

    def __str__(self) -> str:
        rest = [f"There are more faults than these {SCREENFUL}."] * (len(self.faults) > SCREENFUL)
        return "\n".join([*self.faults[:SCREENFUL], *rest])


class RefusedRows(SeveralFaults):
    """Bad input in some rows, without which the others can be read."""

    def __init__(self, reasons: Mapping[int, str]) -> None:
        super().__init__([reasons[row] for row in sorted(reasons)])
        self.args, self.reasons = (reasons,), reasons


class Faults:
    """Gathers faults, so that one attempt names them all. It stops the work once they overflow a screen."""

    def __init__(self) -> None:
        self._found: dict[str, InputError] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, fault: InputError | str) -> None:
        error = InputError(fault) if isinstance(fault, str) else fault
        for line in error.faults if isinstance(error, SeveralFaults) else [str(error)]:
            self._found.setdefault(line, error)
            if len(self._found) > SCREENFUL:
                self.stop()

    def extend(self, faults: Iterable[InputError | str]) -> None:
        for fault in faults:
            self.add(fault)

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Go on after the block, if its input is bad."""
        try:
            yield
        except InputError as error:
            self.add(error)

    def stop(self) -> None:
        """Raise those that were found, if any. A lone error keeps its type."""
        if len(errors := set(self._found.values())) == 1:
            raise errors.pop()
        if errors:
            raise SeveralFaults(list(self._found))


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
