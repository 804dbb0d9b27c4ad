"""Checks of a cohort's design: independent rows, enough patients, sites that do not tell the outcome."""

from collections import Counter

import numpy as np

from aliquot.cohort.cohort import Cohort, Finding
from aliquot.cohort.identifiers import (
    id_columns,
    is_unique,
    names_a_patient,
    repeats_like_patients,
    replicate_pattern,
)
from aliquot.cohort.leaks import category_auc
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.table import Table

_FEW_PATIENTS = 5
_OR_INDEPENDENT = "If every row is another patient, state `data.independent_rows: true`."


def check_independence(sheet: Table, data: Data, specimen: str | None = None) -> None:
    """Stops a study that would put one patient's replicates on both sides of a split."""
    if data.independent_rows or data.patient_pattern:
        return
    if not (data.patient or data.id) and len(shared := sheet.lines[1:][np.diff(sheet.lines) == 0]):
        raise InputError(
            f"{sheet.name}, row {shared[0]}: the glob matches several files, which may be one patient's or "
            f"many. Set `data.patient` or `data.patient_pattern`. {_OR_INDEPENDENT}"
        )
    if specimen:  # its rows are averaged into one
        sheet = sheet.take(np.unique(sheet.text(specimen), return_index=True)[1])
    if data.patient:
        columns = [data.patient] if is_unique(sheet.text(data.patient)) else []
    else:
        others = {sheet.find(column) for column in (*data.outcome_columns(), data.site) if column}
        columns = [name for name in id_columns(sheet) if sheet.find(name) not in others]
        columns = [*sorted(columns, key=names_a_patient, reverse=True), *filter(None, [data.id])]
    for column in columns:
        cells = sheet.text(column)
        if repeats_like_patients(column, cells):
            ((usual, _),) = Counter(filter(None, cells)).most_common(1)
            raise InputError(
                f"{sheet.name}, column {column!r}: values such as {usual!r} repeat, as if patients had "
                f"several rows. Set `data.patient` to the column that names the patient. {_OR_INDEPENDENT}"
            )
        if pattern := replicate_pattern(column, cells):
            raise InputError(
                f"{sheet.name}, column {column!r}: values such as {listing(sorted(cells)[:3])} look like "
                f"replicates. Set `data.patient` to {column!r} and `data.patient_pattern` to '{pattern}'. "
                f"{_OR_INDEPENDENT}"
            )


def check_size(cohort: Cohort, name: str) -> list[Finding]:
    """Folds and bootstrap draws need every stratum on both sides."""
    target, unit, findings = cohort.target, cohort.traits.patient, []
    word = "class" if target.has_classes else "outcome"
    remedy = ", or merge or omit the class with `data.classes`" * ("data.classes" in target.own_settings)
    counts = target.patients(cohort.labels, cohort.groups).per_class.astype(int)
    for label, patients in zip(target.stratum_names, counts, strict=True):
        if target.stratum_names.index(label) in target.optional_strata:
            continue
        if patients == 1 or (not patients and target.has_classes):
            raise InputError(
                f"{name}: the {word} {label!r} has {'a single' if patients else 'no usable'} {unit}, so no "
                f"model can be both trained and tested on it. Add patients{remedy}."
            )
        if 0 < patients < _FEW_PATIENTS:
            message = (
                f"The {word} {label!r} has only {patients} patients: its figures are little more than "
                "guesses."
            )
            findings.append(Finding(message, urgent=True))
    return findings


def check_sites(cohort: Cohort) -> list[Finding]:
    if cohort.sites is None:
        return []
    from scipy.special import chdtrc

    names, sites = np.unique(cohort.sites, return_inverse=True)
    if len(names) == 1:
        return [Finding("All samples come from one site, so no site can be left out.")]
    # Each patient counts once in the test, however many samples they gave.
    strata = np.unique(cohort.strata, return_inverse=True)[1]
    observed = np.zeros((len(names), strata.max() + 1))
    np.add.at(observed, (sites, strata), 1 / np.bincount(cohort.groups)[cohort.groups])
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    p_value = chdtrc((len(names) - 1) * strata.max(), ((observed - expected) ** 2 / expected).sum())
    auc = category_auc(sites, strata) if strata.any() else 0.5
    if not p_value < 0.05 or auc < 0.6:
        return []
    word = "class" if cohort.target.has_classes else "outcome"
    groups = "" if cohort.target.has_classes else f" between {listing(cohort.target.stratum_names)}"
    message = f"Site and {word} are confounded: the site alone reaches an AUC of {auc:.2f}{groups}."
    if len(lopsided := names[(observed > 0).sum(axis=1) == 1]):
        message += f" Only one {word} comes from {listing(lopsided)}."
    return [Finding(f"{message} A model may learn the site in place of the disease.", urgent=auc >= 0.75)]
