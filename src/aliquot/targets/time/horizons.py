"""The times by which risks are stated: those asked for, if the follow-up bears them, or a round one."""

import math
import re
from collections.abc import Sequence

import numpy as np

from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.errors import InputError
from aliquot_scorer.summaries import FEWEST_PATIENTS

_ROUND: dict[str, Sequence[float]] = {
    "days": (1, 2, 3, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650),
    "weeks": (1, 2, 4, 12, 26, 52, 104, 260, 520),
    "months": (1, 3, 6, 12, 24, 36, 60, 120),
    "years": (0.25, 0.5, 1, 2, 3, 5, 10, 20),
    # Of an unnamed unit, small numbers are likely years, middling ones months and large ones days.
    "": (0.5, 1, 2, 3, 5, 10, 12, 24, 36, 60, 120, 180, 365, 730, 1095, 1825, 3650),
}
UNITS = tuple(filter(None, _ROUND))
_ENDED = 2 / 3  # the most patients whose follow-up ends before a default horizon
_SETTING = "`data.horizons` (`--horizon` of `aliquot init`)"


def checked_horizons(typed: Sequence[str], sets: RiskSets, where: str, unit: str) -> tuple[str, ...]:
    """In ascending order. Each has enough events before it, and enough patients who reach it."""
    in_unit = f"in {unit}" if unit else "in the column's unit"
    for position, horizon in enumerate(typed):
        if not re.fullmatch(r"\d+(\.\d+)?", horizon, re.ASCII) or not float(horizon):
            raise InputError(f"{_SETTING} has {horizon!r}. Give a plain number above 0, {in_unit}.")
        if float(horizon) in map(float, typed[:position]):
            raise InputError(f"{_SETTING} has {horizon} twice. Remove one.")
        if (followed := _event_free(sets, float(horizon))) < FEWEST_PATIENTS:
            raise InputError(
                f"{where}: the horizon {horizon} lies beyond the follow-up. {followed} patients reach it "
                f"without the event, and a risk needs {FEWEST_PATIENTS}. Set {_SETTING} to at most "
                f"{_furthest(sets):g}, {in_unit}."
            )
        if (events := int(sets.events_by(float(horizon)))) < FEWEST_PATIENTS:
            raise InputError(
                f"{where}: {events} events happen by the horizon {horizon}, and a risk needs "
                f"{FEWEST_PATIENTS}. Set {_SETTING} to a later time, {in_unit}."
            )
    return tuple(sorted(typed, key=float))


def default_horizon(sets: RiskSets, where: str, unit: str) -> str:
    """The last round time that a third of the patients reach, or else the nearest that is possible."""
    aim = sets.times[np.flatnonzero(sets.at_risk >= (1 - _ENDED) * sets.at_risk[0])[-1]]
    plain = [digit * 10.0**power for power in range(-4, 10) for digit in (1, 2, 5)]
    for ladder in _ROUND[unit], plain, sorted({rounded_time(time) for time in sets.times if time}):
        possible: list[float] = [
            time
            for time in ladder
            if min(_event_free(sets, time), int(sets.events_by(time))) >= FEWEST_PATIENTS
        ]
        if possible:
            time = max((time for time in possible if time <= aim), default=possible[0])
            return np.format_float_positional(time, precision=6, trim="-")
    raise InputError(
        f"{where}: no time has {FEWEST_PATIENTS} events before it and {FEWEST_PATIENTS} patients who reach "
        "it, so no risk can be estimated. Check `data.time`, or add patients."
    )


def _event_free(sets: RiskSets, time: float) -> int:
    return int(sets.followed(time) - sets.events[sets.times == time].sum())


def _furthest(sets: RiskSets) -> float:
    reached = sets.times[sets.at_risk - sets.events >= FEWEST_PATIENTS]
    return rounded_time(reached[-1]) if len(reached) else 0


def rounded_time(time: float) -> float:
    """Down to two digits, as the time itself is one patient's."""
    if not time > 0:
        return time
    step = 10.0 ** (math.floor(math.log10(time)) - 1)
    return round(math.floor(time / step + 1e-9) * step, 9)
