"""What the checks of a whole sample catch on the real cohorts, and what they and `jitter` cost sound samples.

The model is `auto`'s preferred average. It and every limit are fitted on the other folds of the first repeat;
the calibration and cut-offs come from the out-of-fold scores, as in a study. "Plain" is without `jitter`, and
with the columns' checks alone. The folder keeps cohorts and fits for the next run.

    ALIQUOT_COHORTS=... python -m benchmarks.familiarity FOLDER [COHORT ...]
"""

import csv
import gzip
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import msgspec
import numpy as np
from PIL import Image

from aliquot.cohort.build import read_cohort
from aliquot.cohort.cohort import Cohort, View
from aliquot.cohort.familiarity import Familiarity
from aliquot.cohort.folds import Split, splits_of
from aliquot.cohort.storage import load_cohort, save_cohort
from aliquot.evidence.patients import Patients
from aliquot.kinds.spectra import perturbations as spectra
from aliquot.kinds.spectra.steps.jitter import shifted
from aliquot.kinds.tiles import perturbations as tiles
from aliquot.kinds.tiles.pixels import tile_pixels
from aliquot.models.ensemble import Ensemble
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from aliquot.search.portfolio import portfolio
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Decision
from aliquot.targets.classes.rule import Rule
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.bundle import Manifest
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.movement import moved
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.classes import ClassRule, predicted_classes, uncertain
from benchmarks.common import aliquot, cohorts, show
from benchmarks.real_cohorts import NAMES, init_options

_PHOTOGRAPHS = {
    "skimage": ("data/astronaut.png", "data/chelsea.png", "data/coffee.png", "data/rocket.jpg"),
    "sklearn": ("datasets/images/china.jpg", "datasets/images/flower.jpg"),
}
_SERUM, _SALIVA, _KATHER = "raman-covid-serum", "raman-saliva-covid", "kather2016"
_EIGHT = "kather2016, eight classes"


