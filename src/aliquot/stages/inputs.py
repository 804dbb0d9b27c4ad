"""Notice an input that is saved in mid-run.

DVC hashes a stage's inputs after the stage has ended, so it would credit the result to what was saved. The
first stage notes the state of all inputs, and every stage compares with that note as it begins and ends.
"""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import msgspec

from aliquot.cohort.files import listed_files
from aliquot.runtime.sources import all_source_files, modules_in
from aliquot.runtime.store import digest, files_in
from aliquot.search.grid import own_names
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError

_SETTINGS, _DATA, _CODE = "params.yaml", "The data", "The study's code"


class Inputs(msgspec.Struct):
    outside: list[str]  # input files that are not under data/
    code: list[str]
    states: dict[str, str] = {}
    # The last stage's outputs. Something may have been saved between its last look and DVC's.
    unconfirmed: tuple[str, ...] = ()

    @classmethod
    def at_start(cls, study: StudyFolder, is_first: bool) -> Self:
        try:
            noted = msgspec.json.decode(_note(study).read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):
            noted = None
        continues_run = not is_first and "DVC_STAGE" in os.environ  # a stage started by hand stands alone
        if noted and (continues_run or (is_first and noted.unconfirmed)):
            changed = noted._changed(study)
            for output in noted.unconfirmed if changed else ():
                _remove(study.root / output)  # which makes DVC run that stage again
            noted.save(study, unconfirmed=())
            if continues_run:
                _refuse(changed)
                return noted
        inputs = cls(_names(outside_files(study), study), _names(own_modules(study), study))
        inputs.states = inputs._states(study)
        return inputs

    def confirm(self, study: StudyFolder) -> None:
        _refuse(self._changed(StudyFolder(study.root)))  # a new folder reads the settings anew

    def confirm_code(self, study: StudyFolder) -> None:
        """Cheap enough to ask before each fit is stored."""
        _refuse([_CODE] * (_state(study.root / name for name in self.code) != self.states[_CODE]))

    def save(self, study: StudyFolder, unconfirmed: tuple[str, ...]) -> None:
        self.unconfirmed = unconfirmed
        (draft := _note(study).with_suffix(".draft")).parent.mkdir(exist_ok=True)
        draft.write_bytes(msgspec.json.encode(self))
        draft.replace(_note(study))

    def _changed(self, study: StudyFolder) -> list[str]:
        return [what for what, state in self._states(study).items() if state != self.states.get(what)]

    def _states(self, study: StudyFolder) -> dict[str, str]:
        return {
            # No result depends on the two sections that are left out.
            _SETTINGS: digest(study.settings.model_dump_json(exclude={"compute", "gates"})),
            _DATA: _state([*files_in(study.data), *(study.root / name for name in self.outside)]),
            _CODE: _state(study.root / name for name in self.code),
            "Aliquot itself": _state(all_source_files()),
        }


def outside_files(study: StudyFolder) -> list[Path]:
    """The input files that DVC does not see."""
    paths = [study.root / path for path in study.settings.input_files().values()]
    paths += [file for path in study.settings.manifests() for file in listed_files(study.root / path)]
    outside = [path for path in paths if path.exists() and not path.resolve().is_relative_to(study.data)]
    return [file for path in outside for file in (files_in(path) if path.is_dir() else [path])]


def own_modules(study: StudyFolder) -> list[Path]:
    """The study's scripts that its candidates import."""
    return modules_in(study.root, own_names(study.settings.candidates))


def _note(study: StudyFolder) -> Path:
    return study.root / ".aliquot" / "inputs.json"  # not in `private`, which experiments share


def _names(files: Iterable[Path], study: StudyFolder) -> list[str]:
    return [str(file.relative_to(study.root) if file.is_relative_to(study.root) else file) for file in files]


def _state(files: Iterable[Path]) -> str:
    statuses = ((file.name, file.stat()) for file in files if file.exists())
    return digest([(name, status.st_size, status.st_mtime_ns) for name, status in statuses])


def _remove(output: Path) -> None:
    if output.is_dir():
        shutil.rmtree(output)
    output.unlink(missing_ok=True)


def _refuse(changed: Sequence[str]) -> None:
    if changed:
        raise InputError(
            f"{changed[0]} changed after this run began, so its result would be credited to the wrong "
            "inputs. Run `aliquot run` again; finished work is kept."
        )
