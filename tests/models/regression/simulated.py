"""Rows whose first two columns decide a number, a grade and a time to an event."""

import numpy as np

HORIZONS = (0, 2, 5, 1000)


def simulated(target, rows=200, width=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    score = X[:, 0] - X[:, 1]
    if target == "number":
        return X, 50 + 3 * score + rng.normal(size=rows)
    if target == "ordered":
        return X, np.digitize(2 * score + rng.logistic(size=rows), [-2, 0, 3])
    # Whole numbers, so there are many ties and times of zero.
    event, end = np.floor(rng.exponential(5 * np.exp(-score))), rng.integers(0, 15, rows)
    return X, np.column_stack([np.minimum(event, end), event <= end])