def table_of(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def written(path: Path, rows: list[list[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def options(name: str, folder: Path) -> list[object]:
    source, table = cohorts() / name.partition(",")[0], folder / f"{name}.csv"
    labelled = ["--label", "diagnosis", "--patient", "patient"]
    if name in NAMES:
        return list(init_options(name))
    if name == _SERUM:  # three neighbouring spectra are of one serum
        rows = [["patient", "diagnosis", *np.loadtxt(source / "wave_number.txt")]]
        for label in ("COVID", "Helthy"):
            measured = np.loadtxt(source / f"raw_{label}.txt").T
            rows += [[f"{label}{at // 3}", label, *values] for at, values in enumerate(measured)]
        return ["--data", written(table, rows), *labelled, "--positive", "COVID"]
    if name == _SALIVA:
        listed = [row for row in table_of(source / "samples.csv") if row["diagnosis"] != "COV-"]
        rows = [
            [
                source / row["file"],
                source / row["patient"] / "raman_shift.csv",
                row["patient"],
                row["diagnosis"],
            ]
            for row in listed
        ]
        header: list[object] = ["file", "axis", "patient", "diagnosis"]
        return ["--data", written(table, [header, *rows]), *labelled, "--positive", "COV+"]
    if name == "thyhister":  # one of its cancers has a single slide
        return [
            "--data",
            source / "samples.csv",
            *labelled,
            "--positive",
            "FTC",
            "--positive",
            "PTC",
            "--set",
            "validation.folds=3",
        ]
    if name in (_KATHER, _EIGHT):
        positive = ["--positive", "TUMOR"] if name == _KATHER else []
        folds = f"validation.folds_file={source / 'folds.csv'}"
        return ["--data", source / "samples.csv", *labelled, *positive, "--set", folds]
    with gzip.open(cohorts() / "benchmark" / name / "data.csv.gz", "rt", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    patient = ["--patient", "patient"] if "patient" in header else ["--set", "data.independent_rows=true"]
    positive = ["--positive", rows[0][0]] if len({row[0] for row in rows}) == 2 else []
    return ["--data", written(table, [header, *rows]), "--label", "label", *patient, *positive]


@dataclass
class Trial:
    """One cohort in its folds. `is_plain` leaves out `jitter` and the checks of a whole sample."""

    study: StudyFolder
    cohort: Cohort
    is_plain: bool

    @cached_property
    def view(self) -> View:
        return next(iter(self.cohort.views.values()))

    @cached_property
    def splits(self) -> list[Split]:
        return splits_of(study_folds(self.cohort, self.study)[:1])

    @cached_property
    def checks(self) -> list[Familiarity]:
        fits = [
            Familiarity.fit(self.view.take(each.train), self.cohort.groups[each.train])
            for each in self.splits
        ]
        if not self.is_plain:
            return fits
        return [
            Familiarity(self.view.preparation, msgspec.structs.replace(each.novelty, pattern=None))
            for each in fits
        ]

    @cached_property
    def models(self) -> list[Ensemble]:
        average = portfolio(self.cohort, None)[0]
        if self.is_plain:
            members = [
                msgspec.structs.replace(
                    each, steps=tuple(step for step in each.steps if step.name != "jitter")
                )
                for each in average.members
            ]
            average = msgspec.structs.replace(average, members=tuple(members))
        return Engine(self.cohort, self.study).fit(average, [each.train for each in self.splits])

    def raw(self, view: View) -> FloatArray:
        raw = np.empty((len(view.matrix), len(self.cohort.classes)))
        for split, model in zip(self.splits, self.models, strict=True):
            raw[split.test] = model.scores(view.matrix[split.test])
        return raw

    @cached_property
    def rule(self) -> Rule:
        patients = Patients.of(self.cohort.labels, self.cohort.groups, len(self.cohort.classes))
        return Rule.fit(self.raw(self.view)[None], patients, np.arange(len(self.cohort.labels)), Decision())

    def unfamiliar(self, view: View) -> BoolArray:
        marked = np.zeros(len(view.matrix), dtype=bool)
        for split, check in zip(self.splits, self.checks, strict=True):
            marked[split.test[list(check.reasons(view.take(split.test)))]] = True
        return marked

    def outcome(self, view: View) -> tuple[float, ...]:
        """The shares that are right, unfamiliar, right and ok, wrong and ok, and wrong and familiar."""
        probabilities, unfamiliar = self.rule.calibration.apply(self.raw(view)), self.unfamiliar(view)
        right = predicted_classes(probabilities, self.rule.threshold) == self.cohort.labels
        ok = ~unfamiliar & ~uncertain(probabilities, self.rule.threshold, self.rule.cutoffs)
        return tuple(map(np.mean, (right, unfamiliar, right & ok, ~right & ok, ~right & ~unfamiliar)))


def trials(name: str, folder: Path) -> tuple[Trial, Trial]:
    if not (root := folder / name).exists():
        aliquot("init", root, *options(name, folder), "--set", "compute.jobs=1")
    if not (study := StudyFolder(root)).cohort.exists():
        save_cohort(read_cohort(study), study.cohort)
    cohort = load_cohort(study.cohort)
    return Trial(study, cohort, True), Trial(study, cohort, False)


def spoilt(name: str, trial: Trial) -> Iterator[tuple[str, View]]:
    """The cohort's own samples."""
    view = trial.view
    yield "as they are", view
    if name == _SALIVA:
        axis = view.preparation.columns().axis
        assert view.measured is not None and axis is not None
        for size in (3, -3, 5, -5):
            moved = shifted(view.measured, axis, np.full(len(view.matrix), size))
            yield f"shifted by {size:+}", spectra.prepared(view, moved)
    if name in (_KATHER, _EIGHT, "thyhister"):
        first = next(iter(trial.cohort.views))
        pixels = [tile_pixels(trial.study, trial.cohort, row, first) for row in range(len(view.matrix))]
        yield "BGR", tiles.prepared(view, [rgb[..., ::-1] for rgb in pixels])
        greys = [np.array(Image.fromarray(rgb).convert("L").convert("RGB")) for rgb in pixels]
        yield "grey", tiles.prepared(view, greys)
        if name == _KATHER:
            yield from tiles.perturbed(view, pixels)


def foreign(name: str, view: View) -> Iterator[tuple[str, View]]:
    """Samples of no patient."""
    if name == _SERUM:
        axis, source = np.loadtxt(cohorts() / name / "wave_number.txt"), cohorts() / name / "raw_Tube.txt"
        grid = np.asarray(view.preparation.columns().axis)
        blanks = np.array([np.interp(grid, axis, each) for each in np.loadtxt(source).T])
        yield "saline blanks", spectra.prepared(replace(view, warnings={}), blanks)
    if name in (_KATHER, _EIGHT):
        rng, crops = np.random.default_rng(0), []
        for package, paths in _PHOTOGRAPHS.items():
            for path in paths:
                photograph = np.array(Image.open(str(files(package) / path)).convert("RGB"))
                corners = rng.integers(0, np.subtract(photograph.shape[:2], 150), (15, 2))
                crops += [photograph[top : top + 150, left : left + 150] for top, left in corners]
        seen = tiles.prepared(view.take(np.zeros(len(crops), dtype=np.int64)), crops)
        yield "crops of photographs", seen.take(np.setdiff1d(np.arange(len(crops)), list(seen.warnings)))


def warned_folds(trial: Trial, view: View) -> int:
    """In how many folds the held-out samples, sent as one file without patients' names, get a warning."""
    count, preparation = 0, trial.view.preparation
    for train, test in ((split.train, split.test) for split in trial.splits):
        manifest = Manifest.describe(
            name="",
            preparation=preparation,
            matrix=trial.view.matrix[train],
            groups=trial.cohort.groups[train],
            scores=np.zeros((len(train), 1)),
            target=ClassRule(("a", "b"), 0.5, (0, 0)),
            metrics={},
        )
        scorer = SimpleNamespace(manifest=manifest, preparation=preparation, columns=preparation.columns())
        count += bool(moved(cast(Scorer, scorer), Batch([""] * len(test), view.matrix[test])))
    return count


def files_that_moved(name: str, trial: Trial) -> None:
    view = trial.view
    versions = dict(spoilt(name, trial)) if name == _SALIVA else {"as they are": view}
    if name == "alzheimer-csf":
        versions |= {f"times {by}": replace(view, matrix=view.matrix + np.log2(by)) for by in (1.5, 0.5)}
    warned = {change: warned_folds(trial, version) for change, version in versions.items()}
    print(f"{name}: of {len(trial.splits)} folds, warned of as a whole: {warned}", flush=True)


def saturated(trial: Trial) -> None:
    """Naive Bayes gives spectra few distinct probabilities, each of which must have one answer."""
    bayes = Candidate("bayes", next(iter(trial.cohort.views)), (), Step("naive-bayes"))
    vars(trial := replace(trial))["models"] = Engine(trial.cohort, trial.study).fit(
        bayes, [each.train for each in trial.splits]
    )
    probabilities = trial.rule.calibration.apply(trial.raw(trial.view))
    rule = ClassRule(trial.cohort.classes, trial.rule.threshold, trial.rule.cutoffs)
    answers = Counter(
        zip(
            probabilities[:, 1].round(3).tolist(),
            (rule.answers[pick].status for pick in rule.decide(probabilities)),
            strict=True,
        )
    )
    print(f"Naive Bayes, the commonest probabilities and statuses: {answers.most_common(4)}", flush=True)


def measure(name: str, folder: Path) -> None:
    both = trials(name, folder)
    view = both[0].view
    files_that_moved(name, both[1])
    if name == "raman-mouse-colon":
        saturated(both[1])
    if view.measured is None:  # the model is the same, so no more than the newly unfamiliar can be lost
        shares = [f"{trial.unfamiliar(view).mean():.3f}" for trial in both]
        print(f"{name}: unfamiliar {shares[0]} plain, {shares[1]} now", flush=True)
        return
    rows = [
        [
            change,
            *(
                " > ".join(f"{share:.3f}" for share in pair)
                for pair in zip(*(each.outcome(version) for each in both), strict=True)
            ),
        ]
        for change, version in spoilt(name, both[0])
    ]
    header = ["samples", "right", "unfamiliar", "right and ok", "wrong and ok", "wrong and familiar"]
    show(f"{name}, {len(view.matrix)} samples: plain > now", header, rows)
    for what, samples in foreign(name, view):
        plain, now = ([len(check.reasons(samples)) for check in trial.checks] for trial in both)
        shipped = len(Familiarity.fit(view, both[1].cohort.groups).reasons(samples))
        print(
            f"Unfamiliar of {len(samples.matrix)} {what}: {shipped}; by fold {now}, plain {plain}", flush=True
        )


def main() -> None:
    folder, *names = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    others = (
        [row["name"] for row in table_of(cohorts() / "benchmark" / "index.tsv", "\t")] if not names else []
    )
    for name in names or (_SERUM, _SALIVA, _KATHER, _EIGHT, "thyhister", *NAMES, *others):
        measure(name, Path(folder).resolve())


if __name__ == "__main__":
    main()
