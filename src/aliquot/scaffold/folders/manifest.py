"""Put a folder's samples under a new study's `data/`, with the manifest that lists them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aliquot.cohort.files import FILE_COLUMNS
from aliquot.cohort.kind import kind_named
from aliquot.scaffold.folders.listing import Listing, list_folder
from aliquot.scaffold.inputs import copy_listed, external_home, write_manifest
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds import KINDS

MANIFEST = "manifest.csv"


def adopt_folders(
    data: Data, draft: Path, is_kind_chosen: bool, levels: str | None, is_demo: bool
) -> tuple[dict[tuple[str, ...], Any], list[str]]:
    """The keys of `data` that change, with paths into the draft, and what to tell the user."""
    changes: dict[tuple[str, ...], Any] = {}
    notes, kinds = [], [data.kind] if is_kind_chosen else KINDS
    if not is_demo and Path(data.path).is_dir():
        found = list_folder(Path(data.path), data, kinds, levels)
        changes = {("data", name): value for name, value in found.settings.items()}
        changes["data", "path"] = str(_adopt(Path(data.path), found, draft / "data"))
        notes = [*found.notes, f"Wrote data/{MANIFEST}. Check its classes and patients."]
        kinds = [str(found.settings["kind"])]
    elif levels:
        raise InputError("--layout has no effect: --data names no folder. Leave it out.")
    sheets = dict(data.external_samples)
    for name, path in data.external.items():
        if not (folder := Path(path)).is_dir():
            continue
        if ("data", "path") not in changes:
            raise InputError(
                f"{path} is a folder, and --data is none. Give the external cohort a manifest too."
            )
        own = {
            "samples": data.external_samples.get(name),
            "patient": changes.get(("data", "patient"), data.patient),
        }
        found = list_folder(folder, data.model_copy(update=own), kinds, levels)
        changes["data", "external", name] = str(_adopt(folder, found, external_home(draft, name)))
        notes += found.notes
        if name in sheets:
            del sheets[name]  # its columns are in the manifest
            changes["data", "external_samples"] = sheets
    return changes, notes


def _adopt(folder: Path, found: Listing, home: Path) -> Path:
    columns: Mapping[str, list[str]] = found.columns
    cells = {cell for column in FILE_COLUMNS for cell in columns.get(column, ()) if cell}
    places = copy_listed(
        [folder / cell for cell in cells], folder, home, kind_named(str(found.settings["kind"]))
    )
    written = [
        [cell and places[folder / cell].as_posix() for cell in column] if name in FILE_COLUMNS else column
        for name, column in columns.items()
    ]
    return write_manifest(home / MANIFEST, [list(columns), *zip(*written, strict=True)], found.decimal)
