"""From a registered version back to the commit and the data that made it."""

import tempfile
from pathlib import Path

import numpy as np

from aliquot.estimators.parity import PARITY
from aliquot.runtime.store import files_digest, files_in
from aliquot.study.folder import StudyFolder
from aliquot.study.params import parse
from aliquot.study.repository import committed_contents
from aliquot.study.under_dvc import fetch_from_dvc
from aliquot.targets import target_of
from aliquot.tracking.descent import descent_of, with_result
from aliquot.tracking.lineage import DATA_TAG, LOCK_TAG, locked_result
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.numbers import FOLDER, record_file
from aliquot.tracking.registry import PARENT_TAG, RESULT_TAG, Registry, Version
from aliquot.tracking.verdict import Verdict
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.trial import trial_rows


def commit_of(study: StudyFolder, version: Version) -> str | None:
    """The first commit, on any branch, whose dvc.lock records this version's data, bundle and metrics."""
    if PARENT_TAG in version.tags:  # no stage makes a recalibration, so its commit is that of its record
        record = record_file(study, version.number, version.tags.get(RESULT_TAG, "")).relative_to(study.root)
        return next((commit for commit, _ in committed_contents(study.root, record.as_posix())), None)
    wanted = version.tags.get(LOCK_TAG)
    for commit, lock in committed_contents(study.root, "dvc.lock"):
        if wanted and locked_result(parse(lock, "dvc.lock")) == wanted:
            return commit
    return None


def find_commit(study: StudyFolder, version: Version) -> str:
    if commit := commit_of(study, version):
        return commit
    files = f"{FOLDER}/" if PARENT_TAG in version.tags else "dvc.lock and params.yaml"
    raise InputError(
        f"No commit here made version {version.number}. Run `git fetch`, or ask whoever ran it to commit "
        f"{files} and to push them."
    )


def ancestry(registry: Registry, version: Version) -> list[Version]:
    """The version, then each that it was recalibrated from. The last one was trained."""
    line = [version]
    while PARENT_TAG in line[-1].tags:
        if (parent := with_result(registry, line[-1].tags[PARENT_TAG])) is None or parent in line:
            raise InputError(f"Version {line[-1].number} is a recalibration of one that this registry lacks.")
        line.append(parent)
    return line


def untraceable(registry: Registry, version: Version) -> str:
    """Why `trace` would fail, if it would for want of a commit."""
    try:
        for each in ancestry(registry, version):
            find_commit(registry.study, each)
    except InputError as error:
        return str(error)
    return ""


def verify_recalibration(registry: Registry, version: Version, trained: Version) -> Verdict:
    """Whether it gives the trained model's scores, adjusted as its record says."""
    own, base, descent = (
        *map(registry.scorer, (version.number, trained.number)),
        descent_of(registry, version),
    )
    assert descent
    adjustment, rows = (
        target_of(own.rule).recalibrator().adjustment(descent.adjustment),
        trial_rows(base.manifest.novelty),
    )

    def scores(scorer: Scorer) -> FloatArray:
        unit = scorer.manifest.unit
        return unit.calibration.apply(scorer.raw(rows)) if unit else scorer.outputs(rows)

    error = np.nanmax(np.abs(adjustment.apply(scores(base)) - scores(own)))
    evidence = (
        f"its scores are those of version {trained.number}, adjusted as recorded, to within {error:.1e}"
    )
    return Verdict("recalibration", bool(error <= PARITY), evidence)


def verify(registry: Registry, version: Version, commit: str) -> list[Verdict]:
    """Fetch the commit's data and bundle through DVC, and hash them anew."""
    bundle = registry.fetch(version.number, BUNDLE)
    expected = {
        "data": version.tags.get(DATA_TAG, "unknown"),
        "results/model": files_digest(files_in(bundle), bundle),
    }
    return [_checked(registry.study, commit, path, digest) for path, digest in expected.items()]


def _checked(study: StudyFolder, commit: str, path: str, expected: str) -> Verdict:
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        copy = Path(scratch, "copy")
        if not fetch_from_dvc(study, study.root / path, copy, commit):
            return Verdict(
                path, False, "it is in neither DVC's cache nor its remote. Ask its maker to `dvc push`"
            )
        if (found := files_digest(files_in(copy), copy)) != expected:  # 0.1.0 hashed a .DS_Store too
            found = files_digest(files_in(copy, with_clutter=True), copy)
    return Verdict(path, found == expected, f"its SHA-256 is {found[:16]}, and the version's {expected[:16]}")
