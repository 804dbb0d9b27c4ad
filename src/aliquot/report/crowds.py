"""Which groups, values and bins have patients enough to be shared."""

from collections.abc import Mapping

import numpy as np

from aliquot.evidence.figures import Figures
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS


def is_crowd(patients: IntArray) -> bool:
    """Whether these samples' patients are enough."""
    return len(np.unique(patients)) >= FEWEST_PATIENTS


def hides_each(values: FloatArray, patients: IntArray) -> bool:
    """Whether a mean may be given. That of zeros and one other value would give the other away."""
    known = ~np.isnan(values)
    if not is_crowd(patients[known]):
        return False
    seen, counts = np.unique(values[known], return_counts=True)
    return len(seen) == 1 or is_crowd(patients[known & (values != seen[counts.argmax()])])


def crowded_levels(class_patients: Mapping[str, list[int]]) -> list[str]:
    """The levels in which no class has one to four patients.

    If the rest are too few together, the smallest level goes too, or subtraction would describe them.
    """
    sizes = {level: sum(counts) for level, counts in class_patients.items()}
    kept = [
        level for level, counts in class_patients.items() if not any(0 < n < FEWEST_PATIENTS for n in counts)
    ]
    if kept and 0 < sum(sizes.values()) - sum(sizes[level] for level in kept) < FEWEST_PATIENTS:
        kept.remove(min(kept, key=sizes.__getitem__))
    return kept


def crowded_groups(groups: Mapping[str, Figures]) -> dict[str, Figures]:
    kept = crowded_levels({level: each.class_patients for level, each in groups.items()})
    return {level: groups[level] for level in kept}


def patients_by_class(labels: IntArray, patients: IntArray) -> list[int]:
    return [len(np.unique(patients[labels == code])) for code in np.unique(labels)]


def crowded_cuts(values: FloatArray, patients: IntArray, cuts: FloatArray) -> FloatArray:
    """Those of the ascending cuts that leave a crowd in every bin. A bin holds its lower cut."""
    kept, start = [], -np.inf
    for cut in cuts:
        if is_crowd(patients[(start <= values) & (values < cut)]) and is_crowd(patients[values >= cut]):
            kept.append(start := cut)
    return np.array(kept)


def crowded_bins(values: FloatArray, patients: IntArray, most: int) -> list[IntArray]:
    """The rows of each of some bins of like size, lowest first. Gaps are in none."""
    known = np.flatnonzero(~np.isnan(values))
    values, patients = values[known], patients[known]
    if not is_crowd(patients):
        return []
    seen = np.unique(values)
    cuts = np.quantile(values, np.arange(1, most) / most, method="lower") if len(seen) > most else seen
    # Cut just above a value as well, or a common lowest value would share its bin with the next.
    cuts = np.unique(np.where(cuts == seen[0], np.nextafter(cuts, np.inf), cuts))
    codes = np.digitize(values, crowded_cuts(values, patients, cuts))
    return [known[codes == code] for code in range(codes.max() + 1)]
