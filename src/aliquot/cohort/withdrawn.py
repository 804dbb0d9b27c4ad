"""The patients who have withdrawn their consent. The list is in data/, so DVC holds it and sees changes."""

from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import key

WITHDRAWN = "withdrawn"
_HEAD = "# Aliquot's list of withdrawn patients, format 1: one on each line. No run or command uses them."


def withdrawn(study: StudyFolder) -> set[str]:
    """Their names, as `key` gives them."""
    return set(map(key, _names(study)))


def add_withdrawn(study: StudyFolder, patient: str) -> None:
    if key(patient) not in withdrawn(study):
        lines = [_HEAD, *_names(study), " ".join(patient.split())]
        for folder in (study.data, study.private):
            folder.mkdir(exist_ok=True)
        (draft := study.private / study.withdrawn.name).write_bytes("\n".join([*lines, ""]).encode())
        draft.replace(study.withdrawn)


def _names(study: StudyFolder) -> list[str]:
    if not study.withdrawn.is_file():
        return []
    head, *lines = study.withdrawn.read_bytes().decode("utf-8-sig", "replace").splitlines() or [""]
    if head != _HEAD:
        raise InputError(
            f"{study.withdrawn} does not begin as the list that `aliquot withdraw` writes. If it is a file "
            "of your own, rename it; if a later release wrote it, upgrade Aliquot."
        )
    return [line.strip() for line in lines if line.strip()]
