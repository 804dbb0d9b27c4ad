"""From the label column to classes."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from aliquot.study.data import Data
from aliquot.targets.base import Labelling
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import key, level_key, parse_number
from aliquot_scorer.io.spelling import natural_order, slips, unify, words

MOST_CLASSES = 20

_UNKNOWN = {"unknown", "missing", "not known", "not available", "pending", "unavailable", "unk"}
_UNKNOWN |= {"not applicable", "not reported", "not recorded", "not stated", "not provided", "not collected"}
_UNKNOWN |= {"not evaluated", "not assessed", "not tested", "not done", "not determined", "no data", "tbd"}
_UNKNOWN |= {"missing data", "missing value", "null", "n k", "unbekannt", "inconnu"}
STAND_INS = {-9999, -999, -99, 999, 9999}
_SPREADSHEET_ERROR = re.compile(r"#[^\W\d][\w/]*[!?]|#nv|err:\d{3}")
_DASHES = re.compile(r"[-–—.?_*/]+")
_DENIAL = {"non", "not"}
_NEGATION = _DENIAL | {"no", "without", "free", "neg", "negative"}
_NEGATING_PREFIXES = ("non", "un", "in", "a")
_HEALTHY = {"n", "false", "control", "controls", "ctrl", "ctl", "hc", "healthy", "normal", "benign", "absent"}
_HEALTHY |= {"intact", "wt", "low", "alive", "survivor", "survived", "survival", "well", "living"}
_HEALTHY |= {"sham", "wildtype", "remission", "censored", "good", "mild", "gesund", "nein"}
_ILL = {"y", "yes", "true", "pos", "positive", "case", "cases", "disease", "diseased", "present", "high"}
_ILL |= {
    "cancer",
    "carcinoma",
    "tumor",
    "tumour",
    "malignant",
    "abnormal",
    "dead",
    "died",
    "deceased",
    "death",
}
_ILL |= {"ill", "unwell", "sick", "affected", "infected", "pathological", "pathologic", "lesion", "mutant"}
_ILL |= {"relapse", "relapsed", "recurrence", "recurred", "progression", "progressed", "metastatic", "event"}
_ILL |= {"poor", "bad", "severe", "krank", "ja", "oui"}


def assign_labels(
    cells: Sequence[str], data: Data, where: Callable[[int], str], known: tuple[str, ...] = ()
) -> Labelling:
    """Classes as the settings ask. `known` are those of training, when the cohort is an external one.

    A row that is left out has the label -1.
    """
    values = label_values(cells, data, where)
    counts = Counter(filter(None, values))
    members, notes = (_frozen(counts, data, known), []) if known else _classes(counts, data, where(0))
    return labelling(values, members, where, notes)


def label_values(cells: Sequence[str], data: Data, where: Callable[[int], str]) -> list[str]:
    """Each row's label in its usual spelling, and nothing where a cell stands for none."""
    listed = data.positive, data.order, *data.classes.values()
    named = {level_key(value) for values in listed for value in values}
    spelled = unify(cells)
    unknown = {value for value in unknown_labels(set(spelled) - {""}) if level_key(value) not in named}
    values = ["" if value in unknown else value for value in spelled]
    counts = Counter(filter(None, values))
    if not counts:
        raise InputError(f"{where(0)}: no row has a label. Check `data.label`.")
    for slip, meant in slips(counts).items():
        if level_key(slip) not in named:
            raise InputError(
                f"{where(values.index(slip))}: the label {slip!r} looks like a slip for {meant!r}. "
                "Correct it or, if it is meant, list it under `data.classes`."
            )
    return values


def labelling(
    values: list[str], members: dict[str, list[str]], where: Callable[[int], str], notes: list[str]
) -> Labelling:
    """`members` has each class's labels."""
    counts = Counter(filter(None, values))
    codes = {level_key(value): code for code, group in enumerate(members.values()) for value in group}
    code_of = {value: codes.get(level_key(value), -1) for value in counts}
    labels = np.array([code_of.get(value, -1) for value in values], dtype=np.int64)
    reasons = {
        position: f"the label {values[position]!r} is in no class" if values[position] else "no label"
        for position in np.flatnonzero(labels < 0).tolist()
    }
    if len(reasons) == len(labels):
        raise InputError(
            f"{where(0)}: none of the labels {listing(counts)} is one of the study's classes, "
            f"{listing(members)}. Spell them alike."
        )
    return Labelling(tuple(members), labels, reasons, notes)


def unknown_labels(values: set[str]) -> set[str]:
    """The values that stand for no label."""
    unknown = {
        value
        for value in values
        if " ".join(words(key(value))) in _UNKNOWN or _SPREADSHEET_ERROR.fullmatch(key(value))
    }
    marks = {value for value in values if _DASHES.fullmatch(value) or parse_number(value) in STAND_INS}
    labels = values - unknown - marks
    # Beside `+`, or beside a single other label, a dash is the negative class.
    return unknown if len(labels) < 2 or any(set(label) == {"+"} for label in labels) else unknown | marks


