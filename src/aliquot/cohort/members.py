"""Who a model has learnt from, so that they are never taken for new patients."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import msgspec
import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.copies import is_telling
from aliquot.cohort.storage import load_names, load_views
from aliquot.study.data import Data
from aliquot_scorer.arrays import BoolArray, FloatArray, StrArray
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.records import input_hashes

if TYPE_CHECKING:
    from aliquot_scorer.ledger.cases import Case

FORMAT = 1
_PLACE = re.compile(r"(?:.*, )?row \d+(?:#\d+)?")
_FEWEST_ALIKE = 10  # samples that show a file to be a copy, although none of them would alone


class Identity(msgspec.Struct, frozen=True, order=True, array_like=True):
    """What a sample is known by. A name that it lacks is empty: `row 3` is none."""

    patient: str
    id: str
    inputs: tuple[str, ...]  # as the ledger hashes them, in each way that they were prepared


class Naming(NamedTuple):
    """How a study names its samples."""

    has_ids: bool
    has_patients: bool  # else the id, if any, stands for the patient
    pattern: str | None

    @classmethod
    def of(cls, data: Data) -> Self:
        return cls(bool(data.id), bool(data.patient or data.patient_pattern), data.patient_pattern)

    def of_sample(self, patient: str, name: str, inputs: tuple[str, ...]) -> Identity:
        """A patient may be named by a folder, but a file's name alone says nothing of whose it is."""
        is_named = (
            self.has_ids or self.has_patients or not name.startswith(patient) or "/" in name[len(patient) :]
        )
        return Identity(
            patient * (is_named and not _PLACE.fullmatch(patient)),
            name * (self.has_ids and not _PLACE.fullmatch(name)),
            inputs,
        )

    def of_cohort(self, cohort: Cohort) -> list[Identity]:
        """Of a cohort with one view."""
        (view,) = cohort.views.values()
        names = zip(cohort.patients.tolist(), cohort.ids.tolist(), input_hashes(view.matrix), strict=True)
        return [self.of_sample(patient, name, (inputs,)) for patient, name, inputs in names]

    def of_case(self, case: "Case") -> Identity:
        answer = case.answer
        name = answer.listed_as or answer.id or ""
        # A unit's id, and any id where the study has no column for them, may be the patient's.
        stands_for_patient = self.pattern or answer.samples or not (self.has_ids and self.has_patients)
        patient = case.patient or (name if stands_for_patient else "")
        return Identity(self.patient_in(patient), answer.id or "", (answer.input_hash,))

    def patient_in(self, cell: str) -> str:
        found = re.search(self.pattern, cell) if self.pattern else None
        return found[1] if found and found[1] else cell


class Members(msgspec.Struct, frozen=True, dict=True, kw_only=True):
    """The samples that a version was trained or recalibrated on. This is patient data."""

    format: int = FORMAT
    naming: Naming
    trained: list[Identity]
    recalibrated: list[Identity] = []
    common_inputs: list[str] = []  # hashes that another patient's sample may have by chance

    @classmethod
    def of_stored(cls, folder: Path, inputs: Sequence[str], data: Data) -> Self:
        """From a stored cohort of any release. `inputs` are the columns that the bundle asks for."""
        naming, (patients, ids) = Naming.of(data), load_names(folder)
        matrices = [
            matrix[:, np.isin(names, inputs)] for names, matrix in load_views(folder) if {*inputs} <= {*names}
        ]
        hashes = list(map(input_hashes, matrices))
        samples = zip(patients.tolist(), ids.tolist(), *hashes, strict=True)
        return cls(
            naming=naming,
            trained=[naming.of_sample(patient, name, tuple(own)) for patient, name, *own in samples],
            common_inputs=sorted({each for matrix in matrices for each in _common(matrix, patients)}),
        )

    def also_recalibrated_on(self, samples: Iterable[Identity]) -> Self:
        """Their inputs are as telling as those of training: seldom, if many of those are not."""
        added, common = list(samples), set(self.common_inputs)
        if common:
            common.update(each for sample in added for each in sample.inputs)
        return msgspec.structs.replace(
            self, recalibrated=[*self.recalibrated, *added], common_inputs=sorted(common)
        )

    def include(self, samples: Sequence[Identity]) -> BoolArray:
        """Which samples are of a member: by patient, by id, or as a copy. One copy gives its patient away."""
        patients, ids, hashes = self._known
        is_alike = [not hashes.isdisjoint(each.inputs) for each in samples]
        is_copied_file = len(samples) >= _FEWEST_ALIKE and all(is_alike) and self._is_varied
        common = set() if is_copied_file else set(self.common_inputs)
        keys = [key(each.patient) for each in samples]
        found = [
            patient in patients or key(each.id) in ids or (alike and common.isdisjoint(each.inputs))
            for each, patient, alike in zip(samples, keys, is_alike, strict=True)
        ]
        given_away = {
            patient for patient, is_member in zip(keys, found, strict=True) if is_member and patient
        }
        return np.array(
            [hit or patient in given_away for patient, hit in zip(keys, found, strict=True)], bool
        )

    def among(self, cases: Sequence["Case"]) -> BoolArray:
        """The same for the ledger's cases."""
        return self.include([self.naming.of_case(case) for case in cases])

    @cached_property
    def _known(self) -> tuple[set[str], set[str], set[str]]:
        samples = [*self.trained, *self.recalibrated]
        return (
            {key(each.patient) for each in samples} - {""},
            {key(each.id) for each in samples} - {""},
            {inputs for each in samples for inputs in each.inputs} - {""},
        )

    @property
    def _is_varied(self) -> bool:
        return len({each.inputs for each in self.trained}) >= 0.8 * len(self.trained)


def _common(matrix: FloatArray, patients: StrArray) -> list[str]:
    return input_hashes(matrix[is_common]) if (is_common := ~is_telling(matrix, patients)).any() else []
