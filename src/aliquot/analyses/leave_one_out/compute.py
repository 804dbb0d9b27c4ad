"""Every candidate without each patient in turn, at each seed.

A seed is one more setting of the sampler, so the engine fits the steps before it once per patient.
"""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from aliquot.analyses.leave_one_out.results import Configuration, ExternalCalls, SeedResults
from aliquot.analyses.probe import Probe, stored
from aliquot.cohort.folds import Split, splits_of
from aliquot.report.facts import Facts
from aliquot.search.candidates import Candidate, Step
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from aliquot.models.ensemble import Ensemble

PATIENTS_AT_ONCE = 64  # the engine holds every outcome of a call, which is megabytes per patient


def applies(facts: Facts) -> bool:
    return facts.settings.stress.oversampling_seeds > 0


@stored
def run(probe: Probe) -> SeedResults:
    from aliquot.analyses.leave_one_out import summaries as summaries
    from aliquot.analyses.leave_one_out.mean_shap import mean_shap

    cohort, candidates, seeds = (
        probe.cohort,
        probe.search.candidates,
        probe.settings.stress.oversampling_seeds,
    )
    splits = splits_of(cohort.groups)
    variants = seeded(candidates, seeds)
    scores, notes, failures = leave_patients_out(probe, variants, splits)
    configurations = summaries.ranked([
        Configuration(
            each.name,
            each.model.name if each.model else "average",
            summaries.auc_spread(scores[each.name], cohort.labels),
            competes=not each.compare_only,
        )
        for each in candidates
        if each.name not in failures
    ])  # fmt: skip
    best_of_model = {each.model: each.name for each in configurations[::-1] if each.competes}
    if not best_of_model:
        raise InputError(
            f"With one patient left out, every candidate failed. {next(iter(failures.values()))} "
            "Change `candidates`, or set stress.oversampling_seeds to 0 in params.yaml."
        )
    winner = next(each.name for each in configurations if each.competes)
    thresholds = summaries.g_mean_thresholds(scores[winner], cohort.labels)
    members = tuple(member for variant in variants[winner] for member in variant.pipelines)
    over_seeds = Candidate(winner, members[0].view, members=members)
    drawn = [each for each in configurations if thresholds and each.name in best_of_model.values()]
    return SeedResults(
        seeds=seeds,
        patients=len(splits),
        configurations=configurations,
        winner=winner,
        curves=[summaries.median_roc(each.model, scores[each.name], cohort.labels) for each in drawn],
        thresholds=thresholds,
        calls=summaries.calls(cohort.ids, scores[winner], cohort.labels, thresholds),
        externals=_externals(probe, over_seeds, scores[winner], thresholds),
        shap=mean_shap(probe, over_seeds, splits),
        notes=dict(notes[winner]),
        failures=failures,
    )


def seeded(candidates: tuple[Candidate, ...], seeds: int) -> dict[str, list[Candidate]]:
    """Each candidate with its samplers at the seeds 1, 2, ... All other steps keep the study's seed."""
    variants: dict[str, list[Step]] = {}  # shared, so that each is hashed once

    def step_at(step: Step, seed: int) -> Step:
        if step.key not in variants:
            estimator = step.build()
            varies = hasattr(estimator, "fit_resample") and "random_state" in estimator.get_params()
            variants[step.key] = [
                Step(step.name, step.params | {"random_state": each + 1}) if varies else step
                for each in range(seeds)
            ]
        return variants[step.key][seed]

    def at(candidate: Candidate, seed: int) -> Candidate:
        steps = tuple(step_at(step, seed) for step in candidate.steps)
        return replace(candidate, steps=steps, members=tuple(at(each, seed) for each in candidate.members))

    return {candidate.name: [at(candidate, seed) for seed in range(seeds)] for candidate in candidates}


def leave_patients_out(
    probe: Probe, variants: dict[str, list[Candidate]], splits: list[Split]
) -> tuple[dict[str, FloatArray], dict[str, Counter[str]], dict[str, str]]:
    """By name: scores (seeds x samples x classes), the folds in which each note came up, and any failure."""
    shape = len(probe.cohort.labels), len(probe.cohort.classes)
    scores = {name: np.full((len(each), *shape), np.nan) for name, each in variants.items()}
    noted: dict[str, dict[tuple[str, int], None]] = {name: {} for name in variants}
    failures: dict[str, str] = {}
    places = [(name, seed) for name, each in variants.items() for seed in range(len(each))]
    for first in range(0, len(splits), PATIENTS_AT_ONCE):
        some = splits[first : first + PATIENTS_AT_ONCE]
        title = f"Leaving out patients {first + 1}-{first + len(some)} of {len(splits)}"
        outcomes = probe.engine.score([variants[name][seed] for name, seed in places], some, title)
        for (name, seed), by_split in zip(places, outcomes, strict=True):
            for fold, (split, outcome) in enumerate(zip(some, by_split, strict=True), first):
                if outcome.failure:
                    failures.setdefault(name, outcome.failure)
                    continue
                scores[name][seed, split.test] = outcome.scores
                noted[name] |= {(note, fold): None for note in outcome.notes}
    return scores, {name: Counter(note for note, _ in each) for name, each in noted.items()}, failures


def _externals(
    probe: Probe, over_seeds: Candidate, held_out: FloatArray, thresholds: list[float]
) -> dict[str, ExternalCalls]:
    """Each external cohort, scored by every seed's fit on the whole cohort at that seed's threshold."""
    from aliquot.analyses.leave_one_out.summaries import calls
    from aliquot.cohort.build import read_external

    cohort, found = probe.cohort, {}
    everyone = np.arange(len(cohort.labels))
    for name in probe.settings.data.external:
        other = read_external(probe.study, name, cohort.views[over_seeds.view].preparation, cohort.target)
        (view,) = other.views.values()
        score = partial(_each_pipeline, view.matrix)
        (by_pipeline,) = probe.engine.apply(
            score, over_seeds, [Split(everyone, everyone[:0])], f"Scoring {name}"
        )
        scores = by_pipeline.reshape(len(held_out), -1, *by_pipeline.shape[1:]).mean(axis=1)
        ids, labels = np.concatenate([cohort.ids, other.ids]), np.concatenate([cohort.labels, other.labels])
        found[name] = ExternalCalls(
            calls(other.ids, scores, other.labels, thresholds),
            calls(ids, np.concatenate([held_out, scores], axis=1), labels, thresholds),
        )
    return found


def _each_pipeline(
    matrix: FloatArray, ensemble: "Ensemble", _cohort: FloatArray, _split: Split
) -> FloatArray:
    return np.array([pipeline.scores(matrix) for pipeline in ensemble.pipelines])
