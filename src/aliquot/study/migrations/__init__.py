"""Bring a study's files up to this release.

Each step looks at the files as they are, and returns those that must change. So one path serves a study of
any earlier format, and a migration that was cut short is finished by the next.
"""

import shutil
import tempfile
from pathlib import Path

from aliquot.study import git
from aliquot.study.folder import FORMAT, StudyFolder
from aliquot.study.migrations.pipeline import updated_pipeline
from aliquot.study.migrations.settings import moved_settings
from aliquot.study.recipes import TEMPLATE
from aliquot_scorer.errors import InputError, listing


def migrate(study: StudyFolder) -> list[str]:
    """Returns what the user should be told."""
    if study.root == TEMPLATE:  # Aliquot's own checkout, whose git holds more than a study
        return []
    # Nothing is written until all is worked out, and dvc.yaml, which states the format, comes last.
    changes = _ignore_files(study.root) | moved_settings(study.root) | updated_pipeline(study.root)
    told = []
    if changes:
        try:
            backup = _write(study, changes).relative_to(study.private.parent)
        except OSError as error:
            raise InputError(f"The study cannot be migrated: {error}. Mend that and run again.") from None
        told.append(
            f"Updated {listing(changes)} for this release (study format {FORMAT}). "
            f"The former files are in {backup.as_posix()}."
        )
    return [*told, *filter(None, [git.warning_of_tracked_files(study.root)])]


def require_migrated(study: StudyFolder) -> None:
    """For `dvc repro`, which has read dvc.yaml before any stage could change it."""
    if stale := updated_pipeline(study.root) | moved_settings(study.root):
        raise InputError(
            f"This release of Aliquot must first update the study's {listing(stale)}. Run `aliquot run` "
            "once: it does so and keeps your changes. After that, `dvc repro` works as before."
        )


def _ignore_files(root: Path) -> dict[str, str]:
    changes = {}
    for name, update in ((".gitignore", git.gitignore), (".dvcignore", git.dvcignore)):
        present = (root / name).read_text("utf-8-sig", "surrogateescape") if (root / name).exists() else ""
        if (updated := update(present)) != present:
            changes[name] = updated
    return changes


def _write(study: StudyFolder, changes: dict[str, str]) -> Path:
    """Each file is replaced whole, once its former self is safe. Returns where that is."""
    (backups := study.private / "before-migration").mkdir(parents=True, exist_ok=True)
    backup = backups / str(1 + max((int(each.name) for each in backups.glob("[0-9]*")), default=0))
    backup.mkdir()
    for name, text in changes.items():
        file = study.root / name
        if file.exists():
            shutil.copyfile(file, backup / file.name)
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".aliquot-") as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(text.encode("utf-8", "surrogateescape"))
            draft.replace(file)
    return backup
