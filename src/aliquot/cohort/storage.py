"""A cohort on disk: JSON and NumPy files, the same bytes for the same cohort, and no pickles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from aliquot.cohort.cohort import Cohort, Exclusion, Finding, View
from aliquot_scorer.kinds.omics.preparation import OmicsPreparation
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.kinds.tiles import TilePreparation

_INDEX = "cohort.json"
_PER_SAMPLE = ("labels", "ids", "rows", "patients", "sites", "identified")


class _Index(msgspec.Struct):
    """Arrays lie in numbered files, because the names of views and subgroups are users' text."""

    kind: str
    classes: tuple[str, ...]
    views: dict[str, TablePreparation | OmicsPreparation | SpectraPreparation | TilePreparation]
    subgroups: list[str]
    details: list[str]
    exclusions: tuple[Exclusion, ...]
    findings: tuple[Finding, ...]


def save_cohort(cohort: Cohort, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (folder / _INDEX, *folder.glob("*.npy")):
        stale.unlink(missing_ok=True)
    for field in _PER_SAMPLE:
        if (values := getattr(cohort, field)) is not None:
            np.save(folder / f"{field}.npy", values, allow_pickle=False)
    _save_all({name: view.matrix for name, view in cohort.views.items()}, folder, "view")
    _save_all(cohort.subgroups, folder, "subgroup")
    _save_all(cohort.details, folder, "detail")
    views: dict[str, Any] = {name: view.preparation for name, view in cohort.views.items()}
    subgroups, details = list(cohort.subgroups), list(cohort.details)
    index = _Index(cohort.kind, cohort.classes, views, subgroups, details, cohort.exclusions, cohort.findings)
    (folder / _INDEX).write_bytes(msgspec.json.encode(index))


def load_cohort(folder: Path) -> Cohort:
    """The views' matrices are read-only maps of their files, which processes share."""
    index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Index)
    per_sample = {field: np.load(file) for field in _PER_SAMPLE if (file := folder / f"{field}.npy").exists()}
    return Cohort(
        kind=index.kind,
        classes=index.classes,
        views={
            name: View(preparation, np.asarray(np.load(folder / f"view-{number}.npy", mmap_mode="r")))
            for number, (name, preparation) in enumerate(index.views.items())
        },
        subgroups=_load_all(index.subgroups, folder, "subgroup"),
        details=_load_all(index.details, folder, "detail"),
        exclusions=index.exclusions,
        findings=index.findings,
        **per_sample,
    )


def _save_all(arrays: Mapping[str, NDArray[Any]], folder: Path, stem: str) -> None:
    for number, values in enumerate(arrays.values()):
        np.save(folder / f"{stem}-{number}.npy", np.asarray(values, order="C"), allow_pickle=False)


def _load_all(names: list[str], folder: Path, stem: str) -> dict[str, NDArray[Any]]:
    return {name: np.load(folder / f"{stem}-{number}.npy") for number, name in enumerate(names)}
