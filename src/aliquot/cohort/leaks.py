"""Columns that are the label in disguise, or nearly so."""

from itertools import combinations

import numpy as np

from aliquot.cohort.cohort import Cohort, Finding
from aliquot.cohort.column_types import MOST_LEVELS
from aliquot.cohort.outcome_order import OutcomeOrder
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
    strata = np.unique(cohort.strata, return_inverse=True)[1]
    order = None if cohort.target.has_classes else OutcomeOrder.of(cohort)
    # Whether an event was seen is a class, which a column can give away as well as the time.
    has_classes = (order is None or order.is_seen is not None) and strata.any()
    telling, spelling = [], []
    for name, is_category, values in zip(columns.names, columns.categorical, view.matrix.T, strict=True):
        title = repr(columns.title(name))
        c_index, is_given_away = order.by(values, is_category) if order else (0.5, False)
        if order and c_index >= order.near:
            telling.append((c_index, f"{title} (C {c_index:.2f})"))
        elif has_classes:
            telling += _near_classes(title, values, is_category, strata)
        if (is_given_away or _spells_label(values, strata, cohort.groups)) and not matches(name, data.keep):
            spelling.append(name)
    if spelling:
        cause, moment = (
            (f"the outcome can be read off {listing(spelling)}, with no exception", "outcome")
            if order
            else (f"each value of {listing(spelling)} occurs in one class only", "diagnosis")
        )
        raise InputError(
            f"{data.path}: {cause}, so it spells out the label. List it under `data.exclude` or, if it is "
            f"truly known before the {moment}, `data.keep`."
        )
    return [_near_label(telling, strata)] if telling else []


def _near_classes(
    title: str, values: FloatArray, is_category: bool, labels: IntArray
) -> list[tuple[float, str]]:
    is_gap = np.isnan(values)
    if is_category:
        auc = category_auc(np.where(is_gap, 0, values + 1).astype(np.int64), labels)
    else:
        auc = measurement_auc(values, labels)
    if auc < NEAR_LABEL_AUC and is_gap.sum() > np.bincount(labels).min() / 2:
        auc, title = category_auc(is_gap * 1, labels), f"whether {title} is empty"
    return [(auc, f"{title} (AUC {auc:.2f})")] if auc >= NEAR_LABEL_AUC else []


def _near_label(telling: list[tuple[float, str]], strata: IntArray) -> Finding:
    named = ", ".join(text for _, text in sorted(telling, key=lambda item: -item[0])[:_NAMED])
    rest = f" and {len(telling) - _NAMED} more" if len(telling) > _NAMED else ""
    chance = " With so few samples, it may also be chance." if np.bincount(strata).min() <= 10 else ""
    return Finding(
        f"One column alone nearly gives the label: {named}{rest}. Exclude any that defines the diagnosis or "
        f"is known only after it.{chance}",
        urgent=True,
    )


def _spells_label(values: FloatArray, strata: IntArray, groups: IntArray) -> bool:
    if len(np.unique(values[: 2 * MOST_LEVELS])) > MOST_LEVELS:
        return False
    present = ~np.isnan(values)
    levels, codes, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    labels = strata[present]
    # With few patients to a value, pure values are chance.
    return bool(
        present.mean() >= 0.8
        and 2 <= len(levels) <= MOST_LEVELS
        and len(np.unique(codes * (strata.max() + 1) + labels)) == len(levels)
        and len(np.unique(labels)) > 1
        and np.median(counts) >= 2
        and len(np.unique(groups[present])) >= 3 * len(levels)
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
