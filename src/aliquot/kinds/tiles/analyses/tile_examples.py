"""The tiles that the model scored highest and lowest."""

import numpy as np

from aliquot.report.blocks import Block, Heading, Paragraph, Picture, Section
from aliquot.report.facts import Facts
from aliquot.report.wording import measured
from aliquot.targets.base import Quantity
from aliquot_scorer.arrays import IntArray

_EACH = 2


def render(facts: Facts) -> Section:
    quantity = facts.cohort.target.explained
    return _at_the_ends(facts, quantity) if quantity else _by_class(facts)


def _at_the_ends(facts: Facts, quantity: Quantity) -> Section:
    cohort, values = facts.cohort, facts.out_of_fold.mean(axis=0) @ quantity.weights
    text = (
        f"The tiles with the highest and the lowest {quantity.title}, from models that had not seen their "
        "patient, and from different patients where possible. Look for folds, blur and ink."
    )
    blocks: list[Block] = [Paragraph(text)]
    ranked = np.argsort(-values, kind="stable")
    for word, candidates in (("Highest", ranked), ("Lowest", ranked[::-1])):
        for sample in _varied(candidates, cohort.groups):
            truth = cohort.target.outcome_text(cohort.labels[sample])
            caption = f"{word}: {measured(values[sample])}, truly {truth}. {cohort.ids[sample]}"
            blocks.append(_picture(facts, sample, caption))
    return Section("Tiles at either end", blocks)


def _by_class(facts: Facts) -> Section:
    cohort, probabilities = facts.cohort, facts.out_of_fold.mean(axis=0)
    blocks: list[Block] = [
        Paragraph(
            "For each class, the tiles given the highest and the lowest probability of it by models that had "
            "not seen their patient, from different patients where possible. Among the lowest, look for "
            "folds, blur, ink and wrong labels."
        )
    ]
    for code, name in enumerate(cohort.classes):
        members = np.flatnonzero(cohort.labels == code)
        ranked = members[np.argsort(-probabilities[members, code], kind="stable")]
        half = (len(ranked) + 1) // 2
        blocks.append(Heading(name))
        for word, candidates in (("Most", ranked[:half]), ("Least", ranked[half:][::-1])):
            for sample in _varied(candidates, cohort.groups):
                likeliest = probabilities[sample].argmax()
                rival = "" if likeliest == code else f", likeliest {cohort.classes[likeliest]}"
                caption = f"{word} sure: {probabilities[sample, code]:.2f}{rival}. {cohort.ids[sample]}"
                blocks.append(_picture(facts, sample, caption))
    return Section("Most and least confident tiles", blocks)


def _varied(candidates: IntArray, groups: IntArray) -> list[int]:
    """The first few, in their order, with a patient's second tile only when other patients run out."""
    firsts = np.sort(np.unique(groups[candidates], return_index=True)[1])
    chosen = list(dict.fromkeys([*firsts[:_EACH], *range(min(_EACH, len(candidates)))]))[:_EACH]
    return candidates[sorted(chosen)].tolist()


def _picture(facts: Facts, sample: int, caption: str) -> Picture:
    from aliquot.kinds.tiles.pixels import thumbnail

    return Picture(thumbnail(facts.study, facts.cohort, sample, facts.winner.view), caption)
