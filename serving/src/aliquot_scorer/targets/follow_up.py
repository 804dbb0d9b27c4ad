"""How long each patient was followed, and whether that ended in the event. For training and the ledger."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import Faults, InputError, listing
from aliquot_scorer.io.cells import is_date, key, level_key, parse_number, why_not_a_number
from aliquot_scorer.io.dates import days_between
from aliquot_scorer.io.spelling import unify, words
from aliquot_scorer.io.table import Table

_YES = {"yes", "y", "true", "ja", "oui", "si"}
_NO = {"no", "n", "false", "nein", "non"}
_HAPPENED = {"dead", "died", "death", "deceased", "expired", "event", "failed", "failure", "verstorben"}
_HAPPENED |= {"relapse", "relapsed", "recurrence", "recurred", "progression", "progressed", "metastasis"}
_FREE = {"alive", "living", "censored", "censor", "survived", "survivor", "remission", "lebend"}
_NEGATION = {"no", "not", "non", "without", "free"}
_UNKNOWN = {"unknown", "not known", "not reported", "not available", "not recorded", "missing", "pending"}
# Under such a name, some write 1 for the event and others for its absence.
_NAMES_THE_ABSENCE = re.compile(r"cens|cnsr|alive|living|survived|survivor|^surviv(al|es)$|free$")


class FollowUp(NamedTuple):
    labels: FloatArray  # rows x (time, event as 0 or 1), with NaN for what a row lacks
    reasons: dict[int, str]  # why a row has no outcome, by its position


class FollowUpForm(msgspec.Struct, frozen=True):
    """How a study writes follow-up down."""

    event: str  # the column
    time: tuple[str, ...]  # the column of a duration, or those of the first and the last date
    events: tuple[str, ...]  # the values that mean the event
    censored: tuple[str, ...]  # and those that do not

    def under(self, event: str, time: Sequence[str]) -> Self:
        """The same codes in columns of other names."""
        return msgspec.structs.replace(self, event=event, time=tuple(time) or self.time)

    def read(self, table: Table) -> FollowUp:
        times, events = self._times(table), self._events(table)
        reasons = dict.fromkeys(np.flatnonzero(np.isnan(times)).tolist(), "no follow-up time")
        reasons |= dict.fromkeys(np.flatnonzero(np.isnan(events)).tolist(), "no label")
        return FollowUp(np.column_stack([times, events]), reasons)

    def _times(self, table: Table) -> FloatArray:
        positions, faults = [table.position(column) for column in self.time], Faults()
        times = days_between(table, *positions) if len(positions) == 2 else table.parsed(positions[0])
        for row in np.flatnonzero(np.isinf(times) | (times < 0)).tolist():
            cells, where = [table.cells[row, at] for at in positions], table.where(row, positions[-1])
            if len(cells) == 2:
                faults.add(
                    f"{where}: follow-up ends on {cells[1]!r}, before it starts on {cells[0]!r}. Correct the "
                    "dates or, if the columns are swapped, name the start first in `data.time`."
                )
            elif is_date(cells[0]):
                raise InputError(
                    f"{where}: {cells[0]!r} is a date, and follow-up needs two. Name the columns of its "
                    "start and its end in `data.time` (`--time START --time END` of `aliquot init`)."
                )
            elif math.isinf(times[row]):
                faults.add(f"{where}: {why_not_a_number(cells[0])}")
            else:
                faults.add(
                    f"{where}: the follow-up time {cells[0]!r} is negative. Correct it, or empty the cell if "
                    "it is unknown."
                )
        faults.stop()
        return times

    def _events(self, table: Table) -> FloatArray:
        """A value that training lacked may be of another coding, where the known ones mean otherwise."""
        position = table.position(self.event)
        values = event_values(table.text(position))
        meanings = {level_key(value): value in self.events for value in (*self.events, *self.censored)}
        given = [value for value in dict.fromkeys(values) if value]
        if new := [value for value in given if level_key(value) not in meanings]:
            plain = {level_key(value): plain_meaning(value, self.event) for value in given}
            is_doubtful = any(each is None or each != meanings.get(at, each) for at, each in plain.items())
            # Where one cause among several is the event, `dead` does not say which.
            if is_doubtful or len(self.censored) > 1:
                raise InputError(
                    f"{table.where(values.index(new[0]), position)}: {new[0][:40]!r} is not how the study "
                    f"writes it. Write {listing(self.events)} for the event, and "
                    f"{listing(self.censored or ['0'])} for follow-up that ended without it."
                )
            meanings = {at: bool(each) for at, each in plain.items()}
        codes = {value: float(meanings[level_key(value)]) for value in given}
        return np.array([codes.get(value, math.nan) for value in values])


def is_follow_up(outcome: object) -> bool:
    """The ledger holds one as `[time, event]`."""
    return isinstance(outcome, list | tuple) and len(outcome) == 2


def event_values(cells: list[str]) -> list[str]:
    """Each cell in its most common spelling, and empty if it says that nothing is known."""
    values = unify(cells)
    unknown = {
        value for value in set(values) if " ".join(words(value)) in _UNKNOWN or value in {"-", "--", "."}
    }
    return ["" if value in unknown else value for value in values]


def plain_meaning(value: str, column: str) -> bool | None:
    """Whether the value means the event, if that is beyond doubt."""
    parts = set(words(value))
    if key(value).endswith("free") or (parts & _NEGATION and parts & _HAPPENED):
        return False
    if bool(parts & _HAPPENED) != bool(parts & _FREE):
        return bool(parts & _HAPPENED) != bool(parts & _NEGATION)
    if _NAMES_THE_ABSENCE.search(key(column)):
        return None
    if (number := parse_number(value)) in (0, 1):
        return number == 1
    return True if key(value) in _YES else False if key(value) in _NO else None
