"""`aliquot init`: a study appears whole or not at all, and nothing is overwritten."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from aliquot.cohort.effects import check_target_effects
from aliquot.cohort.kind import kind_named
from aliquot.cohort.propose import labelled_sheet, propose
from aliquot.scaffold.blocks import propose_blocks
from aliquot.scaffold.folders.manifest import adopt_folders
from aliquot.scaffold.inputs import copy_input, external_home
from aliquot.scaffold.outcome import settle_outcome, suit_to_target
from aliquot.scaffold.unit import answers_for_patients
from aliquot.search.grid import check_names
from aliquot.study import params, repository
from aliquot.study.data import Data
from aliquot.study.effects import check_effects
from aliquot.study.folder import StudyFolder
from aliquot.study.git import GITATTRIBUTES, dvcignore, gitignore
from aliquot.study.migrations.settings import moved_settings
from aliquot.study.path_length import require_room
from aliquot.study.recipes import TEMPLATE, preset
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds import KINDS
from aliquot_scorer.units import PATIENT

_ENTRIES = (
    "params.yaml",
    "dvc.yaml",
    "dvc.lock",
    "encoder.lock",
    "data",
    "data.dvc",
    "results",
    ".git",
    ".gitattributes",
    ".gitignore",
    ".dvc",
    ".dvcignore",
)
# Without `autostage`, DVC's advice on git would follow the result of a plain `dvc repro`.
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n    autostage = true\n"
_USUAL_TARGET = Data.model_fields["target"].default

Keys = tuple[str, ...]


def data_settings(**options: Any) -> dict[Keys, Any]:
    """Those options that are set, as keys of the `data` section."""
    given: dict[Keys, Any] = {}
    for key, value in options.items():
        if key == "blocks":
            for name, each in value.items():
                own = each if isinstance(each, Mapping) else {"path": each}
                given |= {("data", key, name, field): _plain(part) for field, part in own.items()}
        elif isinstance(value, Mapping):
            given |= {("data", key, name): _plain(each) for name, each in value.items()}
        elif value is not None and value != ():
            is_list = key in Data.model_fields and Data.model_fields[key].default == []
            given["data", key] = _plain([value] if is_list and not isinstance(value, list | tuple) else value)
    return given


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [str(each) for each in value]
    return str(value) if isinstance(value, os.PathLike) else value


def create_study(folder: Path, recipe: str, paper: bool, given: Mapping[Keys, Any]) -> list[str]:
    """Make the study from the `given` settings. Returns lines on what was read and chosen, and why."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a new folder for the study.")
    if taken := [name for name in _ENTRIES if (folder / name).exists()]:
        raise InputError(
            f"{folder} already holds {listing(taken)}, which init never overwrites. Name a new folder."
        )
    tree = preset(recipe, paper)
    tree["study"]["name"] = re.sub(r"[^\w.-]+", "-", folder.resolve().name).strip(".-")[:100] or "study"
    # On the study's own file system, so that the finished draft moves without a copy.
    nearest = next(place for place in (folder.resolve(), *folder.resolve().parents) if place.is_dir())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} may not be written to. Name another place for the study.")
    require_room(folder.resolve())
    with tempfile.TemporaryDirectory(prefix=".aliquot-", dir=nearest) as scratch:
        draft = Path(scratch)
        choices = _fill(tree, draft, recipe, paper, given)
        params.write(tree, draft / "params.yaml")
        for name, text in moved_settings(draft).items():
            (draft / name).write_bytes(text.encode())
        shutil.copyfile(TEMPLATE / "dvc.yaml", draft / "dvc.yaml")
        _version(draft)
        folder.mkdir(parents=True, exist_ok=True)
        for entry in draft.iterdir():
            entry.rename(folder / entry.name)
    return choices


