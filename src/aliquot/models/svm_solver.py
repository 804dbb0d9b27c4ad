"""The dual problem of a small support vector machine, on which `SVC` spends nearly all its time in checks."""

import numpy as np
from numba import njit

from aliquot_scorer.arrays import FloatArray

_TOLERANCE = 1e-3  # `SVC`'s
_FLAT = 1e-12  # stands for a curvature that is not positive, as under the sigmoid kernel


@njit(cache=True, error_model="numpy")
def solve(
    gram: FloatArray, lowest: FloatArray, highest: FloatArray, dual: FloatArray, pull: FloatArray, steps: int
) -> tuple[float, bool]:
    """Sequential minimal optimisation, with the pairs of Fan, Chen and Lin (2005): `SVC(shrinking=False)`.

    `dual` starts at 0, and ends as each row's signed weight, within its limits. `pull` starts as each row's
    side, 1 or -1, and is that less its margin. Returns the intercept, and whether it converged.
    """
    rows, top, bottom = len(dual), 0.0, 0.0
    rounded = gram.astype(np.float32)  # as `SVC` rounds it, which decides among rows that tie
    for _ in range(steps):
        rising, falling, top, bottom, best = 0, -1, -np.inf, np.inf, 0.0
        for row in range(rows):
            if dual[row] < highest[row] and pull[row] >= top:
                rising, top = row, pull[row]
        step = 0.0
        for row in range(rows):
            if dual[row] > lowest[row]:
                bottom, gap = min(bottom, pull[row]), top - pull[row]
                curvature = max(gram[rising, rising] + gram[row, row] - 2.0 * rounded[rising, row], _FLAT)
                if gap > 0 and gap * gap / curvature >= best:
                    falling, best, step = row, gap * gap / curvature, gap / curvature
        if top - bottom < _TOLERANCE or falling < 0:
            break
        room_up, room_down = highest[rising] - dual[rising], dual[falling] - lowest[falling]
        step = min(step, room_up, room_down)
        dual[rising] = highest[rising] if step == room_up else dual[rising] + step
        dual[falling] = lowest[falling] if step == room_down else dual[falling] - step
        for row in range(rows):
            pull[row] -= step * rounded[rising, row] - step * rounded[falling, row]
    total, free = 0.0, 0
    for row in range(rows):
        if lowest[row] < dual[row] < highest[row]:
            total, free = total + pull[row], free + 1
    return total / free if free else (top + bottom) / 2, top - bottom < _TOLERANCE
