"""The pictures of the samples that drove a unit's held-out answer."""

from typing import NamedTuple

import numpy as np

from aliquot.cohort.kind import Origin, kind_named
from aliquot.report.blocks import Picture
from aliquot.report.drawing import Axes, drawn
from aliquot.report.facts import Facts
from aliquot.report.wording import counted, shortened
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.drivers import drivers
from aliquot_scorer.errors import InputError
from aliquot_scorer.units import pooled


class DrivenAnswer(NamedTuple):
    unit: str
    prediction: str
    truth: str
    samples: int  # that its score is the mean of
    pictures: list[Picture]


class DrivenAnswers:
    """Of the first repeat, pooled as the scorer pools."""

    def __init__(self, facts: Facts) -> None:
        from aliquot.cohort.familiarity import held_out_reasons

        assert facts.assessment.unit
        self._facts, self._rule = facts, facts.assessment.unit.rule
        cohort, self._raw = facts.cohort, facts.raw_out_of_fold[0]
        self.names: list[str] = np.unique(cohort.units if cohort.units is not None else []).tolist()
        reasons = held_out_reasons(
            cohort, facts.winner.view, facts.search.folds[0], facts.bundle.manifest.inputs
        )
        unfamiliar = np.isin(np.arange(len(self._raw)), list(reasons))
        found = pooled(self._rule.pooling, self._raw, cohort.unit_numbers, unfamiliar, len(self.names))
        self._pooled, self.scores = found.rows, self._rule.calibration.apply(found.raw)

    def of(self, number: int) -> DrivenAnswer:
        facts, rule = self._facts, self._rule.target
        cohort = facts.cohort
        prediction = rule.answers[rule.decide(self.scores[[number]])[0]].prediction
        rows = self._pooled[cohort.unit_numbers[self._pooled] == number]
        strongest = rows[drivers(rule, prediction, self._raw[rows])]
        truth = cohort.target.outcome_text(cohort.labels[rows[0]])
        return DrivenAnswer(self.names[number], prediction, truth, len(rows), pictures_of(facts, strongest))


def pictures_of(facts: Facts, rows: IntArray) -> list[Picture]:
    """Each with its id. Empty for samples that are no images."""
    origin = Origin(facts.study, facts.cohort, facts.winner.view, rows)
    images = kind_named(facts.cohort.kind).pictures(origin)
    return [
        Picture(image, name) for image, name in zip(images, facts.cohort.ids[rows].tolist(), strict=False)
    ]


def draw_picture(axes: Axes, picture: Picture) -> None:
    axes.imshow(picture.pixels)
    axes.set_axis_off()


def draw_answer(answer: DrivenAnswer, kind: str) -> bytes:
    def draw(*panels: Axes) -> None:
        for axes, picture in zip(panels, answer.pictures, strict=True):
            draw_picture(axes, picture)
            # An id's end tells it from its neighbours'.
            name = picture.caption if len(picture.caption) <= 28 else f"…{picture.caption[-27:]}"
            axes.text(0.5, -0.04, name, transform=axes.transAxes, ha="center", va="top", size=8)
        title = (
            f"{shortened(answer.unit, 40)}, truly {shortened(answer.truth)}: {shortened(answer.prediction)}, "
            f"out of fold. The strongest of {counted(answer.samples, 'sample')}, from the left"
        )
        panels[0].set_title(title, pad=10)

    if not (count := len(answer.pictures)):
        raise InputError(f"{answer.unit!r} has no image to show. Name one of its samples.")
    return drawn(draw, (2.6 * count, 2.6), (1, count), kind)
