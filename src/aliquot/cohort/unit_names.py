"""How a study's own files tell its units apart, which is all that the scorer may take for a unit."""

from collections import defaultdict
from pathlib import Path

from aliquot.cohort.assembly import read_sheet
from aliquot.cohort.cohort import Cohort
from aliquot.study.folder import StudyFolder
from aliquot_scorer.io import manifest
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.units import PATIENT, UnitNames


def unit_names(study: StudyFolder, cohort: Cohort) -> tuple[UnitNames, UnitNames]:
    """Those of the units, and those of the patients."""
    data, unit = study.settings.data, study.settings.decision.unit
    named_in = data.patient or ((data.id or manifest.FILE) if data.patient_pattern else None)
    column, pattern = (named_in, data.patient_pattern) if unit == PATIENT else (unit, None)
    files = _own_folders(study, cohort)
    names = {file.name for each in files for file in each}
    is_alike = len(names) == 1 and cohort.groups.max() + 1 >= FEWEST_PATIENTS
    units = UnitNames(column, pattern, bool(files), names.pop() if is_alike else None)
    return units, UnitNames(named_in, data.patient_pattern)


def _own_folders(study: StudyFolder, cohort: Cohort) -> list[set[Path]]:
    """Each unit's files, if they lie in one folder that holds no other unit's."""
    data = study.settings.data
    if data.path not in study.settings.manifests():
        return []
    sheet = read_sheet(study, data.path)
    if not next(iter(cohort.views.values())).preparation.is_manifest(sheet):
        return []
    cells, files = dict(zip(sheet.rows.tolist(), sheet.text(manifest.FILE), strict=True)), defaultdict(set)
    for row, unit in set(zip(cohort.rows.tolist(), cohort.unit_numbers.tolist(), strict=True)):
        path = manifest.resolve((study.root / data.path).parent, cells[row])
        files[unit] |= {member for member, _ in manifest.members(path, cells[row])}
    folders = [{file.parent for file in each} for each in files.values()]
    is_own = all(len(each) == 1 for each in folders) and len(set().union(*folders)) == len(folders)
    return list(files.values()) if is_own else []
