"""The colon model, recalibrated on some of the external cohort's patients and judged on the others.

STUDY is made, with `raman-bands` on the preparations, unless it exists. A draw that `recalibrate` would
refuse keeps the model as it is.

    ALIQUOT_COHORTS=... python -m benchmarks.recalibration STUDY
"""

import argparse
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

from aliquot import Study
from aliquot.evidence.patients import Patients
from aliquot.monitoring.labelled import LabelledFile
from aliquot.targets.classes.adjustment import OddsAdjustment
from aliquot.targets.classes.recalibration import ClassRecalibrator, Procedure, Refit
from aliquot.tracking.members import require_members
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from benchmarks.common import aliquot, cohorts, show
from benchmarks.real_cohorts import init_options

DRAWS = 200


def figures(risks: FloatArray, threshold: float | None, labels: IntArray) -> list[float]:
    rates = [recall_score(labels, risks >= threshold, pos_label=label) for label in (1, 0)]
    return [brier_score_loss(labels, risks), *rates, roc_auc_score(labels, risks)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    folder = parser.parse_args().study
    if not folder.exists():
        options = ["--positive", "tumour", "--patient", "patient", "--id", "sample"]
        aliquot("init", folder, "--recipe", "raman-bands", *init_options("raman-mouse-colon"), *options)
        aliquot("run", cwd=folder)
    registry = Study(folder).registry
    version, file = registry.versions()[0], LabelledFile(cohorts() / "raman-mouse-colon/external.csv")
    scorer = registry.scorer(version.number)
    answers, _ = file.answered_by(registry.study, scorer, require_members(registry, version))
    scores, labels, groups, rule = answers.scores, answers.labels, answers.groups, scorer.manifest.target
    procedure = Procedure(rule, registry.metrics(version.number), registry.study.settings.decision)
    rng, rows = np.random.default_rng(0), []
    for size in (20, 40):
        before, after, alone, outcomes = [], [], [], Counter[str]()
        for _ in range(DRAWS):
            is_drawn = np.isin(groups, rng.choice(groups.max() + 1, size, replace=False))
            patients, refit = Patients.of(labels[is_drawn], groups[is_drawn], 2), None
            with suppress(InputError):
                ClassRecalibrator(rule.classes).require_enough(patients)
                refit = procedure.fit(scores[is_drawn], patients)
            outcomes["refused"] += refit is None
            adjustment, new, *_ = refit or Refit(OddsAdjustment.none(2), rule)
            others, truth = scores[~is_drawn], labels[~is_drawn]
            risks = adjustment.apply(others)[:, 1]
            outcomes["with a slope"] += adjustment.slope != 1
            outcomes["reordered"] += bool((np.diff(risks[np.argsort(others[:, 1])]) < -1e-15).any())
            before.append(figures(others[:, 1], rule.threshold, truth))
            after.append(figures(risks, new.threshold, truth))
            alone.append(truth.var())
        rows += [
            [size, "as trained", *np.median(before, axis=0), ""],
            [size, "recalibrated", *np.median(after, axis=0), dict(outcomes)],
            [size, "the others' own prevalence", np.median(alone), "", "", "", ""],
        ]
    header = ["Patients", "Model", "Brier", "Sensitivity", "Specificity", "AUC", "Draws"]
    show(f"On the other patients: medians of {DRAWS} draws", header, rows)


if __name__ == "__main__":
    main()
