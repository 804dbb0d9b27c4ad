"""From the columns of follow-up and event to labels, with all that training must settle about them."""

from collections import Counter

import numpy as np

from aliquot.study.data import Data
from aliquot.targets.time.horizons import UNITS
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import level_key
from aliquot_scorer.io.spelling import natural_order, slips, words
from aliquot_scorer.io.table import Table
from aliquot_scorer.targets.follow_up import FollowUpForm, event_values, plain_meaning

FEWEST_EVENTS = 10
_MOST_VALUES = 12
_NAME_IT = "Name the event's value in `data.positive` (`--positive` of `aliquot init`)"

DEFAULT_HORIZON = (
    "Risks are stated by {}, a round time that the follow-up reaches. `data.horizons` changes that."
)
COMPETING = (
    "The event column has other values beside the event and censoring, and they count as censored. If one "
    "is a competing event, such as death from another cause, the risks are those of a world without it, in "
    "which its patients would have fared like the others. They overstate the share who will have the event."
)


def form_of(sheet: Table, data: Data) -> FollowUpForm:
    """Which of the event column's values mean the event."""
    position = sheet.position(data.label)
    values, where = event_values(sheet.text(position)), f"{sheet.name}, column {data.label!r}"
    counts = Counter(filter(None, values))
    found = sorted(counts, key=natural_order)
    if not found:
        raise InputError(f"{where}: no row says whether the event happened. Check `data.label`.")
    if len(found) > _MOST_VALUES:
        raise InputError(
            f"{where} holds {len(found)} different values, so it does not say whether the event happened. "
            "`data.label` names that column, and `data.time` the follow-up."
        )
    for slip, meant in slips(counts).items():
        if level_key(slip) not in map(level_key, data.positive):
            raise InputError(
                f"{sheet.where(values.index(slip), position)}: {slip!r} looks like a slip for {meant!r}. "
                "Correct it."
            )
    events = _named(data.positive, found) if data.positive else _plain(found, data.label, where)
    return FollowUpForm(
        data.label, tuple(data.time), tuple(events), tuple(value for value in found if value not in events)
    )


def notes(form: FollowUpForm, data: Data) -> list[str]:
    """How the event column was understood."""
    if len(form.censored) > 1:
        return [COMPETING]
    if not form.censored:
        return ["Every patient had the event. If those without it were left out, all risks are too high."]
    meaning = f"In {form.event!r}, {form.events[0]!r} is the event and {form.censored[0]!r} is censored."
    return [] if data.positive else [f"{meaning} `data.positive` changes that."]


def unit_of(form: FollowUpForm) -> str:
    """That of the times, if the column's name tells it."""
    if len(form.time) == 2:
        return "days"
    named = [unit for unit in UNITS if {unit, unit[:-1]} & set(words(form.time[0]))]
    return named[0] if len(named) == 1 else ""


def check_follow_up(labels: FloatArray, form: FollowUpForm, name: str) -> None:
    """Of a cohort to train on. `labels` has NaN for what a row lacks."""
    times, events = labels.T
    lacks, where = np.isnan(times), f"{name}, column {form.time[-1]!r}"
    if lacks.all():
        raise InputError(f"{where}: no row has a follow-up time. Check `data.time`.")
    for code, who in enumerate(("without", "with")):
        these, others = lacks[events == code], lacks[events == 1 - code]
        if len(these) and len(others) and these.mean() > 0.5 > others.mean():
            raise InputError(
                f"{where}: {these.sum()} of the {len(these)} rows {who} the event have no follow-up time, "
                "and leaving them out would distort every risk. Give the time of the event or, without one, "
                "of the last contact, in one column."
            )
    if (count := int((events[~lacks] == 1).sum())) < FEWEST_EVENTS:
        raise InputError(
            f"{name}, column {form.event!r}: {count or 'no'} row{'s' * (count > 1)} "
            f"{'have' if count > 1 else 'has'} the event, and a model needs {FEWEST_EVENTS}. Check "
            "`data.label` and `data.positive`, or wait for more follow-up."
        )


def _named(positive: list[str], found: list[str]) -> list[str]:
    spelled = {level_key(value): value for value in found}
    for value in positive:
        if level_key(value) not in spelled:
            raise InputError(
                f"`data.positive` names {value!r}, but no row has that value. {suggestion(value, found)}"
            )
    return list(dict.fromkeys(spelled[level_key(value)] for value in positive))


def _plain(found: list[str], column: str, where: str) -> list[str]:
    if len(found) > 2:
        raise InputError(
            f"{where} holds {listing(found)}, where an event has two values. If one is a competing event, "
            f"such as a transplant or death from another cause, say which counts. {_NAME_IT}: all others "
            "then count as censored."
        )
    meanings = [plain_meaning(value, column) for value in found]
    if None in meanings or len(set(meanings)) < len(found):
        raise InputError(
            f"{where}: its name and its values, {listing(found)}, do not show which is the event and which "
            f"is censored. {_NAME_IT}."
        )
    return [value for value, is_event in zip(found, meanings, strict=True) if is_event]
