"""Validate the settings, and hash what DVC cannot see, so that a change to it reruns the stages."""

from aliquot.cohort.files import listed_files
from aliquot.search.grid import check_names, own_names
from aliquot.sources import code_digest, modules_in, pages_digest, sources_digest
from aliquot.store import digest, files_in
from aliquot.study.folder import StudyFolder


def run(study: StudyFolder) -> None:
    check_names(study.settings.candidates)
    study.code_stamp.write_text(
        digest(
            code_digest(),
            pages_digest(),
            sources_digest(modules_in(study.root, own_names(study.settings.candidates))),
        )
        + "\n"
    )
    study.outside_stamp.write_text(digest(_outside_files(study)) + "\n")


def _outside_files(study: StudyFolder) -> list[tuple[int, int]]:
    """Size and time of each input outside data/. Slides are far too large to hash on every run."""
    paths = [study.root / path for path in study.settings.input_files().values()]
    paths += [file for path in study.settings.manifests() for file in listed_files(study.root / path)]
    outside = [path for path in paths if path.exists() and not path.resolve().is_relative_to(study.data)]
    files = [file for path in outside for file in (files_in(path) if path.is_dir() else [path])]
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
