"""Who the spectra come from, where one row of a manifest holds many patients."""

import re

import numpy as np

from aliquot.cohort.cohort import Finding
from aliquot.cohort.source import Source
from aliquot_scorer.arrays import IntArray, StrArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.manifest import PATIENTS as COLUMN

BLOCKS = 10

_RUN = re.compile(r"(?:([1-9]\d{0,5})[x×])?([1-9]\d{0,5})")


def patients_of(source: Source, positions: IntArray) -> tuple[StrArray, list[Finding]]:
    """Each spectrum's patient: that of its row, unless the manifest or the settings say more."""
    data, sheet = source.study.settings.data, source.sheet
    counts = np.bincount(positions, minlength=len(sheet)).tolist()
    is_named, findings = bool(data.patient or data.patient_pattern), []
    if (column := sheet.find(COLUMN)) is not None:
        if is_named:
            raise InputError(f"{sheet.name}: both `data.patient` and {COLUMN!r} give the patients. Keep one.")
        cells = sheet.text(column)
        numbers = [_stated(cells[row], count, sheet.where(row, column)) for row, count in enumerate(counts)]
    elif is_named or max(counts) == 1:
        return source.patients[positions], []
    elif data.independent_rows:
        numbers = [np.arange(count) for count in counts]
    elif len(sheet) == len(set(source.strata)):
        # With one file per class, files cannot be the patients. Replicates are measured in succession.
        numbers = [np.arange(count) * min(BLOCKS, count) // count for count in counts]
        message = (
            f"Each class is one file and no patients are stated, so each file is cut into {BLOCKS} runs of "
            "consecutive spectra that stand in for patients. If a patient has spectra in several runs, the "
            f"scores are too high. State the patients in a manifest column {COLUMN!r}, such as 3."
        )
        findings = [Finding(message, urgent=True)]
    else:
        return source.patients[positions], []
    names = [f"{source.patients[row]} patient {n + 1}" for row, within in enumerate(numbers) for n in within]
    return np.array(names), findings


def _stated(text: str, count: int, where: str) -> IntArray:
    """From `3`, or from `15x3 6x2`: fifteen patients with three consecutive spectra, then six with two."""
    runs = [
        _RUN.fullmatch(run) for run in re.split(r"[\s,;+]+", re.sub(r"\s*([x×])\s*", r"\1", text.lower()))
    ]
    if not all(runs):
        raise InputError(
            f"{where}: {text!r} is neither a number, such as 3, "
            "nor patients x spectra in order, such as 15x3 6x2."
        )
    pairs = [(int(run[1] or 1), int(run[2])) for run in runs if run]
    if text.isdigit():
        pairs = [(-(-count // int(text)), int(text))]
    if (total := sum(patients * spectra for patients, spectra in pairs)) != count:
        raise InputError(
            f"{where}: {text!r} makes {total} spectra, and the file has {count}. "
            "If the patients differ, list patients x spectra in order, such as 15x3 6x2."
        )
    sizes = np.repeat([spectra for _, spectra in pairs], [patients for patients, _ in pairs])
    return np.repeat(np.arange(len(sizes)), sizes)
