"""Log the result to MLflow and register its model, unless that is done; then say how it went."""

import json
import os

from aliquot.analyses.added_value.result import load_added_value
from aliquot.analyses.added_value.words import answers
from aliquot.report import faults
from aliquot.runtime.launch import print_summary
from aliquot.study.folder import StudyFolder
from aliquot.study.repository import ever_committed
from aliquot.targets import target_named
from aliquot.tracking.members import present_members, record_members
from aliquot.tracking.numbers import FOLDER, recorded_numbers
from aliquot.tracking.registration import register
from aliquot.tracking.registry import CHAMPION, RESULT_TAG, Registry
from aliquot.tracking.runs import log_run


def run(study: StudyFolder) -> None:
    registry = Registry(study)
    logged = log_run(registry)
    note, metrics = "", json.loads(study.metrics.read_text(encoding="utf-8"))
    if "DVC_EXP_BASELINE_REV" in os.environ:
        standing, following = "logged as an experiment, and not registered", "dvc exp show"
    else:
        note = _lost_numbers(registry)
        record_members(study, logged.data.tags[RESULT_TAG], present_members(study))
        number, is_new = register(registry, logged, metrics)
        note = note or registry.absence()
        standing = f"version {number} of {registry.name!r}" + (
            ", the new challenger" if is_new else ", as before"
        )
        following = "aliquot serve" if registry.version_of(CHAMPION) == number else "aliquot promote"
    figures = target_named(study.settings.data.target).figures
    value, low, high = (metrics[figures.headline + end] for end in ("", "_low", "_high"))
    gains = answers(added) if (added := load_added_value(study)) else []
    print_summary(
        f"\n{figures.title:7} {value:.3f} (95% interval {low:.3f} to {high:.3f})"
        + (f" per {study.settings.decision.unit}" if "units" in metrics else "")
        + (": no evidence of signal" if low <= figures.chance else "")
        + "".join(f"\nAdds?   {sentence}" for sentence in gains)
        + f"\nCohort  {metrics['samples']} samples of {metrics['patients']} patients"
        + (" (simulated)" if study.settings.data.simulated else "")
        + f"\nWinner  {metrics['winner']}\nModel   {standing}"
        + (f"\nNote    {note}" if note else "")
        + f"\nReport  {study.report.relative_to(study.root)}"
        + (" (a part of it could not be drawn: see its last section)" if _has_faults(study) else "")
        + f"\nNext    {following}\n"
    )


def _has_faults(study: StudyFolder) -> bool:
    return any((each / f"{faults.TABLE}.csv").exists() for each in (study.figures, study.shareable_figures))


def _lost_numbers(registry: Registry) -> str:
    """For a clone of a study whose results were committed without the record of their numbers."""
    study = registry.study
    metrics = study.metrics.relative_to(study.root).as_posix()
    if registry.versions() or recorded_numbers(study) or not ever_committed(study.root, metrics):
        return ""
    return (
        f"git has earlier results, but {FOLDER}/ has no record of their numbers, so this number may be "
        f"another model's elsewhere. To find out, run `aliquot run` there, and commit and merge {FOLDER}/."
    )
