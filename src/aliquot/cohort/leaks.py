"""Columns that are the label in disguise, or nearly so."""

from itertools import combinations

import numpy as np

from aliquot.cohort.cohort import Cohort, Finding
from aliquot.cohort.column_types import MOST_LEVELS
from aliquot.cohort.roles import matches
from aliquot.study.data import Data
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError, listing

NEAR_LABEL_AUC = 0.95
_NAMED = 8


def check_leaks(cohort: Cohort, data: Data) -> list[Finding]:
    if not cohort.traits.has_named_inputs:
        return []
    view = next(iter(cohort.views.values()))
    columns = view.preparation.columns()
    telling, spelling, smallest = [], [], np.bincount(cohort.labels).min()
    for name, is_category, values in zip(columns.names, columns.categorical, view.matrix.T, strict=True):
        is_gap = np.isnan(values)
        if is_category:
            auc = category_auc(np.where(is_gap, 0, values + 1).astype(np.int64), cohort.labels)
        else:
            auc = measurement_auc(values, cohort.labels)
        title = repr(columns.title(name))
        if auc >= NEAR_LABEL_AUC:
            telling.append((auc, title))
        elif (
            is_gap.sum() > smallest / 2 and (auc := category_auc(is_gap * 1, cohort.labels)) >= NEAR_LABEL_AUC
        ):
            telling.append((auc, f"whether {title} is empty"))
        if _spells_label(values, cohort) and not matches(name, data.keep):
            spelling.append(name)
    if spelling:
        raise InputError(
            f"{data.path}: each value of {listing(spelling)} occurs in one class only, so it spells out the "
            "label. List it under `data.exclude` or, if it is truly known before the diagnosis, `data.keep`."
        )
    return [_near_label(telling, cohort)] if telling else []


def _near_label(telling: list[tuple[float, str]], cohort: Cohort) -> Finding:
    best = sorted(telling, key=lambda item: -item[0])[:_NAMED]
    named = ", ".join(f"{title} (AUC {auc:.2f})" for auc, title in best)
    rest = f" and {len(telling) - _NAMED} more" if len(telling) > _NAMED else ""
    chance = " With so few samples, it may also be chance." if np.bincount(cohort.labels).min() <= 10 else ""
    return Finding(
        f"One column alone nearly gives the label: {named}{rest}. Exclude any that defines the diagnosis or "
        f"is known only after it.{chance}",
        urgent=True,
    )


def _spells_label(values: FloatArray, cohort: Cohort) -> bool:
    if len(np.unique(values[: 2 * MOST_LEVELS])) > MOST_LEVELS:
        return False
    present = ~np.isnan(values)
    levels, codes, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    labels = cohort.labels[present]
    # With few patients to a value, pure values are chance.
    return bool(
        present.mean() >= 0.8
        and 2 <= len(levels) <= MOST_LEVELS
        and len(np.unique(codes * len(cohort.classes) + labels)) == len(levels)
        and len(np.unique(labels)) > 1
        and np.median(counts) >= 2
        and len(np.unique(cohort.groups[present])) >= 3 * len(levels)
    )


def measurement_auc(values: FloatArray, labels: IntArray) -> float:
    """The AUC in its better direction, averaged over pairs of classes. Gaps are left out."""
    present = ~np.isnan(values)
    groups = [np.sort(values[present & (labels == code)]) for code in range(labels.max() + 1)]
    if any(len(group) < max(2, size / 4) for group, size in zip(groups, np.bincount(labels), strict=True)):
        return 0.5
    aucs = [
        (first.searchsorted(second, "left") + first.searchsorted(second, "right")).sum()
        / (2 * len(first) * len(second))
        for first, second in combinations(groups, 2)
    ]
    return float(sum(max(auc, 1 - auc) for auc in aucs) / len(aucs))


def category_auc(codes: IntArray, labels: IntArray) -> float:
    """The AUC of each level's share of a class, averaged over pairs of classes."""
    levels, classes = codes.max() + 1, labels.max() + 1
    counts = np.bincount(labels * levels + codes, minlength=classes * levels).reshape(classes, levels)
    shares = counts / counts.sum(axis=1, keepdims=True)
    # Of two levels, the one that leans more to a class ranks higher; this sums over all pairs of levels.
    gains = [
        np.abs(np.outer(first, second) - np.outer(second, first)).sum()
        for first, second in combinations(shares, 2)
    ]
    return float(0.5 + sum(gains) / len(gains) / 4)
