"""The paired differences of the winner from each rival, in cross-validation and on external cohorts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from aliquot.analyses.added_value.result import AddedValue, ComparedFigure, Rivalry, Verdict
from aliquot.analyses.added_value.rivals import Rival, has_rivals, rivals
from aliquot.analyses.added_value.sides import Contender
from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.comparators import are_enough
from aliquot.cohort.familiarity import reasons_of
from aliquot.cohort.units import by_unit
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.gain import adds, made_fair, over_draws
from aliquot.evidence.intervals import Estimate, defined_mean, enclosing, percentiles
from aliquot.evidence.patients import Patients
from aliquot.export.external import External
from aliquot.search.choice import choice_of
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.targets.base import Measure, Target
from aliquot_scorer.arrays import BoolArray
from aliquot_scorer.bundle import Manifest
from aliquot_scorer.kinds.base import COVARIATES

_EXTERNAL_DRAWS = 1000


def added_value(
    study: StudyFolder,
    cohort: Cohort,
    search: SearchResult,
    externals: Mapping[str, External],
    manifest: Manifest,
) -> AddedValue | None:
    if not has_rivals(cohort):
        return None
    target, units, choice = cohort.target, by_unit(cohort), choice_of(search, cohort, study.settings)
    measures = [
        Measure(target.figures.headline, target.figures.title, target.criterion, ""),
        *target.further_measures(units.labels, study.settings.decision),
    ]
    winner = Contender.chosen_by(choice, target, np.ones(len(units.ids), dtype=bool))
    compared = [each for each in rivals(study, cohort, search, choice) if are_enough(units, each.has)]
    if not compared:
        return None
    seed = study.settings.validation.seed
    return AddedValue(
        [ComparedFigure(each.key, each.title, each.meaning) for each in measures],
        _covariates(cohort),
        [_in_folds(choice, target, measures, winner, rival) for rival in compared],
        {
            name: list(_elsewhere(name, external, manifest, choice, measures, compared, seed))
            for name, external in externals.items()
        },
    )


def _in_folds(
    choice: ModelChoice, target: Target, measures: Sequence[Measure], winner: Contender, rival: Rival
) -> Rivalry:
    sides = rival.side(), winner
    theirs, ours = (side.judged(choice, target, measures, rival.has) for side in sides)
    if target.criterion_ranks:
        theirs[0] = made_fair(theirs[0], *(side.pooling_losses(choice, rival.has) for side in sides))
    patients = choice.patients.among(np.flatnonzero(rival.has))
    headline, own = (
        target.interval(float(defined_mean(each)), each, patients) for each in (ours[0], theirs[0])
    )
    changes = {each.key: over_draws(draws) for each, draws in zip(measures, ours - theirs, strict=True)}
    return _comparison(target, rival, rival.has, patients, headline, own, changes)


def _elsewhere(
    name: str,
    external: External,
    manifest: Manifest,
    choice: ModelChoice,
    measures: Sequence[Measure],
    compared: Sequence[Rival],
    seed: int,
) -> Iterator[Rivalry]:
    """Both sides are frozen, so only the new patients are resampled."""
    (units, answers), target = external.answers, external.cohort.target
    unfamiliar = np.isin(np.arange(len(external.cohort.ids)), list(reasons_of(external.cohort, manifest)))
    for rival in compared:
        scores, has = rival.answers(name, external.cohort, unfamiliar)
        if not are_enough(units, has):
            continue
        patients, labels = (
            Patients.of(units.strata[has], units.groups[has], choice.patients.width),
            units.labels[has],
        )
        counts = patients.bootstrap(_EXTERNAL_DRAWS, seed, leave_out=False)
        weights = np.ascontiguousarray(np.vstack([np.ones_like(counts[:1]), counts]).T)
        ours, theirs = (
            np.array([each.of(side[None, has], labels, patients.groups, weights) for each in measures])
            for side in (answers, scores)
        )
        headline, own = (target.interval(float(each[0]), each[1:], patients) for each in (ours[0], theirs[0]))
        changes = {
            each.key: enclosing(draws[0], percentiles(draws[1:]))
            for each, draws in zip(measures, ours - theirs, strict=True)
        }
        yield _comparison(target, rival, has, patients, headline, own, changes)


def _comparison(
    target: Target,
    rival: Rival,
    has: BoolArray,
    patients: Patients,
    headline: Estimate,
    own: Estimate,
    changes: dict[str, Estimate],
) -> Rivalry:
    gained = changes[target.figures.headline]
    is_winner = rival.is_winner
    verdict: Verdict = "unclear"
    if not is_winner and adds(gained, headline, target.figures.chance):
        verdict = "better"
    elif not is_winner and gained.high < 0:
        verdict = "worse"
    return Rivalry(rival.role, rival.name, len(patients), not has.all(), own, changes, verdict, is_winner)


def _covariates(cohort: Cohort) -> list[str]:
    names = next(iter(cohort.views.values())).preparation.columns().names
    return [names[at] for block in blocks_of(cohort) if block.name == COVARIATES for at in block.positions]
