"""A cohort on disk: JSON and NumPy files, the same bytes for the same cohort, and no pickles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort, Exclusion, Finding, View
from aliquot.study.kinds import traits_of
from aliquot.targets import AnyTarget
from aliquot_scorer import attachments
from aliquot_scorer.arrays import FloatArray, StrArray
from aliquot_scorer.kinds.registry import AnyPreparation

_INDEX = "cohort.json"
_ARRAYS = ("labels", "ids", "rows", "patients", "sites", "identified", "rare_cells", "units", "comparators")


class _Index(msgspec.Struct):
    """Arrays lie in numbered files, because the names of views and subgroups are users' text."""

    kind: str
    target: AnyTarget
    views: dict[str, AnyPreparation]
    subgroups: list[str]
    details: list[str]
    exclusions: tuple[Exclusion, ...]
    findings: tuple[Finding, ...]
    warnings: dict[str, dict[int, str]] = {}  # by view
    measured: dict[str, int] = {}  # each view's file, which views may share
    block_details: dict[str, tuple[str, list[str]]] = {}  # each block's kind and arrays


class _Views(msgspec.Struct):
    views: dict[str, AnyPreparation]


def save_cohort(cohort: Cohort, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (folder / _INDEX, *folder.glob("*.npy")):
        stale.unlink(missing_ok=True)
    for field in _ARRAYS:
        if (values := getattr(cohort, field)) is not None:
            np.save(folder / f"{field}.npy", values, allow_pickle=False)
    _save_all({name: view.matrix for name, view in cohort.views.items()}, folder, "view")
    _save_all(cohort.subgroups, folder, "subgroup")
    details = vars(cohort.details) if cohort.details else {}
    _save_all(details, folder, "detail")
    views = {name: view.preparation for name, view in cohort.views.items()}
    target, subgroups = cast(AnyTarget, cohort.target), list(cohort.subgroups)
    index = _Index(cohort.kind, target, views, subgroups, list(details), cohort.exclusions, cohort.findings)
    index.warnings = {name: dict(view.warnings) for name, view in cohort.views.items() if view.warnings}
    kinds = {block.name: block.kind for block in blocks_of(cohort)}
    for number, (name, own) in enumerate(cohort.block_details.items()):
        _save_all(vars(own), folder, f"block-{number}-detail")
        index.block_details[name] = kinds[name], list(vars(own))
    files: dict[int, int] = {}
    for name, view in cohort.views.items():
        if view.measured is not None:
            if id(view.measured) not in files:
                np.save(folder / f"measured-{len(files)}.npy", view.measured, allow_pickle=False)
            index.measured[name] = files.setdefault(id(view.measured), len(files))
    for preparation in views.values():
        attachments.copy_into(folder, preparation.attachments())
    (folder / _INDEX).write_bytes(msgspec.json.encode(index))


def load_cohort(folder: Path) -> Cohort:
    """The views' matrices are read-only maps of their files, which processes share."""
    index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Index)
    for preparation in index.views.values():
        attachments.offer(folder, preparation.attachments())
    arrays = {field: np.load(file) for field in _ARRAYS if (file := folder / f"{field}.npy").exists()}
    form, details = traits_of(index.kind).details, _load_all(index.details, folder, "detail")
    return Cohort(
        kind=index.kind,
        target=index.target,
        views={
            name: View(
                preparation,
                _mapped(folder / f"view-{number}.npy"),
                _mapped(folder / f"measured-{index.measured[name]}.npy") if name in index.measured else None,
                index.warnings.get(name, {}),
            )
            for number, (name, preparation) in enumerate(index.views.items())
        },
        subgroups=_load_all(index.subgroups, folder, "subgroup"),
        details=form(**details) if form and details else None,
        exclusions=index.exclusions,
        findings=index.findings,
        block_details={
            name: own(**_load_all(names, folder, f"block-{number}-detail"))
            for number, (name, (kind, names)) in enumerate(index.block_details.items())
            if (own := traits_of(kind).details)
        },
        **arrays,
    )


def load_names(folder: Path) -> tuple[StrArray, StrArray]:
    """The patients and the ids, which every release has stored alike."""
    return np.load(folder / "patients.npy"), np.load(folder / "ids.npy")


def load_views(folder: Path) -> list[tuple[tuple[str, ...], FloatArray]]:
    """Each view's columns and matrix, which every release has stored alike too."""
    views = msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Views).views.values()
    return [(each.columns().names, _mapped(folder / f"view-{at}.npy")) for at, each in enumerate(views)]


def _mapped(file: Path) -> NDArray[Any]:
    return np.asarray(np.load(file, mmap_mode="r"))


def _save_all(arrays: Mapping[str, NDArray[Any]], folder: Path, stem: str) -> None:
    for number, values in enumerate(arrays.values()):
        np.save(folder / f"{stem}-{number}.npy", np.asarray(values, order="C"), allow_pickle=False)


def _load_all(names: list[str], folder: Path, stem: str) -> dict[str, NDArray[Any]]:
    return {name: np.load(folder / f"{stem}-{number}.npy") for number, name in enumerate(names)}
