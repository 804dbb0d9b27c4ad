"""What the winner gains over a simpler rival, with both chosen again inside each bootstrap draw.

The patients that a draw leaves out judge both choices. They are about a third of the cohort, so the draws
spread more than those of two frozen models would, which leaves room for the luck of training.
"""

from dataclasses import replace

import numpy as np

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.intervals import Estimate, defined_mean, enclosing, percentiles
from aliquot_scorer.arrays import BoolArray, FloatArray


def best_among(choice: ModelChoice, contends: BoolArray, preferred: int | None = None) -> ModelChoice:
    """The same draws, with only these candidates to choose from."""
    return replace(choice, scores=replace(choice.scores, eligible=contends, preferred=preferred, frugal=None))


def judged(choice: ModelChoice) -> FloatArray:
    """The criterion of each draw's own winner, on the patients that the draw left out."""
    return choice.out_of_bag[np.arange(len(choice.winners)), choice.winners]


def over_draws(differences: FloatArray) -> Estimate:
    return enclosing(defined_mean(differences), percentiles(differences))


def gain(choice: ModelChoice, rival: ModelChoice) -> Estimate:
    return over_draws(judged(choice) - judged(rival))


def adds(gained: Estimate, headline: Estimate, chance: float) -> bool:
    """Pooled over folds, a useless rival scores below chance, so to beat it is not enough."""
    return gained.low > 0 and headline.low > chance
