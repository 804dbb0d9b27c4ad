"""Tables of a target's figures."""

from collections.abc import Mapping, Sequence

from aliquot.evidence.figures import Figures
from aliquot.report.account import Account
from aliquot.report.blocks import TableBlock
from aliquot.targets.base import Assessed
from aliquot_scorer.units import PATIENT, SAMPLE

PER_PATIENT = "Per patient"


def side_by_side(
    account: Account, columns: Mapping[str, Figures], caption: str, name: str | None = None
) -> TableBlock:
    """One row for each figure."""
    counts = {name: {each.unit: each.samples} for name, each in columns.items() if name != PER_PATIENT}
    rows: list[list[object]] = [
        [_plural(unit), *(counts.get(name, {}).get(unit) for name in columns)]
        for unit in dict.fromkeys(each.unit for each in columns.values())
        if unit != PATIENT
    ]
    rows.append(["Patients", *(each.patients for each in columns.values())])
    for key, term in account.terms.items():
        if any(key in each.metrics for each in columns.values()):
            rows.append(
                [term.title, *(account.interval(each.metrics.get(key), key) for each in columns.values())]
            )
    rows += account.further_rows(list(columns.values()))
    return TableBlock(["Measure", *columns], rows, caption, name, marked=2)


def performance_table(account: Account, assessment: Assessed) -> TableBlock:
    """The figures of units beside those of samples, or of samples beside those of patients' means."""
    evidence = assessment.evidence
    columns = {"Per sample": assessment.of_samples.evidence.overall}
    if (unit := evidence.overall.unit) != SAMPLE:
        columns = {f"Per {unit}": evidence.overall} | columns
    elif per_patient := account.per_patient(evidence):
        columns[PER_PATIENT] = per_patient
    return side_by_side(account, columns, "Estimates with 95% intervals.", "performance")


def by_group(
    account: Account,
    heading: str,
    groups: Sequence[tuple[str, Figures]],
    caption: str,
    name: str,
    keys: Sequence[str] = (),
) -> TableBlock:
    """One row for each group, by default with the main figures."""
    first, keys = groups[0][1], keys or account.main
    header = [
        heading,
        "Patients",
        "Answers" if first.unit == PATIENT else _plural(first.unit),
        *account.counts(first),
        *(account.terms[key].title for key in keys),
    ]
    rows = [
        [
            group,
            each.patients,
            each.samples,
            *account.counts(each).values(),
            *(account.interval(each.metrics.get(key), key) for key in keys),
        ]
        for group, each in groups
    ]
    return TableBlock(header, rows, caption, name)


def _plural(unit: str) -> str:
    return f"{unit[0].upper()}{unit[1:]}s"
