"""Out-of-fold scores that are made up directly, for tests of the estimates."""

import numpy as np
from scipy.special import softmax

from aliquot.evidence.scores import Scores
from aliquot.targets.classes.target import Classes


def simulated_scores(signals, patients=60, classes=2, seed=0, repeats=2, **options):
    """One candidate for each signal. Patients have two samples, and every fifth has two classes."""
    rng = np.random.default_rng(seed)
    groups = np.arange(2 * patients) // 2
    labels = (groups + (np.arange(2 * patients) % 10 == 1)) % classes
    noise = rng.normal(size=(len(signals), 1, len(labels), classes))
    noise = noise + 0.2 * rng.normal(size=(len(signals), repeats, len(labels), classes))
    logits = noise + np.multiply.outer(signals, np.eye(classes)[labels])[:, None]
    folds = np.array([rng.permutation(patients)[groups] % 3 for _ in range(repeats)])
    options.setdefault("eligible", np.ones(len(signals), dtype=bool))
    names = tuple(f"model {number}" for number in range(len(signals)))
    return Scores(
        names,
        softmax(logits, axis=-1),
        folds,
        Classes(tuple("abcdefgh"[:classes])),
        labels,
        groups,
        **options,
    )
