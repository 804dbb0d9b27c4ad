"""Files that DVC holds for a study, beside the stages' outputs."""

import logging
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError


def put_under_dvc(study: StudyFolder, path: Path) -> None:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with _quietly(), chdir(study.root), Repo(str(study.root)) as dvc:
            dvc.add(path.relative_to(study.root).as_posix())
    except DvcException as error:
        raise InputError(f"DVC could not take {path.relative_to(study.root)}: {error}") from None


def fetch_from_dvc(study: StudyFolder, path: Path, copy: Path, commit: str | None = None) -> bool:
    """From DVC's cache or its remote, as a commit or the present pointers have it. False if neither does."""
    from dvc.api import DVCFileSystem

    try:
        with _quietly():
            files = DVCFileSystem(str(study.root), rev=commit, subrepos=True, skip_instance_cache=True)
            top = files.repo.scm if commit else files.repo  # a commit's files begin at the top of git's tree
            inside = path.relative_to(top.root_dir).as_posix()
            files.get(f"/{inside}", str(copy), recursive=True)
    except Exception:  # DVC passes on the errors of its index and of each remote's library
        return False
    return copy.exists()


@contextmanager
def _quietly() -> Iterator[None]:
    """DVC's advice on git would go to standard output, among a command's JSON."""
    log = logging.getLogger("dvc")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)
