"""Follow-up as people write it gives the same labels, or its cause."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from aliquot.study.data import Data
from aliquot.targets.time.target import Time
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import read_table

DAYS, EVENTS = np.arange(60) * 40, np.arange(60) % 2
STARTS = [date(2015, 1, 1) + timedelta(17 * row) for row in range(60)]


@pytest.fixture
def read(tmp_path):
    def read(columns=None, known=None, separator=",", **settings):
        pd.DataFrame({"time": DAYS, "status": EVENTS} | (columns or {})).to_csv(
            tmp_path / "data.csv", index=False, sep=separator
        )
        data = Data(**{"path": "data.csv", "label": "status", "time": "time"} | settings)
        return Time.read(read_table(tmp_path / "data.csv", "data.csv"), data, known)

    return read


def coded(*values):
    return {"status": np.resize(values, 60)}


def dated(spell, starts=STARTS, days=DAYS):
    ends = [start + timedelta(int(length)) for start, length in zip(starts, days, strict=True)]
    return {"surgery": list(map(spell, starts)), "seen": list(map(spell, ends))}


@pytest.mark.parametrize(
    "values",
    [
        ("0", "1"),
        ("0.0", "1", "0", "1.0"),
        ("No", "YES", "no", "Yes"),
        ("FALSE", "TRUE"),
        ("Alive", "Dead"),
        ("censored", "event"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("no recurrence", "recurrence"),
        ("relapse-free", "relapse"),
    ],
)
def test_plain_codes_of_the_event(read, values):
    assert read(coded(*values))[1].labels.tolist() == np.column_stack([DAYS, EVENTS]).tolist()


@pytest.mark.parametrize(
    ("column", "values"),
    [("status", (1, 2)), ("status", ("A", "D")), ("CNSR", (1, 0)), ("alive", ("yes", "no"))],
)
def test_a_doubtful_code_must_be_named(read, column, values):
    columns = {column: np.resize(values, 60)}
    with pytest.raises(InputError, match=r"do not show which is the event.*data\.positive"):
        read(columns, label=column)
    assert read(columns, label=column, positive=str(values[1]))[1].labels[:, 1].tolist() == EVENTS.tolist()


def test_a_competing_event_is_censored_once_the_user_says_which_counts(read):
    with pytest.raises(InputError, match="competing event"):
        read(coded(0, 1, 2))
    _, labelling = read(coded(0, 1, 2), positive="2")

    assert labelling.labels[:3, 1].tolist() == [0, 0, 1]
    assert "overstate" in labelling.notes[0]


def test_another_cohort_may_use_other_words_but_no_doubtful_code(read):
    plain, from_r = read()[0], read(coded(1, 2), positive="2")[0]

    assert read(coded("alive", "dead"), plain)[1].labels[:, 1].tolist() == EVENTS.tolist()
    for known, values in (plain, (1, 2)), (from_r, (0, 1)):
        with pytest.raises(InputError, match="not how the study writes it"):
            read(coded(*values), known)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d/%m/%y",
        "%m/%d/%Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%Y-%m-%dT09:30:00",
        "%m/%d/%Y 4:05 PM",
        "%d. %m. %Y",
        "serial",
    ],
)
def test_two_dates_give_days(read, spelling):
    def spell(day):
        return (day - date(1899, 12, 30)).days if spelling == "serial" else day.strftime(spelling)

    target, labelling = read(dated(spell), time=["surgery", "seen"])

    assert labelling.labels[:, 0].tolist() == DAYS.tolist()
    assert target.description.endswith("by 1095 days")


def _with(cell, column="time", others=DAYS):
    return {column: [cell, *others[1:]]}


_TWO = {"time": ["surgery", "seen"]}
_ISO, _GERMAN = dated(date.isoformat), dated(lambda day: f"{day:%d.%m.%Y}")


@pytest.mark.parametrize(
    ("columns", "settings", "cause"),
    [
        (_with(-3), {}, "row 2, column 'time': the follow-up time '-3' is negative"),
        (_with("12 months"), {}, "'12 months' is not a number"),
        (_ISO, {"time": "seen"}, "is a date, and follow-up needs two"),
        (_ISO, {"time": ["seen", "surgery"]}, "before it starts"),
        ({"surgery": "01/02/2020", "seen": "03/04/2021"}, _TWO, "may have the day or the month first"),
        (_GERMAN | _with("12.31.2020", "seen", _GERMAN["seen"]), _TWO, "has the month first"),
        (_ISO | _with("2020-03", "seen", _ISO["seen"]), _TWO, "'2020-03' is not a date with a day"),
        (_ISO | _with("2021-02-30", "seen", _ISO["seen"]), _TWO, "is not a date"),
        (_ISO | _with("2021-13-02", "seen", _ISO["seen"]), _TWO, "is not a date"),
        (dated(lambda day: f"{day:%y-%m-%d}"), _TWO, "year first"),
        ({"surgery": 61, "seen": 67}, _TWO, "'61' is not a date"),
        ({"time": np.where(EVENTS, DAYS, np.nan)}, {}, "30 of the 30 rows without the event have no"),
        (coded(0), {}, "no row has the event"),
        (coded(1, *[0] * 19), {}, "3 rows have the event, and a model needs 10"),
        (coded(*["alive", "dead"] * 29, "daed", "dead"), {"positive": "dead"}, "a slip for 'dead'"),
        ({"status": DAYS}, {}, "does not say whether the event happened"),
        ({}, {"horizons": "3000"}, "beyond the follow-up. 0 patients .* at most 2100"),
        ({}, {"horizons": "5"}, "0 events happen by the horizon 5"),
        ({}, {"horizons": "5y"}, "a plain number"),
        ({}, {"horizons": ["400", "400.0"]}, "twice"),
    ],
)
def test_bad_follow_up_gets_its_cause(read, columns, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(columns, **settings)


def test_rows_without_an_outcome_are_left_out_by_name(read):
    _, labelling = read(_with("") | {"status": [*EVENTS[:-1], "unknown"]})

    assert labelling.reasons == {0: "no follow-up time", 59: "no label"}


def test_horizons_stay_as_typed_and_the_default_is_round_and_said(read):
    assert read(horizons=["1000.0", "365"])[0].horizons == ("365", "1000.0")
    months = {"OS_MONTHS": [f"{each / 30:.1f}".replace(".", ",") for each in DAYS]}
    target, labelling = read(months, separator=";", time="OS_MONTHS")

    assert target.horizons == ("36",)
    assert "by 36 months" in labelling.notes[-1]
