"""What a reader should know about a cohort's spectra."""

from collections.abc import Sequence

import numpy as np

from aliquot.cohort.cohort import Finding
from aliquot_scorer.arrays import BoolArray, IntArray, StrArray
from aliquot_scorer.kinds.spectra.quality import Fault

SHUFFLES = 999


def fault_findings(
    faults: IntArray, labels: IntArray, classes: Sequence[str], despike: bool
) -> list[Finding]:
    """The faults of the spectra that stay in the cohort, by class: a fault can give a class away."""
    drop = "They are kept; `prepare.spectra.drop: [{}]` leaves them out."
    texts = {
        Fault.SATURATED: ("saturate the detector", drop.format("saturated")),
        Fault.SPIKED: ("have cosmic-ray spikes", "They are repaired." if despike else drop.format("spiked")),
    }
    findings = []
    for fault, (what, outcome) in texts.items():
        counts = np.bincount(labels[faults & fault > 0], minlength=len(classes))
        if counts.any():
            by_class = ", ".join(f"{name}: {count}" for name, count in zip(classes, counts, strict=True))
            findings.append(
                Finding(f"{counts.sum()} of {len(labels)} spectra {what} ({by_class}). {outcome}")
            )
    return findings


def sum_findings(view: str, lacks_sum: BoolArray) -> list[Finding]:
    if not lacks_sum.any():
        return []
    message = (
        f"{lacks_sum.sum()} of {len(lacks_sum)} spectra have a negative sum, or one near zero, in the view "
        f"{view!r}. They are divided by half their absolute area instead, so none is inverted or inflated."
    )
    return [Finding(message)]


def confounded_axis(axis_of: IntArray, labels: IntArray, patients: StrArray) -> list[Finding]:
    """An axis marks a calibration, and so a measurement batch. Does it tell the class?

    Each patient is given the commonest class of the other patients on the same axis, and the number of
    hits is compared with that under shuffled classes.
    """
    patient_of = np.unique(patients, return_inverse=True)[1]
    units = np.unique(np.column_stack([patient_of, axis_of, labels]), axis=0)
    axes, classes = np.unique(units[:, 1], return_inverse=True)[1], units[:, 2]
    if not axes.any():
        return []
    rng = np.random.default_rng(0)
    hits = _hits(axes, classes)
    as_many = sum(_hits(axes, rng.permutation(classes)) >= hits for _ in range(SHUFFLES))
    if (as_many + 1) / (SHUFFLES + 1) > 0.01 or hits <= np.bincount(classes).max():
        return []
    what = "patients" if len(units) == patient_of.max() + 1 else "sets of a patient's spectra"
    message = (
        f"The wavenumber axis is confounded with the class: there are {axes.max() + 1} different axes, and "
        f"the axis alone gives the class of {hits} of {len(units)} {what}. The classes were probably "
        "measured in separate batches, so a high score may reflect the batch. Resampling does not mend this."
    )
    return [Finding(message, urgent=True)]


def _hits(axes: IntArray, classes: IntArray) -> int:
    counts = np.zeros((axes.max() + 1, classes.max() + 1), dtype=np.int64)
    np.add.at(counts, (axes, classes), 1)
    second, first = np.sort(np.pad(counts, ((0, 0), (1, 0))), axis=1)[:, -2:].T
    return int(first[first - 1 > second].sum())
