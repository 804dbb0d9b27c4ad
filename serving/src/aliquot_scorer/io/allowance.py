"""What one request to the server may unpack to. All its files draw on it, so many small ones gain nothing."""

from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

from aliquot_scorer.io.limits import check_limit


class Ration(NamedTuple):
    unit: str
    least: int  # that any request has
    per_byte: float  # of the request
    most: int

    def of(self, size: int) -> int:
        return min(self.least + int(self.per_byte * size), self.most)


TEXT = Ration("bytes of text once unpacked", 2**22, 25, 2**28)
LINES = Ration("lines", 200_000, 0.5, 10_000_000)
CELLS = Ration("cells of text", 1_000_000, 3, 2**26)
SPECTRUM_COLUMNS = Ration("columns of spectra", 30_000, 0, 30_000)
VALUES = Ration("values", 10_000_000, 1, 50_000_000)
PIXELS = Ration("pixels", 2**24, 200, 2**34)


class Abandoned(BaseException):
    """Nobody waits for the answer. No `Exception`, which readers take for a damaged file."""


class Allowance:
    def __init__(self, size: int) -> None:
        self.size = size
        self.is_abandoned = False
        self.interrupt: Callable[[], None] | None = None  # ends work that cannot ask whether to go on
        self.spent: Counter[Ration] = Counter()

    def abandon(self) -> None:
        self.is_abandoned = True
        if interrupt := self.interrupt:
            interrupt()

    def check(self, ration: Ration, total: int, name: str) -> None:
        unit = f"{ration.unit} for a request of {self.size:,} bytes"
        remedy = "Check that it is the right file, or use the `predict` command."
        check_limit(total, ration.of(self.size), unit, name, remedy)


ALLOWANCE: ContextVar[Allowance | None] = ContextVar("allowance", default=None)  # None for files on disk


def check_wanted() -> None:
    if (allowance := ALLOWANCE.get()) and allowance.is_abandoned:
        raise Abandoned


def check_left(ration: Ration, amount: int, name: str) -> None:
    """Refuse a file that states more than the request has left, before it is read."""
    if allowance := ALLOWANCE.get():
        allowance.check(ration, allowance.spent[ration] + amount, name)


def spend(ration: Ration, amount: int, name: str) -> None:
    """Call it before the work that `amount` stands for."""
    if allowance := ALLOWANCE.get():
        check_wanted()
        allowance.spent[ration] += amount  # even if refused, as some callers go on to the next file
        allowance.check(ration, allowance.spent[ration], name)
