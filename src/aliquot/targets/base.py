"""What training asks of a target.

*Labels* have one entry, or one row, for each sample. *Scores* are samples x columns, on a scale on which
the mean of several models' scores is again a score. Only the target knows what either means.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import msgspec

if TYPE_CHECKING:  # whatever this module imported would enter the key of every stored fit and tile
    from collections.abc import Callable, Mapping, Sequence
    from pathlib import Path

    from numpy.typing import ArrayLike

    from aliquot.estimators.graph import Graph
    from aliquot.evidence.choice import ModelChoice
    from aliquot.evidence.figures import CohortFigures, Figures
    from aliquot.evidence.intervals import Estimate
    from aliquot.evidence.leaderboard import LeaderboardRow
    from aliquot.evidence.patients import Counts, Patients
    from aliquot.evidence.scores import Labels
    from aliquot.evidence.unit_findings import UnitFindings
    from aliquot.study.data import Data
    from aliquot.study.kinds import Traits
    from aliquot.study.settings import Decision
    from aliquot.targets.classes.assessment import Curve
    from aliquot.targets.recalibration import Metrics, Observed, Recalibrator
    from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
    from aliquot_scorer.io.table import Table
    from aliquot_scorer.targets.base import DecisionRule
    from aliquot_scorer.units import Pooling

Part = tuple[str, dict[str, Any]]  # a step or a model of the catalogue, and its settings


class Labelling(NamedTuple):
    stratum_names: tuple[str, ...]
    labels: Labels  # of any value for a row that is left out
    reasons: dict[int, str]  # why a row is left out, by its position
    notes: list[str]  # how the outcome was understood, as sentences


class ModelOutput(Protocol):
    """How a fitted model gives scores. Its `repr` and its module's code are in the key of a stored fit."""

    @property
    def width(self) -> int: ...

    def scores(self, model: Any, rows: FloatArray) -> FloatArray: ...

    def widened(self, predicted: FloatArray, trained_on: Labels) -> FloatArray:
        """Scores, from what `score_grid` says that a model of these labels would predict."""


class Calibrator(Protocol):
    def apply(self, raw: FloatArray) -> FloatArray: ...

    def to_onnx(self, graph: Graph, x: str) -> str: ...


class Assessed(Protocol):
    """What the stages read of a target's assessment, which is a struct with all of its estimates."""

    @property
    def winner(self) -> str: ...

    @property
    def leaderboard(self) -> list[LeaderboardRow]: ...

    @property
    def corrected(self) -> Estimate:
        """The criterion, corrected for the choice of the winner."""

    @property
    def naive(self) -> float:
        """The best eligible candidate's, on the rows that made it the best."""

    @property
    def evidence(self) -> CohortFigures: ...

    @property
    def draws(self) -> int: ...

    @property
    def calibration(self) -> Calibrator: ...

    @property
    def rule(self) -> DecisionRule: ...

    @property
    def unit(self) -> UnitFindings | None: ...

    @property
    def of_samples(self) -> Assessed:
        """The same winner's assessment on single samples."""

    def pooled(self, unit: UnitFindings, samples: Any) -> Assessed:
        """This assessment of units, with what pooling found, and with that of single samples."""

    def headline(self) -> dict[str, float]: ...


class GateFigures(NamedTuple):
    """Keys of `metrics.json`. More is better in each."""

    headline: str  # the criterion, corrected for the choice
    title: str  # the headline, in a sentence
    chance: float  # its value without a signal
    rates: tuple[str, ...] = ()  # which a recalibration may trade for one another
    balance: str | None = None  # which must hold when it does


class Measure(NamedTuple):
    """A figure by which the winner is compared with a simpler rival, beside the criterion."""

    key: str
    title: str  # in a sentence
    of: Callable[[FloatArray, Labels, IntArray, Counts], FloatArray]  # as `criterion`, of calibrated scores
    meaning: str  # sentences, which say whether more is better


class Quantity(NamedTuple):
    """The one number that SHAP explains: a weighted sum of the calibrated scores."""

    title: str  # to follow "the"
    weights: tuple[float, ...]
    note: str = ""  # a sentence on how to read it


class HeldOut(NamedTuple):
    """The winner's raw scores from splits other than the search's, such as by site."""

    raw: FloatArray  # samples x columns; NaN for a sample that no split tested
    splits: Sequence[tuple[IntArray, IntArray]]  # the rows that were trained on, and those that were tested
    out_of_fold: FloatArray  # the search's, as repeats x samples x columns
    labels: Labels
    groups: IntArray


