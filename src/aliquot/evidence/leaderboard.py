"""The result of the choice, as it is saved."""

import msgspec

from aliquot.evidence.intervals import Estimate


class LeaderboardRow(msgspec.Struct, frozen=True):
    """A candidate's line on the leaderboard."""

    name: str
    estimate: Estimate  # of the criterion, pooled within repeats, and not corrected for being picked
    within_fold: float | None
    difference: Estimate  # the winner-corrected figure less this candidate's, paired on the same patients
    wins: float  # the share of bootstrap draws that it won
    eligible: bool
    preferred: bool
    baseline: bool
    margin: float | None = None  # by how much it had to exceed the preferred candidate, if there was one
