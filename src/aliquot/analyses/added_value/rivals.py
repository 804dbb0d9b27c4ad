"""What the winner is compared with: the best model of each block alone, and each comparator."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from aliquot.analyses.added_value import comparator
from aliquot.analyses.added_value.result import Role
from aliquot.analyses.added_value.sides import Contender, calibrated_on
from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.gain import best_among
from aliquot.evidence.units import UnitChoice
from aliquot.search.candidates import Candidate
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot_scorer.arrays import BoolArray, FloatArray, StrArray
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.units import pooled

if TYPE_CHECKING:
    from aliquot.models.ensemble import Ensemble

Answers = tuple[FloatArray, BoolArray]  # an external cohort's scores by unit, and the units that have them


@dataclass(frozen=True)
class BlockAlone:
    name: str
    study: StudyFolder
    cohort: Cohort
    choice: ModelChoice  # among the candidates that read nothing else
    best: Candidate
    has: BoolArray  # the units
    is_winner: bool  # the model that ships reads this block alone

    role: ClassVar[Role] = "block"

    def side(self) -> Contender:
        return Contender.chosen_by(self.choice, self.cohort.target, self.has)

    def answers(self, name: str, external: Cohort, unfamiliar: BoolArray) -> Answers:
        """A unit pools the same samples for both sides, as far as they have this block."""
        count, scores = external.unit_numbers.max() + 1, self.choice.scores
        samples, matrix = self._read(name, external)
        units = external.unit_numbers[samples]
        has, answers = np.isin(np.arange(count), units), np.zeros((count, scores.raw.shape[-1]))
        if not has.any():
            return answers, has
        raw = self._fitted.scores(matrix)
        if isinstance(self.choice, UnitChoice):
            raw = pooled(self.choice.pooling, raw, units, unfamiliar[samples], count).raw[has]
        seen = scores.raw[self.choice.winner][:, self.has], scores.labels[self.has], scores.groups[self.has]
        answers[has] = calibrated_on(self.cohort.target, *seen, raw)
        return answers, has

    @cached_property
    def _fitted(self) -> "Ensemble":
        from aliquot.search.engine import Engine

        return Engine(self.cohort, self.study).fit(self.best, [np.arange(len(self.cohort.ids))])[0]

    def _read(self, name: str, external: Cohort) -> tuple[np.ndarray, FloatArray]:
        """The external samples that have this block, in their order, and their rows of the whole view.

        The bundle read only what the winner needs, so the files are read again.
        """
        from aliquot.cohort.build import read_external
        from aliquot_scorer.kinds.named import MissingInputs

        view = self.cohort.views[self.best.view]
        own = next(each for each in blocks_of(self.cohort, self.best.view) if each.name == self.name)
        preparation, names = (
            view.preparation.narrowed(own.positions) or view.preparation,
            view.preparation.columns().names,
        )
        try:
            read = read_external(self.study, name, preparation, self.cohort.target)
        except MissingInputs:
            return np.empty(0, np.int64), view.matrix[:0]
        (prepared,) = read.views.values()
        matrix = np.full((len(read.ids), len(names)), np.nan)
        matrix[:, np.isin(names, preparation.columns().names)] = prepared.matrix
        present = np.flatnonzero(~np.isnan(matrix[:, own.positions]).all(axis=1))
        row_of = dict(zip(read.ids[present].tolist(), present.tolist(), strict=True))
        samples = np.flatnonzero([each in row_of for each in external.ids.tolist()])
        return samples, matrix[[row_of[each] for each in external.ids[samples].tolist()]]


@dataclass(frozen=True)
class Comparator:
    name: str
    place: int  # among the cohort's comparators
    cohort: Cohort
    choice: ModelChoice

    role: ClassVar[Role] = "comparator"
    is_winner: ClassVar[bool] = False

    @property
    def has(self) -> BoolArray:
        return self._rows[1]

    def side(self) -> Contender:
        (rows, has), scores = self._rows, self.choice.scores
        raw, calibrated = np.zeros((2, *scores.raw.shape[1:]))
        raw[:, has], calibrated[:, has] = comparator.out_of_fold(
            self.cohort.target, rows[has], scores.labels[has], scores.folds[:, has]
        )
        return Contender(np.zeros_like(self.choice.winners), [raw], [calibrated])

    def answers(self, name: str, external: Cohort, unfamiliar: BoolArray) -> Answers:
        (rows, has), labels = self._rows, self.choice.scores.labels
        new, known = self._coding.rows(self._cells(external), external.unit_numbers)
        return comparator.predicted(self.cohort.target, rows[has], labels[has], new), known

    @cached_property
    def _coding(self) -> comparator.Coding:
        return comparator.Coding.of(self._cells(self.cohort))

    @cached_property
    def _rows(self) -> tuple[FloatArray, BoolArray]:
        return self._coding.rows(self._cells(self.cohort), self.cohort.unit_numbers)

    def _cells(self, cohort: Cohort) -> StrArray:
        assert cohort.comparators is not None
        return cohort.comparators[:, self.place]


Rival = BlockAlone | Comparator


def has_rivals(cohort: Cohort) -> bool:
    return cohort.comparators is not None or len(blocks_of(cohort)) > 1


def rivals(study: StudyFolder, cohort: Cohort, search: SearchResult, choice: ModelChoice) -> Iterator[Rival]:
    """The covariates, the comparators, and then the other blocks."""
    alone = list(_blocks_alone(study, cohort, search, choice))
    yield from (each for each in alone if each.name == COVARIATES)
    names = study.settings.data.comparators
    yield from (Comparator(name, place, cohort, choice) for place, name in enumerate(names))
    yield from (each for each in alone if each.name != COVARIATES)


def _blocks_alone(
    study: StudyFolder, cohort: Cohort, search: SearchResult, choice: ModelChoice
) -> Iterator[BlockAlone]:
    blocks, candidates = blocks_of(cohort), search.candidates
    for block in blocks if len(blocks) > 1 else ():
        contends = choice.scores.eligible & [each.alone == block.name for each in candidates]
        if contends.any():
            leading = next((at for at in np.flatnonzero(contends).tolist() if candidates[at].leads), None)
            own, has = (
                best_among(choice, contends, leading),
                np.bincount(cohort.unit_numbers, block.present) > 0,
            )
            yield BlockAlone(
                block.name,
                study,
                cohort,
                own,
                candidates[own.winner],
                has,
                candidates[choice.winner].alone == block.name,
            )
