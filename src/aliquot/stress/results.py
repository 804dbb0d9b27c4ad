"""What the stress tests save. Each type is saved under the name of the module that makes it."""

import msgspec

from aliquot.evidence.intervals import Estimate
from aliquot.targets.classes.assessment import Performance


class Sites(msgspec.Struct, frozen=True):
    """The winner, refitted without each site and scored on it."""

    auc: Estimate | None  # of all sites' scores together, so shifts between sites count against it
    mean_auc: float | None  # of the sites' own AUCs, where they have one
    skipped: dict[str, str]  # site: why it could not be scored
    rows: list[int]  # the samples that were scored
    raw: list[list[float]]  # their scores, before calibration


class SiteCalls(msgspec.Struct, frozen=True):
    """`Sites` under a decision rule: each site by the calibration and threshold of the others."""

    pooled: Performance
    by_site: dict[str, Performance]


class Selection(msgspec.Struct, frozen=True):
    """What one of the winner's pipelines selected in the search's folds."""

    pipeline: str
    folds: int
    offered: int  # the features that it selected from
    sizes: list[int]  # how many it selected, by fold
    stability: float | None  # Nogueira's: 1 is identical selections, 0 is chance
    shares: dict[str, float]  # feature: the share of folds that selected it; the most often first


class Stability(msgspec.Struct, frozen=True):
    selections: list[Selection]


class Permutation(msgspec.Struct, frozen=True):
    """The whole search and the choice of winner, replayed with labels shuffled between patients."""

    observed: float  # the winner's pooled AUC
    null: list[float]  # that of each shuffle's own winner
    p_value: float
    within_sites: bool


class LearningPoint(msgspec.Struct, frozen=True):
    patients: float  # in a training fold, on average
    auc: Estimate


class LearningCurve(msgspec.Struct, frozen=True):
    points: list[LearningPoint]


class Leak(msgspec.Struct, frozen=True):
    name: str
    description: str  # what was done wrong, or why it does not apply
    auc: float | None  # None if it does not apply
    honest_auc: float | None  # the same pipeline on patient folds, with every step inside them


class LeakAudit(msgspec.Struct, frozen=True):
    honest_auc: float  # the winner's, pooled like the leaky ones and not corrected for its choice
    leaks: list[Leak]
