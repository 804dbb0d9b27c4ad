"""From calibrated out-of-fold risks to the rule that ships: the risk groups, and the usual pace of events."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS, rounded

_PIECES = 10  # of the time to each horizon


def thirds(risks: FloatArray) -> tuple[float, ...]:
    """Cuts midway between two risks, so that the graph's last digit never parts those that tie."""
    ordered = np.sort(risks, axis=None)
    starts = np.flatnonzero(np.diff(ordered) > 1e-5) + 1
    if not len(starts):
        return float(ordered[0]) - 1e-4, float(ordered[-1]) + 1e-4
    nearest = [starts[np.abs(starts - share * len(ordered)).argmin()] for share in (1 / 3, 2 / 3)]
    return tuple(float(ordered[start - 1 : start + 1].mean()) for start in nearest)


def usual_hazard(
    labels: FloatArray, groups: IntArray, horizons: Sequence[float]
) -> tuple[tuple[float, float], ...]:
    """The cohort's cumulative hazard at each horizon, and at even steps between them."""
    events, times = event_times(labels, groups), []
    for start, end in pairwise([0, *horizons]):
        inside = events[(events <= end) & ((events > start) | (not start))]
        times += [*crowded(inside, rounded(np.linspace(start, end, _PIECES + 1)[1:-1])), end]
    hazards = np.maximum(RiskSets.of(labels).cumulative_hazard(times), 1e-6)
    return tuple(zip(times, rounded(hazards), strict=True))


def event_times(labels: FloatArray, groups: IntArray) -> FloatArray:
    """Ascending, and one for each patient with the event."""
    is_event = labels[:, 1] == 1
    return np.sort(labels[is_event, 0][np.unique(groups[is_event], return_index=True)[1]])


def crowded(values: FloatArray, edges: Sequence[float]) -> list[float]:
    """Those of the edges that leave five patients' values in every piece. Both are ascending."""
    kept, done = [], 0
    for edge, count in zip(edges, np.searchsorted(values, edges, "right").tolist(), strict=True):
        if min(count - done, len(values) - count) >= FEWEST_PATIENTS:
            kept.append(edge)
            done = count
    return kept