def _classes(counts: Counter[str], data: Data, where: str) -> tuple[dict[str, list[str]], list[str]]:
    values = sorted(counts, key=natural_order)
    if len(values) > MOST_CLASSES and not (data.classes or data.positive):
        raise InputError(
            f"{where}: the column holds {len(values)} different labels, and a classifier takes at most "
            f"{MOST_CLASSES}. Check `data.label`, or group the labels under `data.classes`."
        )
    if data.positive and not data.classes:
        return _one_against_rest(values, present_labels(data.positive, values, "data.positive"), where)
    members = listed_classes(data, values) or {value: [value] for value in values}
    if len(members) < 2:
        raise InputError(f"{where}: there is one class only, {listing(members)}. A classifier needs two.")
    if len(members) > 2:
        if data.positive:
            raise InputError("`data.positive` needs two classes, but `data.classes` has more. Remove it.")
        return members, []
    if data.positive:
        positive, notes = present_labels(data.positive, list(members), "data.positive")[0], []
    else:
        sizes = {name: sum(counts[value] for value in group) for name, group in members.items()}
        positive, reason = _likely_positive(sizes, where)
        notes = [f"{positive!r} is the positive class, {reason}. `data.positive` changes that."]
    return dict(sorted(members.items(), key=lambda item: item[0] == positive)), notes


def listed_classes(data: Data, values: list[str]) -> dict[str, list[str]]:
    members = {name: present_labels(group, values, "data.classes") for name, group in data.classes.items()}
    uses = Counter(value for group in members.values() for value in group)
    if shared := [value for value, count in uses.items() if count > 1]:
        raise InputError(f"`data.classes` puts {listing(shared)} in two classes. Keep each label in one.")
    return members


def _one_against_rest(
    values: list[str], positive: list[str], where: str
) -> tuple[dict[str, list[str]], list[str]]:
    negative = [value for value in values if value not in positive]
    if not negative:
        raise InputError(f"{where}: every label is in `data.positive`. A classifier needs two classes.")
    members = {_name(negative, "other"): negative, _name(positive, "positive"): positive}
    message = f"The labels {listing(positive)} count as positive, and {listing(negative)} as negative."
    return members, [message] if len(values) > 2 else []


def _name(group: list[str], fallback: str) -> str:
    return " or ".join(group) if len(group) <= 3 else f"{fallback} ({len(group)} labels)"


def present_labels(wanted: Sequence[str], values: list[str], setting: str) -> list[str]:
    spelled = {level_key(value): value for value in values}
    for value in wanted:
        if level_key(value) not in spelled:
            raise InputError(
                f"`{setting}` names {value!r}, but no row has that label. {suggestion(value, values)}"
            )
    return list(dict.fromkeys(spelled[level_key(value)] for value in wanted))


def _frozen(counts: Counter[str], data: Data, known: tuple[str, ...]) -> dict[str, list[str]]:
    if data.classes:
        return {name: data.classes[name] for name in known}
    if not data.positive:
        return {name: [name] for name in known}
    positive = {level_key(value) for value in data.positive}
    negative = [value for value in counts if level_key(value) not in positive]
    # Where training had one negative label, another word is more likely another coding than a negative.
    is_grouped = " or " in known[0] or known[0].endswith(" labels)")
    return {known[0]: negative if is_grouped else [known[0]], known[1]: data.positive}


def _likely_positive(sizes: dict[str, int], where: str) -> tuple[str, str]:
    first, second = sizes
    if all(math.isfinite(parse_number(name)) for name in sizes):
        return max(sizes, key=parse_number), "as the larger number"
    if lead := _illness(first, second) - _illness(second, first):
        return first if lead > 0 else second, "going by the labels' meaning"
    if sizes[first] == sizes[second]:
        raise InputError(
            f"{where}: {first!r} and {second!r} are equally common, and their names do not say which is the "
            "positive class. Name the one to detect in `data.positive` (`--positive` of `aliquot init`)."
        )
    return (first if sizes[first] < sizes[second] else second), "as the rarer one"


def _illness(label: str, other: str) -> int:
    """To negate a finding is healthy, as in `nontoxic`; to negate health is not, as in `non-survivor`."""
    parts = set(words(label))
    if key(label) in {prefix + key(other) for prefix in _NEGATING_PREFIXES}:
        parts = {"not", *words(other)}
    if label.endswith(("-", "−")) or parts & _NEGATION:
        denies_health = parts & _DENIAL and parts & _HEALTHY and parts <= _DENIAL | _HEALTHY
        return 2 if denies_health else -2
    return (label.endswith("+") or bool(parts & _ILL)) - bool(parts & _HEALTHY)
