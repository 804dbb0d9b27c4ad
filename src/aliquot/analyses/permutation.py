"""A permutation test of the whole procedure: every shuffle is searched, and chooses its own winner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aliquot.analyses.probe import Probe, stored
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import patient_folds
from aliquot.cohort.units import by_unit
from aliquot.evidence.patients import Patients
from aliquot.evidence.scores import Labels
from aliquot.report.blocks import Paragraph, Section
from aliquot.report.drawing import GREY, ORANGE, WIDE, Axes, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import counted, decimal
from aliquot.search.candidates import Candidate
from aliquot.search.result import search
from aliquot.study.folder import StudyFolder
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from aliquot.evidence.choice import ModelChoice
_LEVEL = 0.05


class Permutation(AnalysisResult):
    """The whole search and the choice of winner, replayed with labels shuffled between patients."""

    observed: float  # the winner's pooled criterion
    null: list[float]  # that of each shuffle's own winner
    p_value: float
    within_sites: bool

    def metrics(self) -> Metrics:
        return {"permutation_p": self.p_value}


def applies(facts: Facts) -> bool:
    return facts.settings.stress.permutations > 0


@stored
def run(probe: Probe) -> Permutation:
    from aliquot.runtime.parallel import with_progress
    from aliquot.search.choice import choice_of

    count = probe.settings.stress.permutations
    real = choice_of(probe.search, probe.cohort, probe.settings)
    observed, null = float(real.pooled[probe.search.candidates.index(probe.winner)]), []
    for number in with_progress(range(count), "Shuffling labels", count):
        choice = shuffled_choice(
            probe.study, probe.cohort, probe.search.candidates, probe.search.folds, number
        )
        null.append(float(choice.pooled[choice.winner]))
    p_value = (1 + sum(each >= observed - 1e-12 for each in null)) / (1 + count)
    return Permutation(observed, null, p_value, within_sites=probe.cohort.sites is not None)


def shuffled_choice(
    study: StudyFolder, cohort: Cohort, candidates: Sequence[Candidate], folds: IntArray, number: int
) -> "ModelChoice":
    """The search and the choice after the shuffle with this number, on as many folds stratified anew."""
    from aliquot.search.choice import choice_of
    from aliquot.search.engine import Engine

    seed = study.settings.validation.seed
    cohort = replace(cohort, labels=shuffled_labels(cohort, np.random.default_rng([seed, number])))
    folds = patient_folds(cohort.strata, cohort.groups, len(np.unique(folds[0])), len(folds), seed)
    result = search(Engine(cohort, study), candidates, folds, f"Shuffle {number + 1}")
    return choice_of(result, cohort, study.settings)


def shuffled_labels(cohort: Cohort, rng: np.random.Generator) -> Labels:
    """Give each patient the labels of another at the same site, repeated or cut to their own samples.

    Replicates keep sharing a label, and each site its mix of classes: the null hypothesis allows both.
    """
    if cohort.units is not None:
        return shuffled_labels(by_unit(cohort), rng)[cohort.unit_numbers]
    patients = cohort.target.patients(cohort.labels, cohort.groups)
    starts, owners = np.cumsum(patients.sizes) - patients.sizes, np.sort(cohort.groups)
    ranks = np.arange(len(owners)) - starts[owners]
    firsts = np.unique(cohort.groups, return_index=True)[1]
    sites = np.zeros(len(firsts)) if cohort.sites is None else cohort.sites[firsts]
    sources, donors = np.empty_like(cohort.groups), np.empty_like(starts)
    for _ in range(1000):
        order = np.lexsort((rng.random(len(owners)), cohort.groups))
        donors[np.argsort(sites, kind="stable")] = np.lexsort((rng.random(len(starts)), sites))
        given = donors[owners]
        sources[order] = order[starts[given] + ranks % patients.sizes[given]]
        kept = Patients(cohort.strata[sources], cohort.groups, patients.width).per_class
        if (kept >= patients.per_class.clip(max=3)).all():
            return cohort.labels[sources]
    raise InputError(
        "The labels cannot be shuffled between patients without losing a rare class. "
        "Set stress.permutations to 0 in params.yaml, or merge that class with another."
    )


def render(facts: Facts, test: Permutation) -> Section:
    account = facts.account
    shuffles, least = counted(len(test.null), "time"), 1 / (len(test.null) + 1)
    how = (
        f"Labels were shuffled between patients{' within each site' if test.within_sites else ''} {shuffles}"
    )
    text = (
        f"{how}, and the whole search was run again each time. The shuffles' winners reached "
        f"{account.a_criterion} of up to {decimal(max(test.null), 2)}, and the real one "
        f"{decimal(test.observed, 2)}, all uncorrected: p = {test.p_value:.2g}. With this many shuffles, p "
        f"cannot fall below {least:.2g}."
    )

    def draw(axes: Axes) -> None:
        axes.hist(test.null, bins=min(20, len(test.null)), color=GREY, edgecolor="white")
        axes.axvline(test.observed, color=ORANGE, linewidth=2)
        axes.set(
            xlabel=f"The winner's {account.criterion}",
            ylabel="Shuffles",
            xlim=(min(account.target.figures.chance - 0.1, *test.null, test.observed) - 0.02, 1.01),
        )
        axes.locator_params(axis="y", integer=True)

    data = {"labels": ["real", *["shuffled"] * len(test.null)], account.key: [test.observed, *test.null]}
    caption = "Shuffled labels in grey, the real ones in orange."
    concern = f"Shuffled labels often score as well as the real ones (p = {test.p_value:.2g})."
    section = Section(
        "Permutation test",
        [Paragraph(text), figure("permutation", caption, data, draw, (WIDE[0], 2.2))],
        [concern] if test.p_value > max(_LEVEL, least) else [],
        methods=f"{how}, and the search was repeated on each, as a permutation test.",
    )
    return all_aggregate(section)
