"""The sequential test of whether outcomes still bear out a version's answers.

For each way in which they may not, a risk-adjusted CUSUM adds up the patients' log likelihood ratios, and
never falls below 0 (Steiner et al., Biostatistics 2000). It is conditional on the answers, so neither
another mix of patients nor follow-up that depends on the call sets it off.
"""

import hashlib
import math
from typing import NamedTuple

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.ledger.counting import Counted
from aliquot_scorer.targets.base import DecisionRule

_EVIDENCE = 2000  # the likelihood ratio that raises the alarm, for each sum that is kept
_LARGEST_STEP = 2.0  # so that no one label, which may be mistyped, decides
HIGHEST = 1.5  # times the limit. Without it, an alarm would outlast its cause by years


class Episode(msgspec.Struct, frozen=True):
    """From the patient who took a sum over the limit, until that sum is back at 0."""

    departure: str
    raised: float  # when that patient was scored
    patients: int  # with an outcome, up to and with that one
    began: float  # when the sum last left 0, which estimates when the change came
    ended: float | None


class Alarm(msgspec.Struct, frozen=True):
    outcomes: int = 0
    level: float = 0.0  # the highest sum at present, as a share of the limit
    episodes: list[Episode] = []  # oldest first

    @property
    def standing(self) -> list[Episode]:
        return [each for each in self.episodes if each.ended is None]


class Chart(NamedTuple):
    alarm: Alarm
    times: FloatArray  # of each patient's last answer, ascending
    levels: dict[str, FloatArray]  # by departure: the sum after each patient, as a share of the limit


def chart(rule: DecisionRule, counted: Counted) -> Chart:
    rows = [row for row, case in enumerate(counted.cases) if case.outcome]
    if not rows:
        return Chart(Alarm(), np.empty(0), {})
    cases = [counted.cases[row] for row in rows]
    scores = np.array([case.answer.scores for case in cases], float)
    ratios = rule.departures(scores, [case.outcome.value for case in cases if case.outcome])
    patients = np.unique(counted.patients[rows], return_inverse=True)[1]
    order, times = _in_turn(cases, patients)
    paths = levels(ratios, patients, order)
    episodes = [each for name, path in paths.items() for each in _episodes(name, path, times)]
    level = max(float(path[-1]) for path in paths.values())
    return Chart(Alarm(len(cases), level, sorted(episodes, key=lambda each: each.patients)), times, paths)


def levels(ratios: dict[str, FloatArray], patients: IntArray, order: IntArray) -> dict[str, FloatArray]:
    """A patient's step is the mean of their samples', which holds however alike those are."""
    limit, sizes, paths = math.log(_EVIDENCE * len(ratios)), np.bincount(patients), {}
    for name, each in ratios.items():
        total, path = 0.0, []
        for step in (np.minimum(np.bincount(patients, each) / sizes, _LARGEST_STEP)[order] / limit).tolist():
            total += step
            path.append(total := 0.0 if total < 0 else HIGHEST if total > HIGHEST else total)
        paths[name] = np.array(path)
    return paths


def _in_turn(cases: list[Case], patients: IntArray) -> tuple[IntArray, FloatArray]:
    """The patients by their last request, and its time. Within one, by lot: a file may be sorted by class."""
    starts: dict[str, float] = {}
    last: dict[int, tuple[float, str]] = {}
    for patient, case in zip(patients.tolist(), cases, strict=True):
        origin = case.answer.origin
        last[patient] = starts.setdefault(origin.request, origin.time), case.answer.id or ""
    times, names = zip(*map(last.__getitem__, range(len(last))), strict=True)
    lots = np.frombuffer(b"".join(hashlib.sha256(name.encode()).digest()[:8] for name in names), "<u8")
    order = np.lexsort((lots, times))
    return order, np.array(times)[order]


def _episodes(departure: str, path: FloatArray, times: FloatArray) -> list[Episode]:
    is_zero: BoolArray = path == 0
    zeros, over = np.flatnonzero(is_zero), np.flatnonzero(path >= 1)
    excursions, firsts = np.unique(np.searchsorted(zeros, over), return_index=True)
    return [
        Episode(
            departure,
            float(times[first]),
            first + 1,
            float(times[zeros[after - 1] + 1 if after else 0]),
            float(times[zeros[after]]) if after < len(zeros) else None,
        )
        for after, first in zip(excursions.tolist(), over[firsts].tolist(), strict=True)
    ]
