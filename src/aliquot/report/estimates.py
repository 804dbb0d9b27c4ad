"""Estimates in words."""

from msgspec.structs import astuple, replace

from aliquot.evidence.figures import CohortFigures, Figures
from aliquot.evidence.intervals import Estimate
from aliquot.report.crowds import crowded_groups
from aliquot.report.wording import ABSENT, decimal, measured, percent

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

SMALL_GROUPS = "Left out are groups that would describe under five patients of a class, even by subtraction."

_NOTABLE_LOSS, _LARGE_LOSS = 0.05, 0.15
_STEEPEST = 10  # where a calibration slope is cut off: separated classes have no finite one
SHARE, MEASURED = "share", "measured"  # forms that any metric may take, in place of its key
_SHARES = {SHARE, "sensitivity", "specificity", "ppv", "npv", "accuracy", "balanced_accuracy"}


def parts(estimate: Estimate, metric: str = "auc") -> tuple[str, str, str]:
    """The value and both ends. A third digit is for narrow intervals, and for an AUC just under 1."""
    if metric == MEASURED:
        value, low, high = (measured(each).replace("-", "−") for each in astuple(estimate))
        return value, low, high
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


def has_signal(headline: Estimate, chance: float = 0.5) -> bool:
    return headline.low > chance


def subgroups_of(evidence: CohortFigures) -> list[tuple[str, Figures]]:
    return [
        (f"{column}: {level}", performance)
        for column, levels in evidence.subgroups.items()
        for level, performance in levels.items()
    ]


def crowded_subgroups(evidence: CohortFigures) -> list[tuple[str, Figures]]:
    """Those that may be shared."""
    crowded = {column: crowded_groups(levels) for column, levels in evidence.subgroups.items()}
    return subgroups_of(replace(evidence, subgroups=crowded))


def has_fallen(new: Estimate, old: Estimate) -> bool:
    """Whether a figure is much lower, or notably lower and by more than one of the two intervals allows."""
    is_clear = new.high < old.value or new.value < old.low
    return old.value - new.value > (_NOTABLE_LOSS if is_clear else _LARGE_LOSS)
