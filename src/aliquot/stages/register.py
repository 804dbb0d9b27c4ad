"""Log the result to MLflow and register its model, unless that is done; then say how it went."""

import json

from aliquot.analyses.added_value.result import load_added_value
from aliquot.analyses.added_value.words import answers
from aliquot.report import faults
from aliquot.runtime.launch import print_summary
from aliquot.runtime.pruning import prune
from aliquot.study.folder import StudyFolder
from aliquot.targets import target_named
from aliquot.tracking.standing import registered


def run(study: StudyFolder) -> None:
    number, is_new, is_champion, note = registered(study)
    prune(study.cache, study.code_stamp.stat().st_mtime)
    metrics = json.loads(study.metrics.read_text(encoding="utf-8"))
    if number is None:
        standing, following = "logged as an experiment, and not registered", "dvc exp show"
    else:
        standing = f"version {number} of {study.settings.study.name!r}, "
        standing += "the new challenger" if is_new else "as before"
        following = "aliquot serve" if is_champion else "aliquot promote"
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