class Paired(NamedTuple):
    changes: dict[str, Estimate]  # one model's figures less another's
    is_one_model: bool  # only the calibration or the rule differs


class Live(NamedTuple):
    """What outcomes say of a model in use."""

    figures: dict[str, float]  # under the keys of `metrics.json`
    withheld: set[str]  # keys that are left out, as selective follow-up biases them
    patients: list[int]  # of each stratum
    calibration: dict[str, Curve]  # what was observed, by what was predicted
    private: frozenset[str] = frozenset()  # keys that may describe few patients, and stay out of MLflow


class Target(msgspec.Struct, frozen=True, tag_field="type"):
    """A kind of outcome, with what ingest settled about it. It is stored with the cohort."""

    figures: ClassVar[GateFigures]
    evidence: ClassVar[type[CohortFigures]]
    baseline: ClassVar[Part]  # the plain model that every winner is shown beside
    is_classifier: ClassVar[bool] = False  # in scikit-learn's sense
    has_classes: ClassVar[bool] = False  # in no order; some analyses and the papers' recipes need them
    own_settings: ClassVar[tuple[str, ...]] = ()  # the keys that it reads, of those that some target does not
    criterion_ranks: ClassVar[bool] = True  # only the order of the scores counts in it
    optional_strata: ClassVar[tuple[int, ...]] = ()  # which a sound cohort may have few of, or none
    least_move: ClassVar[float] = 0.0  # of some score, for another call to count as a change

    @classmethod
    def read(cls, sheet: Table, data: Data, known: Self | None) -> tuple[Self, Labelling]:
        """The outcome in each row. `known` is the target of training, if the cohort is an external one."""
        raise NotImplementedError

    @classmethod
    def of(cls, rule: Any) -> Self:
        """From its half in a bundle."""
        raise NotImplementedError

    @classmethod
    def proposal(cls, cells: Sequence[str]) -> str | None:
        """A sentence for `init`, if these labels look like its own although no target was named."""
        return None

    @property
    def description(self) -> str:
        """What the outcome was taken for, as a phrase."""
        raise NotImplementedError

    @property
    def settled(self) -> dict[str, list[str]]:
        """Keys of `data` that it works out if they are not set. `init` writes them, for the user to see."""
        return {}

    def idle_settings(self, decision: Decision) -> dict[str, str]:
        """Those of its own keys that have no effect on this cohort, and why."""
        return {}

    @property
    def purpose(self) -> str:
        """What a model of it does, to follow "It"."""
        raise NotImplementedError

    def outcome_columns(self, labels: Labels) -> dict[str, list[Any]]:
        """The labels as `predictions.csv` shows them."""
        raise NotImplementedError

    def strata(self, labels: Labels) -> IntArray:
        """Each sample's stratum, as 0, 1, ...: folds and bootstrap draws keep the mix of these."""
        raise NotImplementedError

    @property
    def stratum_names(self) -> tuple[str, ...]:
        """As the report's tables show them. They are published, so none holds a patient's value."""
        raise NotImplementedError

    def patients(self, labels: Labels, groups: ArrayLike) -> Patients:
        from aliquot.evidence.patients import Patients

        return Patients.of(self.strata(labels), groups, len(self.stratum_names))

    def ranking(self, labels: Labels) -> tuple[FloatArray, BoolArray | None]:
        """Each sample's outcome as a number, and which were seen if others are only known to be higher."""
        return labels.astype(float), None

    def outcome_text(self, label: Any) -> str:
        """One sample's outcome, to follow "truly"."""
        raise NotImplementedError

    @property
    def explained(self) -> Quantity | None:
        """With None, each column of the scores is the probability of a stratum, and is explained."""
        return None

    def is_right(self, rule: Any, scores: FloatArray, labels: Labels) -> BoolArray | None:
        """Whether each sample's answer held, if that can be told of a single one."""
        return None

    @property
    def output(self) -> ModelOutput:
        raise NotImplementedError

    @property
    def model_settings(self) -> dict[str, Any]:
        """What every model that has such a setting must be told, so that its scores are this target's."""
        return {}

    def portfolio(self, traits: Traits | None, samples: int, width: int) -> dict[str, tuple[Part, ...]]:
        """The pipelines that `auto` averages, by name. A panel of picked columns has no `traits`."""
        raise NotImplementedError

    def poolings(self) -> list[Pooling]:
        """The ways to pool a unit's scores that compete. The first is kept unless another does better."""
        from aliquot_scorer.units import Pooling

        return [Pooling()]

    def criterion(self, raw: FloatArray, labels: Labels, units: IntArray, weights: Counts) -> FloatArray:
        """See `evidence.scores.Criterion`, also for `interval`."""
        raise NotImplementedError

    def interval(self, value: float, draws: FloatArray, patients: Patients) -> Estimate:
        raise NotImplementedError

    def assess(
        self, choice: ModelChoice, decision: Decision, parameters: int, subgroups: Mapping[str, StrArray]
    ) -> Assessed:
        """Fit the winner's calibration and rule, and estimate how the whole procedure does."""
        raise NotImplementedError

    def assess_frozen(
        self, rule: Any, observed: Observed, subgroups: Mapping[str, StrArray], decision: Decision, seed: int
    ) -> CohortFigures:
        """How a bundle does on an external cohort. It is stored, and read as the type `evidence`."""
        raise NotImplementedError

    def assess_held_out(
        self, held_out: HeldOut, parts: Sequence[IntArray], decision: Decision, seed: int
    ) -> Sequence[Figures]:
        """For each part's rows. The criterion is the one figure that needs no calibration or rule."""
        from aliquot.evidence.figures import Figures, criterion_estimate

        found = []
        for rows in parts:
            labels = held_out.labels[rows]
            patients = self.patients(labels, held_out.groups[rows])
            estimate = criterion_estimate(self, held_out.raw[None, rows], labels, patients, seed)
            found.append(Figures.of(patients, {self.figures.headline: estimate} if estimate else {}))
        return found

    def load_assessment(self, path: Path) -> Assessed:
        raise NotImplementedError

    def cross_calibrated(self, choice: ModelChoice) -> FloatArray:
        """The winner's scores (repeats x samples x columns), each fold calibrated on the others."""
        raise NotImplementedError

    def further_measures(self, labels: Labels, decision: Decision) -> list[Measure]:
        """What added value is stated in, beside the criterion. `labels` are those of training."""
        return []

    def rescaling(self, raw: FloatArray, labels: Labels, groups: IntArray) -> Calibrator | None:
        """What calibrates scores for those measures and keeps their columns. None leaves them as they are.

        It is fitted to out-of-fold scores: repeats x samples x columns.
        """
        return None

    def compared_keys(self) -> list[str]:
        """The figures of `metrics.json` by which the gates compare two versions."""
        return [self.figures.headline]

    def fewest_patients(self, labels: Labels, groups: IntArray) -> int:
        """How many patients a cohort has of the sort that limits its precision."""
        raise NotImplementedError

    def paired(self, rules: list[Any], scores: list[FloatArray], labels: Labels, groups: IntArray) -> Paired:
        """Two bundles' rules and outputs, compared on the same samples."""
        raise NotImplementedError

    def outcomes_in(self, sheet: Table, data: Data, plain: list[Any]) -> list[Any]:
        """Each row's as the ledger holds it, or None. `plain` is what the rule alone could read.

        That holds by default, so a class's own name does where it stands for several labels.
        """
        cells = sheet.text(sheet.position(data.label))
        if all(value is not None or not cell for value, cell in zip(plain, cells, strict=True)):
            return plain
        labelling, values = self.read(sheet, data, self)[1], list(plain)
        rows = [row for row, value in enumerate(plain) if value is None and row not in labelling.reasons]
        for row, value in zip(rows, self.outcome_columns(labelling.labels[rows])["label"], strict=True):
            values[row] = value
        return values

    def labels_of(self, values: Sequence[Any]) -> tuple[Labels, BoolArray]:
        """From outcomes as the ledger holds them, and which of those it could read."""
        raise NotImplementedError

    def frozen_metrics(self, rule: Any, observed: Observed, decision: Decision, seed: int) -> Metrics:
        """How a bundle does on patients that are new to it, under the keys of `metrics.json`."""
        raise NotImplementedError

    def recalibrator(self) -> Recalibrator:
        raise NotImplementedError

    @property
    def watched(self) -> tuple[str, ...]:
        """The keys of `metrics.json` that the monitor follows over time, the headline first."""
        return (self.figures.headline,)

    def in_use(
        self, rule: Any, scores: FloatArray, labels: Labels, groups: IntArray, is_selected: bool
    ) -> Live:
        """For any number of answers, in seconds. `is_selected`: follow-up differed by call."""
        raise NotImplementedError
