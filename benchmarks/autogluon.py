"""The default recipe beside AutoGluon and a plain logistic model, on public cohorts and the same folds.

    python -m venv /tmp/ag && /tmp/ag/bin/pip install "autogluon.tabular[lightgbm,catboost,xgboost]"
    python -m benchmarks.autogluon /tmp/ag/bin/python FOLDER [COHORT...]

Each side has one core. Finished results stay in FOLDER, so an interrupted run resumes. AutoGluon fits the
five folds of the first repeat, on which every AUC is taken. Aliquot runs its whole study of three repeats.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from aliquot.cohort.storage import load_cohort
from aliquot.evidence.intervals import defined_mean, percentiles
from aliquot.evidence.patients import Patients
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.targets.classes.auc import weighted_auc
from benchmarks.common import ALIQUOT, aliquot, cohorts, cost_of, publish

PEER = Path(__file__).with_name("autogluon_peer.py")
COHORTS = {
    "stroke-carotid": "Carotid plaques and stroke (Kuhn and Johnson 2019)",
    "meningitis": "Bacterial or viral meningitis (Spanos et al. 1989)",
    "breast-pcr-lipids": "Lipids and response in breast cancer (Hilvo et al. 2014)",
    "gastric-urine-nmr": "Urine NMR, three gastric classes (Chan et al. 2016)",
    "gut-t2d": "Gut microbes in diabetes (Qin et al. 2012)",
    "colon-alon": "Colon microarrays (Alon et al. 1999)",
    "cns-pomeroy": "Medulloblastoma microarrays (Pomeroy et al. 2002)",
    "ftir-brain": "Infrared spectra, three classes of brain tissue (IRootLab)",
}


def run_study(cohort: Path, table: pd.DataFrame, result: Path) -> None:
    """Saves the scores of the winner, of the portfolio's average and of the baseline."""
    with tempfile.TemporaryDirectory() as scratch:
        data, study = Path(scratch, "data.csv"), StudyFolder(Path(scratch, "study"))
        table.to_csv(data, index=False)
        options = ["--data", data, "--label", "label", *["--patient", "patient"] * ("patient" in table)]
        if table["label"].nunique() == 2:
            options += ["--positive", table["label"].value_counts().idxmin()]
        settings = ("compute.jobs=1", f"validation.folds_file={cohort / 'folds.csv'}")
        aliquot("init", study.root, *options, *(f"--set={each}" for each in settings))
        cost = cost_of(*ALIQUOT, "run", cwd=study.root)
        found = SearchResult.load(study.search).scores(load_cohort(study.cohort), allow_training_rows=False)
        winner = json.loads((study.root / "results/metrics.json").read_text())["winner"]
    if len(found.labels) != len(table):
        raise SystemExit(f"{cohort.name}: the study left out rows that the peer was scored on.")
    scores, average, plain = found.raw[[found.names.index(winner), found.preferred, found.baseline], 0]
    common = {"labels": found.labels, "folds": found.folds[0], "cpu_seconds": cost.cpu_seconds}
    np.savez(result, scores=scores, average=average, plain=plain, **common)


def aucs(result, key: str, patients: Patients, weights: np.ndarray) -> np.ndarray:
    """Under each weighting of the patients: the mean within folds, and over each class against the rest."""
    scores, labels, folds = result[key], result["labels"], result["folds"]
    tests = (folds == fold for fold in np.unique(folds))
    each = [weighted_auc(scores[None, test], labels[test], patients.groups[test], weights) for test in tests]
    return defined_mean(np.array(each))


def figures(ours, theirs, table: pd.DataFrame) -> list[str]:
    """The three AUCs, and our lead over the peer with its interval from paired draws of patients."""
    if not (ours["folds"] == theirs["folds"]).all():
        raise SystemExit("The two sides were scored on different folds.")
    patients = Patients.of(ours["labels"], table.get("patient", table.index), ours["scores"].shape[1])
    draws = patients.bootstrap(2000, seed=0, leave_out=False)
    weights = np.vstack([np.ones_like(draws[0]), draws]).T
    sides = (ours, "scores"), (theirs, "scores"), (ours, "plain"), (ours, "average")
    winner, peer, plain, average = (aucs(*side, patients, weights) for side in sides)
    lead = winner - peer
    low, high = percentiles(lead[1:])
    beaten = "" if (ours["scores"] == ours["average"]).all() else f" (average: {average[0]:.3f})"
    interval = f"{lead[0]:+.3f} ({low:+.2f} to {high:+.2f})"
    return [f"{winner[0]:.3f}{beaten}", f"{peer[0]:.3f}", f"{plain[0]:.3f}", interval]


def compare(name: str, python: str, folder: Path) -> list[object]:
    cohort, results = cohorts() / "benchmark" / name, (folder / f"{name}.aliquot.npz", folder / f"{name}.npz")
    table = pd.read_csv(cohort / "data.csv.gz", dtype=str, keep_default_na=False)
    if not results[0].exists():
        run_study(cohort, table, results[0])
    if not results[1].exists():
        subprocess.run([python, "-P", PEER, cohort, results[1]], check=True)
    ours, theirs = map(np.load, results)
    shape = f"{len(table):,} × {len(table.columns.difference(['label', 'patient'])):,}"
    seconds = [float(each["cpu_seconds"]) for each in (ours, theirs)]
    return [COHORTS[name], shape, *figures(ours, theirs, table), *seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="that of the environment with AutoGluon")
    parser.add_argument("folder", type=Path)
    parser.add_argument("cohorts", nargs="*", default=list(COHORTS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    rows = [compare(name, options.python, options.folder) for name in options.cohorts]
    header = ["Cohort", "Rows × columns", "`auto`", "AutoGluon", "Logistic", "Lead over AutoGluon"]
    header += ["Whole study, CPU s", "AutoGluon, CPU s"]
    publish("benchmarks.autogluon", header, rows, page="docs/recipes.md")


if __name__ == "__main__":
    main()
