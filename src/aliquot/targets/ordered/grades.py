"""From the label column to grades in their order."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from aliquot.study.data import Data
from aliquot.targets.base import Labelling
from aliquot.targets.classes.labels import (
    MOST_CLASSES,
    label_values,
    labelling,
    listed_classes,
    present_labels,
)
from aliquot_scorer.arrays import IntArray, StrArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key, parse_number
from aliquot_scorer.io.spelling import natural_order
from aliquot_scorer.summaries import FEWEST_PATIENTS

_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")  # X stands for an unknown stage
_NUMBERED = re.compile(r"([^\d<>≤≥]*)(\d{1,9})(\D*)")
_IN_ROMAN = re.compile(rf"((?:.*[ _-])?|g)({'|'.join(_ROMAN)})([a-d]?)")
_SCALES = (
    ("none", "mild", "moderate", "severe"),
    ("absent", "mild", "moderate", "severe"),
    ("normal", "mild", "moderate", "severe"),
    ("low", "intermediate", "high"),
    ("low", "medium", "high"),
    ("low", "moderate", "high"),
    ("-", "+", "++", "+++", "++++"),
)


def assign_grades(
    cells: Sequence[str], data: Data, where: Callable[[int], str], known: tuple[str, ...] = ()
) -> Labelling:
    """`known` are the grades of training, when the cohort is an external one. A row left out has -1."""
    values = label_values(cells, data, where)
    if known:
        return labelling(values, {name: data.classes.get(name, [name]) for name in known}, where, [])
    labels = sorted(set(values) - {""}, key=natural_order)
    members = listed_classes(data, labels) or {label: [label] for label in labels}
    order = _stated_order(data.order, list(members)) if data.order else None
    if not 3 <= (count := len(order or members)) <= MOST_CLASSES:
        remedy = "Set `data.target` to `number`, or group them under `data.classes`."
        if count < 3:
            remedy = "For two, set `data.target` to `classes`." if count == 2 else "Check `data.label`."
        raise InputError(
            f"{where(0)}: an ordered outcome has 3 to {MOST_CLASSES} grades, and this one has {count}: "
            f"{listing(order or members)}. {remedy}"
        )
    if not (order := order or evident_order(members)):
        raise InputError(
            f"{where(0)}: the labels {listing(members)} do not show their order. List them in `data.order`, "
            "lowest first. Rows with any other label are then left out."
        )
    notes = [] if data.order else [f"The grades rise as {' < '.join(order)}. `data.order` changes that."]
    found = labelling(values, {name: members[name] for name in order}, where, notes)
    return found._replace(
        reasons={row: why.replace("in no class", "no grade") for row, why in found.reasons.items()}
    )


def evident_order(labels: Collection[str]) -> list[str] | None:
    """Lowest first, if the labels leave no doubt: numbers, `G1` to `G3`, `IIa`, `mild` to `severe`."""
    for ranking in (_as_numbers, _as_numbered, _as_roman, _on_a_scale):
        if (ranks := ranking([key(label) for label in labels])) and len(set(ranks)) == len(labels):
            return [label for _, label in sorted(zip(ranks, labels, strict=True))]
    return None


def merged_strata(labels: IntArray, patients: StrArray) -> tuple[int, ...]:
    """Each grade's stratum. One with too few patients to be in every fold joins its smaller neighbour."""
    strata = np.arange(labels.max() + 1)
    while strata[-1]:
        sizes = [len(set(patients[strata[labels] == each])) for each in range(strata[-1] + 1)]
        if sizes[rarest := int(np.argmin(sizes))] >= FEWEST_PATIENTS:
            break
        below, _, above = [math.inf, *sizes, math.inf][rarest : rarest + 3]
        strata -= strata >= rarest + (above < below)
    return tuple(strata.tolist())


def _stated_order(order: list[str], names: list[str]) -> list[str]:
    if len(grades := present_labels(order, names, "data.order")) < len(order):
        raise InputError("`data.order` names a grade twice. List each once, lowest first.")
    return grades


def _as_numbers(labels: list[str]) -> list[float] | None:
    numbers = [parse_number(label) for label in labels]
    return numbers if all(map(math.isfinite, numbers)) else None


def _as_numbered(labels: list[str]) -> list[tuple[int, str]] | None:
    return _by_number(labels, _NUMBERED, int)


def _as_roman(labels: list[str]) -> list[tuple[int, str]] | None:
    return _by_number(labels, _IN_ROMAN, _ROMAN.index)


def _by_number(
    labels: list[str], pattern: re.Pattern[str], number: Callable[[str], int]
) -> list[tuple[int, str]] | None:
    """All must begin alike. Of equal numbers only a letter decides, and then each needs one."""
    matches = [match for label in labels if (match := pattern.fullmatch(label))]
    if len(matches) < len(labels) or len({match[1] for match in matches}) > 1:
        return None
    ranks = [(number(match[2]), match[3]) for match in matches]
    uses = Counter(rank for rank, _ in ranks)
    return ranks if all(uses[rank] == 1 or rest in tuple("abcd") for rank, rest in ranks) else None


def _on_a_scale(labels: list[str]) -> list[int] | None:
    return next((list(map(scale.index, labels)) for scale in _SCALES if set(labels) <= set(scale)), None)
