"""Estimates in words and tables."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from aliquot.evidence.intervals import Estimate
from aliquot.report.blocks import TableBlock
from aliquot.report.crowds import crowded_groups
from aliquot.report.wording import ABSENT, decimal, percent
from aliquot.targets.classes.assessment import Evidence, Performance
from aliquot_scorer.units import PATIENT, SAMPLE

NAMES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
    "mcc": "MCC",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}

PER_PATIENT = "Per patient"
SMALL_GROUPS = "Left out are groups that would describe under five patients of a class, even by subtraction."

_NOTABLE_LOSS, _LARGE_LOSS = 0.05, 0.15
_STEEPEST = 10  # where a calibration slope is cut off: separated classes have no finite one
_SHARES = {"sensitivity", "specificity", "ppv", "npv", "accuracy", "balanced_accuracy"}


def parts(estimate: Estimate, metric: str = "auc") -> tuple[str, str, str]:
    """The value and both ends. A third digit is for narrow intervals, and for an AUC just under 1."""
    is_fine = estimate.high - estimate.low < 0.02 or (metric == "auc" and 0.995 <= estimate.value < 1)
    value, low, high = (
        percent(number) if metric in _SHARES else decimal(number, 3 if is_fine else 2)
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return value, low, high


def point(estimate: Estimate, metric: str = "auc") -> str:
    return parts(estimate, metric)[0]


def interval(estimate: Estimate | None, metric: str = "auc") -> str:
    if estimate is None or (metric == "calibration_slope" and abs(estimate.value) >= _STEEPEST):
        return ABSENT
    text = "{} ({} to {})".format(*parts(estimate, metric))
    return text.replace("−10.00", "≤−10").replace("10.00", "≥10") if metric == "calibration_slope" else text


def in_prose(metric: str) -> str:
    return NAMES[metric] if NAMES[metric].isupper() else NAMES[metric].lower()


def has_signal(auc: Estimate) -> bool:
    return auc.low > 0.5


def main_metrics(performance: Performance) -> tuple[str, ...]:
    is_binary = len(performance.class_samples) == 2
    return ("auc", "sensitivity", "specificity") if is_binary else ("auc", "balanced_accuracy", "accuracy")


def subgroups_of(evidence: Evidence) -> list[tuple[str, Performance]]:
    return [
        (f"{column}: {level}", performance)
        for column, levels in evidence.subgroups.items()
        for level, performance in levels.items()
    ]


def crowded_subgroups(evidence: Evidence) -> list[tuple[str, Performance]]:
    """Those that may be shared."""
    crowded = {column: crowded_groups(levels) for column, levels in evidence.subgroups.items()}
    return subgroups_of(replace(evidence, subgroups=crowded))


def has_fallen(new: Estimate, old: Estimate) -> bool:
    """Whether a figure is much lower, or notably lower and by more than one of the two intervals allows."""
    is_clear = new.high < old.value or new.value < old.low
    return old.value - new.value > (_NOTABLE_LOSS if is_clear else _LARGE_LOSS)


def losses(new: Performance, old: Performance) -> list[str]:
    """A phrase for each main figure that has fallen."""
    return [
        f"{in_prose(key)} fell from {point(old.metrics[key], key)} to {point(new.metrics[key], key)}"
        for key in main_metrics(old)
        if key in new.metrics and has_fallen(new.metrics[key], old.metrics[key])
    ]


def side_by_side(columns: Mapping[str, Performance], caption: str, name: str | None = None) -> TableBlock:
    """One row for each metric."""
    counts = {name: {each.unit: each.samples} for name, each in columns.items() if name != PER_PATIENT}
    rows: list[list[object]] = [
        [_plural(unit), *(counts.get(name, {}).get(unit) for name in columns)]
        for unit in dict.fromkeys(each.unit for each in columns.values())
        if unit != PATIENT
    ]
    rows.append(["Patients", *(each.patients for each in columns.values())])
    for key, title in NAMES.items():
        if any(key in each.metrics for each in columns.values()):
            rows.append([title, *(interval(each.metrics.get(key), key) for each in columns.values())])
    if all(each.prevalence is not None for each in columns.values()):
        rows.append(
            ["Prevalence for PPV and NPV", *(percent(each.prevalence or 0) for each in columns.values())]
        )
    return TableBlock(["Measure", *columns], rows, caption, name, marked=2)


def _plural(unit: str) -> str:
    return f"{unit[0].upper()}{unit[1:]}s"


def per_sample_and_patient(evidence: Evidence, of_samples: Evidence | None = None) -> TableBlock:
    """`of_samples` stands beside the evidence of units."""
    if of_samples and (unit := evidence.overall.unit) != SAMPLE:
        columns = {f"Per {unit}": evidence.overall, "Per sample": of_samples.overall}
        return side_by_side(columns, "Estimates with 95% intervals.", "performance")
    per_patient = {PER_PATIENT: evidence.per_patient} if evidence.per_patient else {}
    return side_by_side(
        {"Per sample": evidence.overall} | per_patient, "Estimates with 95% intervals.", "performance"
    )


def by_group(
    heading: str, groups: Sequence[tuple[str, Performance]], caption: str, name: str | None = None
) -> TableBlock:
    """One row for each group."""
    is_binary = len(groups[0][1].class_samples) == 2
    keys = main_metrics(groups[0][1])
    header = [
        heading,
        "Patients",
        "Answers" if groups[0][1].unit == PATIENT else _plural(groups[0][1].unit),
        *(["Positive"] if is_binary else []),
        *(NAMES[key] for key in keys),
    ]
    rows = [
        [
            group,
            each.patients,
            each.samples,
            *(each.class_samples[1:] if is_binary else []),
            *(interval(each.metrics.get(key), key) for key in keys),
        ]
        for group, each in groups
    ]
    return TableBlock(header, rows, caption, name)
