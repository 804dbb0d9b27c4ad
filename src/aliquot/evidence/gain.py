"""What the winner gains over a simpler rival, with both chosen again inside each bootstrap draw.

The patients that a draw leaves out judge both choices. They are about a third of the cohort, so the draws
spread more than those of two frozen models would, which leaves room for the luck of training.
"""

from dataclasses import replace

import numpy as np

from aliquot.evidence.choice import ModelChoice, within_folds
from aliquot.evidence.intervals import Estimate, defined_mean, enclosing, percentiles
from aliquot.evidence.scores import Scores
from aliquot_scorer.arrays import BoolArray, FloatArray


def best_among(choice: ModelChoice, contends: BoolArray, preferred: int | None = None) -> ModelChoice:
    """The same draws, with only these candidates to choose from."""
    return replace(choice, scores=replace(choice.scores, eligible=contends, preferred=preferred, frugal=None))


def judged(choice: ModelChoice) -> FloatArray:
    """The criterion of each draw's own winner, on the patients that the draw left out."""
    return choice.out_of_bag[np.arange(len(choice.winners)), choice.winners]


def over_draws(differences: FloatArray) -> Estimate:
    return enclosing(defined_mean(differences), percentiles(differences))


def pooling_loss(scores: Scores, raw: FloatArray, rows: BoolArray | slice = slice(None)) -> float:
    """How much lower a criterion that ranks is over all folds than within them."""
    raw, labels, folds = raw[:, rows], scores.labels[rows], scores.folds[:, rows]
    whole = scores.target.criterion(raw, labels, np.zeros_like(folds[0]), np.ones((1, 1), np.uint8))[0]
    return float(np.fmax(within_folds(scores.target, raw, labels, folds) - whole, 0))


def made_fair(theirs: FloatArray, their_losses: FloatArray, our_losses: FloatArray) -> FloatArray:
    """The rival's draws, with what pooling cost it more than it cost the winner.

    A fold with more cases of one stage was trained on fewer, so pooling breaks the ties of coarse covariates
    against the outcome. Mere noise breaks them at random, and would seem to add.
    """
    return np.minimum(theirs + np.maximum(their_losses - our_losses, 0), 1)


def gain(choice: ModelChoice, rival: ModelChoice) -> Estimate:
    """In a criterion that ranks, for single samples."""
    losses = np.array([pooling_loss(choice.scores, raw) for raw in choice.scores.raw])
    return over_draws(
        judged(choice) - made_fair(judged(rival), losses[rival.winners], losses[choice.winners])
    )


def adds(gained: Estimate, headline: Estimate, chance: float) -> bool:
    """Pooled over folds, a useless rival scores below chance, so to beat it is not enough."""
    return gained.low > 0 and headline.low > chance
