"""Each version's training patients. DVC holds the names; git holds only DVC's pointer, and MLflow nothing."""

import tempfile
from pathlib import Path

import msgspec

from aliquot.cohort.members import FORMAT, Members
from aliquot.study.folder import StudyFolder
from aliquot.study.repository import ignores_folder
from aliquot.study.under_dvc import fetch_from_dvc, put_under_dvc
from aliquot.tracking.lineage import SAMPLES_TAG, samples_hash
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.numbers import FOLDER, mark
from aliquot.tracking.registry import PARENT_TAG, RESULT_TAG, Registry, Version
from aliquot.tracking.trace import commit_of
from aliquot_scorer.bundle import StatedFormat, read_bundle
from aliquot_scorer.errors import InputError


def members_of(registry: Registry, version: Version) -> Members | None:
    """Who the version was trained or recalibrated on. None if nothing here or at DVC's remote tells."""
    study = registry.study
    if (members := _recorded(study, version)) or PARENT_TAG in version.tags:
        return members
    if members := _from_cohort(registry, version) or _of_twin(registry, version):
        _write(members_file(study, version.tags.get(RESULT_TAG, "")), members)  # its cohort may soon be gone
    return members


def require_members(registry: Registry, version: Version) -> Members:
    if members := members_of(registry, version):
        return members
    raise InputError(
        f"Nothing here says which patients version {version.number} has learnt from, so none can be taken "
        f"for new to it. Whoever made it must commit {FOLDER}/ and dvc.lock, and `git push` and `dvc push`; "
        "then `git pull` here."
    )


def members_file(study: StudyFolder, result: str) -> Path:
    return study.root / FOLDER / "patients" / f"{mark(result)}.json"


def record_members(study: StudyFolder, result: str, members: Members) -> None:
    """Renamed patients give the same model, so one result may gather several names."""
    file = members_file(study, result)
    known = _read(file) if file.is_file() else None
    if known:
        earlier = set(known.trained)
        trained = [*known.trained, *(each for each in members.trained if each not in earlier)]
        members = msgspec.structs.replace(members, trained=trained)
    if members != known or not file.with_name(f"{file.name}.dvc").is_file():
        _write(file, members)
        if not ignores_folder(study.root, file.parent):  # else git takes no pointer, and the names stay here
            put_under_dvc(study, file)


def present_members(study: StudyFolder) -> Members:
    """Of the model under results/."""
    return Members.of_stored(study.cohort, read_bundle(study.bundle).manifest.inputs, study.settings.data)


def _recorded(study: StudyFolder, version: Version) -> Members | None:
    file = members_file(study, version.tags.get(RESULT_TAG, ""))
    if file.is_file():
        return _read(file)
    if not file.with_name(f"{file.name}.dvc").is_file():
        return None
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        return _read(copy) if fetch_from_dvc(study, file, copy := Path(scratch, "copy")) else None


def _from_cohort(registry: Registry, version: Version) -> Members | None:
    """Aliquot 0.1.0 kept no record, but a version's cohort is in its commit, or is still the study's."""
    study = registry.study
    with tempfile.TemporaryDirectory(dir=study.private) as scratch:
        cohort, commit = Path(scratch, "cohort"), commit_of(study, version)
        if not (commit and fetch_from_dvc(study, study.cohort, cohort, commit)):
            if not study.cohort.is_dir() or version.tags.get(SAMPLES_TAG) != samples_hash(study):
                return None
            cohort = study.cohort
        inputs = read_bundle(registry.fetch(version.number, BUNDLE)).manifest.inputs
        return Members.of_stored(cohort, inputs, study.settings.data)


def _of_twin(registry: Registry, version: Version) -> Members | None:
    """Another version may have been trained on the same samples."""
    samples = version.tags.get(SAMPLES_TAG)
    twins = [
        each
        for each in registry.versions()
        if samples and each.tags.get(SAMPLES_TAG) == samples and PARENT_TAG not in each.tags
    ]
    return next(filter(None, (_recorded(registry.study, each) for each in twins)), None)


def _read(file: Path) -> Members:
    try:
        if msgspec.json.decode(text := file.read_bytes(), type=StatedFormat).format > FORMAT:
            raise InputError(f"{file} was written by a later release. Upgrade Aliquot.")
        return msgspec.json.decode(text, type=Members)
    except msgspec.DecodeError as error:
        raise InputError(f"{file} is damaged ({error}). Delete it, and run `dvc checkout`.") from None


def _write(file: Path, members: Members) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    # A study whose .gitignore is still that of 0.1.0 would commit the names.
    (file.parent / ".gitignore").write_bytes(b"*\n!*.dvc\n!.gitignore\n")
    (draft := file.with_suffix(".draft")).write_bytes(msgspec.json.encode(members) + b"\n")
    draft.replace(file)
