"""Outcomes that are numbers or follow-up, as the light scorer takes and counts them."""

from types import SimpleNamespace

import numpy as np
import pytest

from aliquot_scorer.io.table import read_table
from aliquot_scorer.ledger.alarm import chart
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.ledger.counting import Counting, Screen
from aliquot_scorer.ledger.follow_up import differs_by_call
from aliquot_scorer.ledger.outcomes import OutcomeDesk, OutcomeForm
from aliquot_scorer.ledger.records import LedgerEntry, Outcome
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.follow_up import FollowUpForm
from aliquot_scorer.targets.number import NumberRule
from aliquot_scorer.targets.time import TimeRule
from tests.scorer.bundles import table_bundle
from tests.scorer.ledgers import MODEL, entry

HAZARD = 0.1  # a year, for everyone
TIME = TimeRule(("5",), (0.5,), FollowUpForm("died", ("years",), ("1",), ("0",)), ((5.0, 5 * HAZARD),))
NUMBER = NumberRule("dose", "mg", 2.0, 0.9, 1.0)


@pytest.fixture
def give(ledger, tmp_path):
    scorer = Scorer.load(table_bundle(tmp_path / "bundle").folder)
    ledger.append([entry(["A", "B", "C"], [0.5] * 3)])

    def take(rule, text):
        scorer.rule = rule
        (file := tmp_path / "outcomes.csv").write_text(text, encoding="utf-8")
        receipt = OutcomeDesk(ledger, scorer, OutcomeForm()).take(read_table(file, file.name))
        return receipt, {name: each[-1].value for name, each in ledger.outcomes(MODEL).items()}

    return take


def test_a_number_is_read_in_its_unit(give):
    receipt, held = give(NUMBER, "id;dose\nA;0\nB;1,5 mg\nC;2 g\n")
    assert held == {"A": 0, "B": 1.5} and receipt.left_out[0].reason == "'2 g' is no number in mg"


def test_longer_follow_up_updates_and_an_old_file_loses_nothing(give):
    old = "id,died,years\nA,0,1\nB,0,1\nC,0,2\n"
    assert give(TIME, old)[0].new == 3
    receipt, held = give(TIME, "id,label,time\nA,0,2\nA,0,3\nB,1,1.5\nC,1,1\n")
    assert held == {"A": [3, 0], "B": [1.5, 1], "C": [1, 1]}
    assert (receipt.updated, receipt.corrected) == (2, ["C"])
    receipt, held = give(TIME, old)
    assert [each.id for each in receipt.left_out] == ["A", "B"] and held["B"] == [1.5, 1]


def counted(seed, hazard, reviewed, events_until, is_one_by_one=False):
    """600 patients, of whom the event-free were last asked after `reviewed` years."""
    rng, ids = np.random.default_rng(seed), [f"P{at}" for at in range(600)]
    answers, cases = LedgerEntry.unpacked(entry(ids, [0.5] * len(ids)).row).each(), []
    for answer, time in zip(answers, rng.exponential(1 / hazard, len(ids)).tolist(), strict=True):
        answer.scores, when = [-np.expm1(-5 * HAZARD)], is_one_by_one * rng.random()
        if time < events_until:
            cases.append(Case(answer, Outcome(max(time, reviewed) + when, answer.id, [time, 1])))
        else:
            cases.append(
                Case(answer, Outcome(reviewed + when, answer.id, [reviewed, 0]) if reviewed else None)
            )
    return cases


def alarm(cases):
    return chart(TIME, Counting(MODEL, "", TIME, False, Screen()).count(cases)).alarm


@pytest.mark.parametrize("reviewed", [0, 1])
def test_events_that_are_reported_ahead_of_their_absence_raise_no_alarm(reviewed):
    for seed in range(5):
        cases = counted(seed, HAZARD, reviewed, 4)
        as_recorded = SimpleNamespace(cases=cases, patients=np.arange(len(cases)))
        assert chart(TIME, as_recorded).alarm.episodes and not alarm(cases).episodes


@pytest.mark.parametrize(("reviewed", "is_one_by_one"), [(2, False), (4, False), (4, True)])
def test_a_higher_hazard_still_does(reviewed, is_one_by_one):
    assert alarm(counted(0, 2.5 * HAZARD, reviewed, 4, is_one_by_one)).standing
    assert not alarm(counted(0, HAZARD, reviewed, 4, is_one_by_one)).episodes


def test_numbers_that_are_checked_only_when_high_are_no_fair_sample():
    cases = counted(0, HAZARD, 4, 4)
    for at, case in enumerate(cases):
        case.answer.prediction = float(at)
    assert not differs_by_call([each if at % 2 else Case(each.answer) for at, each in enumerate(cases)])
    assert differs_by_call([each if at > 300 else Case(each.answer) for at, each in enumerate(cases)])
