"""With a real cohort's labels shuffled between patients, does the headline's interval hold 0.5?

    python -m benchmarks.shuffled xi-thyroid [--recipe auto] [--shuffles 20] [--set KEY=YAML]...
    python -m benchmarks.shuffled own --data FILE --label COL [init's other options]

Every shuffle is a whole search. It should hold in at least 17 of 20.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from aliquot.analyses.permutation import shuffled_choice
from aliquot.cohort.build import read_cohort
from aliquot.search.plan import plan
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from benchmarks.common import aliquot, show
from benchmarks.real_cohorts import NAMES, init_options


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort", choices=[*NAMES, "own"])
    parser.add_argument("--recipe", default="auto")
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=YAML")
    options, given = parser.parse_known_args()
    given += [] if options.cohort == "own" else init_options(options.cohort)
    with tempfile.TemporaryDirectory() as scratch:
        study = StudyFolder(Path(scratch, "study"))
        settings = [f"--set={each}" for each in options.set]
        aliquot("init", study.root, "--recipe", options.recipe, *given, *settings)
        cohort = replace(read_cohort(study), sites=None)  # shuffled within sites, a site would still predict
        candidates = plan(cohort, study.settings.candidates)
        folds = study_folds(cohort, study)[: study.settings.validation.repeats]
        rows = []
        for number in range(options.shuffles):
            choice = shuffled_choice(study, cohort, candidates, folds, number)
            auc = choice.corrected
            rows.append([choice.naive, auc.value, auc.low, auc.high, auc.low <= 0.5 <= auc.high])
    title = f"{options.cohort}, {options.recipe}: {len(candidates)} candidates, {len(folds)} repeats"
    title += f", per {study.settings.decision.unit}"
    show(title, ["naive AUC", "corrected", "low", "high", "holds 0.5"], rows)
    naive, corrected, _, _, share = np.mean(rows, axis=0)
    print(f"Held in {share * len(rows):.0f} of {len(rows)}.")
    print(f"Mean AUC: naive {naive:.3f}, corrected {corrected:.3f}.")
    sys.exit(bool(share < 17 / 20))


if __name__ == "__main__":
    main()
