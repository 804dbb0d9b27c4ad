"""A labelled file that the study does not name, as registered versions answer it."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from aliquot.cohort.answers import LabelledAnswers
from aliquot.cohort.assembly import assemble, read_sheet
from aliquot.cohort.build import unit_of
from aliquot.cohort.cohort import Exclusion
from aliquot.cohort.members import Members, Naming
from aliquot.cohort.where import unapplied
from aliquot.study.folder import StudyFolder
from aliquot.targets import target_of
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.table import read_table
from aliquot_scorer.scorer import Scorer


class LabelledFile(NamedTuple):
    path: Path
    sheet: Path | None = None  # the labels of a matrix's samples
    blocks: Mapping[str, Path] = {}

    def answered_by(
        self, study: StudyFolder, scorer: Scorer, members: Members
    ) -> tuple[LabelledAnswers, tuple[Exclusion, ...]]:
        for file in filter(None, (self.path, self.sheet)):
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
        for finding in unapplied(table, data):
            logging.getLogger("aliquot").warning("Warning: %s", finding.message)
        cohort = assemble(
            study,
            name,
            table,
            scorer.preparation,
            target_of(scorer.rule),
            unit=unit_of(scorer),
            blocks=self._blocks(study, scorer),
        )
        answers = LabelledAnswers.of_cohort(cohort, scorer, Naming.of(study.settings.data), members)
        return answers, cohort.exclusions

    def _blocks(self, study: StudyFolder, scorer: Scorer) -> dict[str, str]:
        known = study.settings.data.blocks
        for block in self.blocks.keys() - known.keys():
            raise InputError(f"`data.blocks` has no block {block!r}. {suggestion(block, known)}")
        if not self.blocks and (needed := [block.name for block in scorer.blocks if block.name in known]):
            raise InputError(
                f"The model reads the blocks {listing(needed)}. Give these patients' files of them, each as "
                "--block NAME=PATH."
            )
        return {block: _name(file, study) for block, file in self.blocks.items()}


def _name(file: Path, study: StudyFolder) -> str:
    """Readers take a name from the study's folder, and quote it."""
    path = file.absolute()
    return str(path.relative_to(study.root) if path.is_relative_to(study.root) else path)
