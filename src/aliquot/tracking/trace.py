"""From a registered version back to the commit and the data that made it."""

import subprocess
import sys
import tempfile
from pathlib import Path

from aliquot.runtime.store import files_digest, files_in
from aliquot.study.folder import StudyFolder
from aliquot.study.params import parse
from aliquot.study.repository import committed_contents
from aliquot.tracking.lineage import DATA_TAG, LOCK_TAG, locked_result
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.registry import Registry, Version
from aliquot.tracking.verdict import Verdict
from aliquot_scorer.errors import InputError


def commit_of(study: StudyFolder, version: Version) -> str | None:
    """The first commit, on any branch, whose dvc.lock records this version's data, bundle and metrics."""
    wanted = version.tags.get(LOCK_TAG)
    for commit, lock in committed_contents(study.root, "dvc.lock"):
        if wanted and locked_result(parse(lock, "dvc.lock")) == wanted:
            return commit
    return None


def find_commit(study: StudyFolder, version: Version) -> str:
    if commit := commit_of(study, version):
        return commit
    raise InputError(
        f"No commit here made version {version.number}. Run `git fetch`, or ask whoever ran it to commit "
        "dvc.lock and params.yaml and to push them."
    )


def verify(registry: Registry, version: Version, commit: str) -> list[Verdict]:
    """Fetch the commit's data and bundle through DVC, and hash them anew."""
    bundle = registry.fetch(version.number) / BUNDLE
    expected = {
        "data": version.tags.get(DATA_TAG, "unknown"),
        "results/model": files_digest(files_in(bundle), bundle),
    }
    return [_checked(registry.study, commit, path, digest) for path, digest in expected.items()]


def _checked(study: StudyFolder, commit: str, path: str, expected: str) -> Verdict:
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        copy = Path(scratch, "copy")
        get = [sys.executable, "-m", "dvc", "get", ".", path, "--rev", commit, "--out", str(copy)]
        if subprocess.run(get, cwd=study.root, capture_output=True).returncode:
            return Verdict(
                path, False, "it is in neither DVC's cache nor its remote. Ask its maker to `dvc push`"
            )
        if (found := files_digest(files_in(copy), copy)) != expected:  # 0.1.0 hashed a .DS_Store too
            found = files_digest(files_in(copy, with_clutter=True), copy)
    return Verdict(path, found == expected, f"its SHA-256 is {found[:16]}, and the version's {expected[:16]}")
