"""How a study's own files tell its units apart, which is all that the scorer may take for a unit."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from aliquot.cohort.added import training_sheet
from aliquot.cohort.cohort import Cohort
from aliquot.study.folder import StudyFolder
from aliquot_scorer.io import manifest
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.units import PATIENT, UnitNames


def unit_names(study: StudyFolder, cohort: Cohort) -> tuple[UnitNames, UnitNames]:
    """Those of the units, and those of the patients."""
    data, unit = study.settings.data, study.settings.decision.unit
    named_in = data.patient or ((data.id or manifest.FILE) if data.patient_pattern else None)
    column, pattern = (named_in, data.patient_pattern) if unit == PATIENT else (unit, None)
    files, axes = _own_folders(study, cohort)
    file_name = _one_name(files) if cohort.groups.max() + 1 >= FEWEST_PATIENTS else None
    units = UnitNames(column, pattern, bool(files), file_name, _one_name(axes) if file_name else None)
    return units, UnitNames(named_in, data.patient_pattern)


def _one_name(files: set[Path]) -> str | None:
    names = {file.name for file in files}
    return names.pop() if len(names) == 1 else None


def _own_folders(study: StudyFolder, cohort: Cohort) -> tuple[set[Path], set[Path]]:
    """The samples' files and any axes beside them, if each unit has one folder that holds no other's."""
    path, nothing = study.settings.data.path, (set[Path](), set[Path]())
    if path not in study.settings.manifests():
        return nothing
    (sheet, appended), folder = training_sheet(study), (study.root / path).parent
    if appended or not next(iter(cohort.views.values())).preparation.is_manifest(sheet):
        return nothing
    cells = sheet.text(manifest.FILE)
    axis_cells = [""] * len(sheet) if sheet.find("axis") is None else sheet.text("axis")
    files, axes = defaultdict[int, set[Path]](set), set[Path]()
    for row, unit in set(zip(np.searchsorted(sheet.rows, cohort.rows), cohort.unit_numbers, strict=True)):
        axis = None if is_gap(axis_cells[row]) else manifest.resolve(folder, axis_cells[row])
        own = [file for file, _ in manifest.members(manifest.resolve(folder, cells[row]), cells[row], axis)]
        files[unit].update(own)
        if axis and axis.parent == own[0].parent:
            axes.add(axis)
    folders = [{file.parent for file in each} for each in files.values()]
    if all(len(each) == 1 for each in folders) and len(set().union(*folders)) == len(folders):
        return set().union(*files.values()), axes
    return nothing
