"""For a few patients or slides, the tiles that drove the answer."""

import numpy as np

from aliquot.cohort.units import by_unit
from aliquot.report.blocks import Block, Heading, Paragraph, Section
from aliquot.report.driving import DrivenAnswers
from aliquot.report.facts import Facts
from aliquot.report.wording import counted, quoted
from aliquot_scorer.arrays import FloatArray, IntArray

_MOST_CLASSES = 3


def applies(facts: Facts) -> bool:
    return facts.assessment.unit is not None and facts.has_pictures


def render(facts: Facts) -> Section:
    answers = DrivenAnswers(facts)
    blocks: list[Block] = [
        Paragraph(
            f"A {facts.unit}'s answer is pooled from its tiles. These are the tiles that did most for it, "
            "the strongest first, by a model that had not seen the patient. Check that they show the lesion, "
            "and not ink, folds or a scanner's colours. “aliquot explain NAME” draws those of any other "
            f"{facts.unit}."
        )
    ]
    labels = by_unit(facts.cohort).labels if facts.cohort.target.is_classifier else None
    for what, number in _telling(answers.scores, labels):
        answer = answers.of(number)
        blocks += [
            Heading(what),
            Paragraph(
                f"{quoted(answer.unit)}, truly {answer.truth}, got the answer {quoted(answer.prediction)} "
                f"from {counted(answer.samples, 'tile')}."
            ),
            *answer.pictures,
        ]
    return Section(f"The tiles that drove a {facts.unit}'s answer", blocks)


def _telling(scores: FloatArray, labels: IntArray | None) -> list[tuple[str, int]]:
    """The median unit of a few classes and the one whose class got least. Without classes, the two ends."""
    if labels is None:
        return [
            ("The highest score", int(scores[:, -1].argmax())),
            ("The lowest", int(scores[:, -1].argmin())),
        ]
    order = np.argsort(scores[np.arange(len(labels)), labels], kind="stable")
    chosen = []
    for code in np.unique(labels)[:_MOST_CLASSES]:
        members = order[labels[order] == code]
        chosen.append(("Typical of its class", int(members[len(members) // 2])))
    return [*chosen, ("Furthest from the truth", int(order[0]))]
