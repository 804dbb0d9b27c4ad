"""Score every candidate out of fold."""

import sys
from dataclasses import replace

from aliquot.cohort.effects import check_cohort_effects
from aliquot.cohort.storage import load_cohort
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError


def run(study: StudyFolder) -> None:
    cohort = load_cohort(study.cohort)
    check_cohort_effects(study, cohort)
    engine = Engine(cohort, study)
    candidates = plan(cohort, study.settings.candidates)
    folds = study_folds(cohort, study)
    unfit: dict[str, str] = {}
    if own := [candidate for candidate in candidates if any(part.is_users for part in candidate.parts)]:
        from aliquot.export.trial import unexportable

        unfit = unexportable(engine, own)
        _tell(unfit)
    candidates = [candidate for candidate in candidates if candidate.name not in unfit]
    if all(candidate.compare_only for candidate in candidates):
        raise InputError(
            "No candidate can be exported to ONNX. Add another under `candidates` in params.yaml."
        )
    result = search(engine, candidates, folds, keep=folds[0].max() + 1)  # the folds that are explained
    _tell(result.failures)
    replace(result, failures=unfit | result.failures).save(study.search)


def _tell(failures: dict[str, str]) -> None:
    for name, cause in failures.items():
        print(f"Left out the candidate {name!r}. {cause}", file=sys.stderr, flush=True)