def _fill(tree: CommentedMap, draft: Path, recipe: str, paper: bool, given: Mapping[Keys, Any]) -> list[str]:
    """Complete the settings and put the data in place."""
    demo: dict[Keys, Any] = {}
    (draft / "data").mkdir()
    given = dict(given)
    levels = given.pop(("data", "layout"), None)  # `init` alone reads it, so it is no setting
    if is_demo := ("data", "path") not in given:
        if named := [key for key in ("label", "time") if ("data", key) in given]:
            raise InputError(
                f"--{named[0]} needs --data. Without both, the study gets the recipe's demo cohort."
            )
        demo = _write_demo(draft / "data", recipe, paper, given.get(("data", "target"), _USUAL_TARGET))
    elif Path(given["data", "path"]).is_dir():
        given.setdefault(("data", "label"), "")
    elif ("data", "label") not in given and Path(given["data", "path"]).exists():
        raise InputError("Name the column to predict with --label.")
    for keys, value in ({("data", "label"): ""} | demo | given).items():
        params.assign(tree, keys, value)
    suit_to_target(tree, demo | given, paper)
    check_target_effects(params.validate(tree))
    check_names(params.validate(tree).candidates)
    is_kind_chosen = recipe != "auto" or ("data", "kind") in given
    adopted, notes = adopt_folders(params.validate(tree).data, draft, is_kind_chosen, levels, is_demo)
    for name, block in (tree["data"].get("blocks") or {}).items():
        tree["data"]["blocks"][name] = {"path": block} if isinstance(block, str) else block
    for keys, value in adopted.items():
        params.assign(tree, keys, value)
    given |= adopted
    outcome, choices = ([], []) if is_demo else _propose(tree, recipe, given)
    # A paper's protocol keeps the paper's unit.
    is_open = not (is_demo or paper or {("decision",), ("decision", "unit")} & given.keys())
    if is_open and answers_for_patients(params.validate(tree)):
        params.assign(tree, ("decision", "unit"), PATIENT)
        choices.append(
            f"decision.unit: {PATIENT} (each patient has one label, and most have several samples)"
        )
    check_effects(settings := params.validate(tree))
    if settings.data.added or settings.data.added_samples:
        raise InputError(
            "`data.added` is for a study that exists: copy the file to its data/, and name it there."
        )
    for kind in KINDS:
        for keys, name in kind_named(kind).adopt_own_files(StudyFolder(draft), settings).items():
            params.assign(tree, keys, name)
    for keys, path in settings.input_files().items():
        if keys in adopted:
            params.assign(tree, keys, Path(path).relative_to(draft).as_posix())
        elif any(keys[:end] in given for end in range(1, len(keys) + 1)):
            kind, home = (
                settings.data.kind,
                draft / "data" if len(keys) == 2 else external_home(draft, keys[-1]),
            )
            if keys[1] == "blocks":
                kind, top = (
                    settings.data.blocks[keys[2]].kind,
                    home if "external" in keys[3:] else draft / "data",
                )
                home = top / "blocks" / keys[2]
            copy = copy_input(Path(path), home, path in settings.manifests(), kind_named(kind))
            params.assign(tree, keys, copy.relative_to(draft).as_posix())
    return [*notes, *outcome, *(f"Chose {choice}" for choice in choices)]


def _write_demo(folder: Path, recipe: str, paper: bool, target: str) -> dict[Keys, Any]:
    name = f"aliquot.scaffold.demos.{recipe.replace('-', '_')}{f'_{target}' * (target != _USUAL_TARGET)}"
    if not find_spec(name):
        raise InputError(f"The recipe {recipe} has no demo cohort for the target {target}. Give --data.")
    demo = import_module(name)
    settings = demo.write(folder)
    if paper and hasattr(demo, "write_for_paper"):
        settings |= demo.write_for_paper(folder)
    return {tuple(key.split(".")): value for key, value in settings.items()}


def _propose(tree: CommentedMap, recipe: str, given: Mapping[Keys, Any]) -> tuple[list[str], list[str]]:
    """Lines on the outcome, and on what else was chosen."""
    settings = params.validate(tree)
    data = settings.data
    chosen = {keys[1]: value for keys, value in given.items() if len(keys) == 2 and keys[0] == "data"}
    if recipe != "auto":
        chosen["kind"] = data.kind
    labelled = labelled_sheet(settings, chosen)
    proposals = propose(settings, chosen, labelled)
    for key, proposal in proposals.items():
        tree["data"][key] = proposal.value
    for keys, proposal in propose_blocks(params.validate(tree)):
        params.assign(tree, ("data", *keys), proposal.value)
        proposals[".".join(keys)] = proposal
    outcome = settle_outcome(tree, labelled.sheet, "target" in chosen)
    return outcome, [
        f"data.{key}: {proposal.value} ({proposal.reason})" for key, proposal in proposals.items()
    ]


def _version(draft: Path) -> None:
    """Put the data under DVC and the rest under git, with the first commit that `dvc exp run` needs."""
    from dvc.repo import Repo

    repository.start(draft)
    (draft / ".gitattributes").write_bytes(GITATTRIBUTES.encode())
    (draft / ".gitignore").write_bytes(gitignore().encode())
    (draft / ".dvcignore").write_bytes(dvcignore().encode())
    logging.getLogger("dvc").setLevel(logging.WARNING)  # its advice is about the draft
    with Repo.init(str(draft)) as dvc:
        (draft / ".dvc" / "config").write_bytes(_DVC_CONFIG.encode())
        dvc.add(str(draft / "data"))
    repository.commit_all(draft, "Start the study")
