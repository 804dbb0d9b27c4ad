"""A labelled file that the study does not name, as registered versions answer it."""

from pathlib import Path
from typing import NamedTuple

from aliquot.cohort.answers import LabelledAnswers
from aliquot.cohort.assembly import assemble, read_sheet
from aliquot.cohort.build import unit_of
from aliquot.cohort.cohort import Exclusion
from aliquot.cohort.members import Members, Naming
from aliquot.study.folder import StudyFolder
from aliquot.targets import target_of
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import read_table
from aliquot_scorer.scorer import Scorer


class LabelledFile(NamedTuple):
    path: Path
    sheet: Path | None = None  # the labels of a matrix's samples

    def answered_by(
        self, study: StudyFolder, scorer: Scorer, members: Members
    ) -> tuple[LabelledAnswers, tuple[Exclusion, ...]]:
        for file in filter(None, self):
            if not file.is_file():
                raise InputError(f"{file} is not a file. Give a table or a manifest with the labels.")
        name, sheet = _name(self.path, study), _name(self.sheet, study) if self.sheet else None
        data = study.settings.data
        table = (
            read_table(study.root / sheet, sheet, data.naming_columns()) if sheet else read_sheet(study, name)
        )
        if table.find(data.label) is None:
            advice = " If it is a matrix, give its sample sheet with --samples." * bool(
                data.samples and not sheet
            )
            raise InputError(f"{table.name} has no column {data.label!r} with the true labels.{advice}")
        cohort = assemble(
            study, name, table, scorer.preparation, target_of(scorer.rule), unit=unit_of(scorer)
        )
        answers = LabelledAnswers.of_cohort(cohort, scorer, Naming.of(study.settings.data), members)
        return answers, cohort.exclusions


def _name(file: Path, study: StudyFolder) -> str:
    """Readers take a name from the study's folder, and quote it."""
    path = file.absolute()
    return str(path.relative_to(study.root) if path.is_relative_to(study.root) else path)
