"""The sequential alarm, who counts for it, and its way into /metrics."""

import math
from functools import partial

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy.special import expit, logit
from scipy.stats import bernoulli

from aliquot_scorer.http.service import Records
from aliquot_scorer.ledger.alarm import chart
from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.counting import Counting, Screen
from aliquot_scorer.ledger.follow_up import differs_by_call
from aliquot_scorer.ledger.records import Outcome
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.targets.classes import ClassRule
from benchmarks.alarm import calibrated, no_signal, odds_times, waits
from tests.processes import wait_until
from tests.scorer.bundles import table_bundle
from tests.scorer.ledgers import CLASSES, MODEL, entry
from tests.scorer.servers import served

RULE = ClassRule(CLASSES, 0.5, (0.3, 0.3))
MORE = "“malignant” is more common than predicted"


@pytest.fixture
def file(tmp_path):
    with Location(str(tmp_path / "ledger.db")).open() as ledger:
        yield ledger


def record(ledger, risks, labels, at_once=False, start=0, **fields):
    """A label of None is no outcome."""
    ids = [f"S{start + row}" for row in range(len(risks))]
    singly = (
        entry([name], [risk], start + row) for row, (name, risk) in enumerate(zip(ids, risks, strict=True))
    )
    ledger.append([entry(ids, risks, start, **fields)] if at_once else list(singly))
    known = [(name, label) for name, label in zip(ids, labels, strict=True) if label is not None]
    ledger.add_outcomes(MODEL, [Outcome(1e6, name, CLASSES[int(label)]) for name, label in known])


def counted(ledger, is_per_unit=False):
    return Counting(MODEL, "", RULE, is_per_unit, Screen()).count(cases(ledger, MODEL))


def patients(count, odds=1.0, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 1.7, count)
    return expit(logits), rng.random(count) < expit(logits + math.log(odds))


def test_the_sums_are_those_of_the_textbook_recursion(file):
    risks, labels = patients(300, odds=1.7)
    record(file, risks, labels)
    others = expit(logit(risks) + math.log(3)), expit(logit(risks) - math.log(3)), expit(logit(risks) / 4)
    for path, other in zip(chart(RULE, counted(file)).levels.values(), others, strict=True):
        total, expected = 0, []
        for step in bernoulli.logpmf(labels, other) - bernoulli.logpmf(labels, risks):
            expected.append(total := np.clip(total + min(step, 2), 0, 1.5 * math.log(6000)))
        np.testing.assert_allclose(path * math.log(6000), expected, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 4])
def test_few_alarms_are_false(classes):
    (unchanged,) = waits(partial(calibrated, classes=classes), [odds_times(1)], 500)
    assert np.isfinite(unchanged).mean() <= 0.05


def test_a_change_is_found_within_a_median_of_100_outcomes():
    assert (
        np.median(waits(calibrated, [odds_times(3), odds_times(1 / 3), no_signal], 200), axis=1).max() <= 100
    )


def test_an_alarm_dates_the_change_and_ends_when_outcomes_agree_again(file):
    record(file, *patients(200))
    assert not chart(RULE, counted(file)).alarm.episodes
    record(file, *patients(400, odds=8, seed=1), start=200)
    episode = chart(RULE, counted(file)).alarm.standing[0]
    assert episode.departure == MORE
    assert 170 < episode.began < episode.raised == episode.patients - 1 < 280
    record(file, *patients(300, seed=2), start=600)
    alarm = chart(RULE, counted(file)).alarm
    assert not alarm.standing
    assert alarm.episodes[0].ended > 600


def test_a_file_sorted_by_class_raises_none(file):
    risks, labels = patients(600)
    record(file, risks[np.argsort(labels)], np.sort(labels), at_once=True)
    assert not chart(RULE, counted(file)).alarm.episodes


def test_neither_one_label_nor_one_patients_many_samples_raise_it(file):
    record(file, [0.0], [1])
    record(file, [0.02] * 50, [1] * 50, at_once=True, start=1, patients=["P1", "p1"] * 25)
    alarm = chart(RULE, counted(file)).alarm
    assert alarm.outcomes == 51
    assert 0 < alarm.level < 0.5


def test_what_a_version_does_not_answer_about_is_set_aside(file):
    record(file, [0.2] * 3, [0, 1, None], at_once=True, samples=[4, None, 4])
    file.add_outcomes(MODEL, [Outcome(1e6, "S2", "borderline")])
    assert counted(file, is_per_unit=True).set_aside == {"outside_units": 1, "other_outcomes": 1}


@pytest.mark.parametrize(("of_negatives", "differs"), [(0.6, False), (0.2, True), (0.0, True)])
def test_follow_up_by_call_is_noticed_and_raises_no_alarm(file, of_negatives, differs):
    risks, labels = patients(1000)
    is_known = np.random.default_rng(1).random(1000) < np.where(risks > 0.5, 0.6, of_negatives)
    record(file, risks, np.where(is_known, labels, None))
    assert differs_by_call(cases(file, MODEL)) == differs
    assert not chart(RULE, counted(file)).alarm.episodes


def gauges(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {each.name: each.samples[0].value for each in families if each.name.startswith("aliquot_alarm")}


def test_the_light_scorer_shows_it_in_its_metrics(location, tmp_path):
    made = table_bundle(tmp_path / "bundle", with_category=False)
    with served(made.folder, records=Records(location), shared=tmp_path) as client:
        assert set(wait_until(lambda: gauges(client)).values()) == {0}
        samples = [{"id": f"S{row}"} | each for row, each in enumerate(made.samples)]
        client.post("/predict", json={"samples": samples}).raise_for_status()
        outcomes = [{"id": each["id"], "label": "malignant"} for each in samples[:150]]
        client.post("/outcomes", json={"outcomes": outcomes}).raise_for_status()
        wait_until(lambda: gauges(client)["aliquot_alarm_outcomes"] == 150)
        assert gauges(client)["aliquot_alarm"] == 1
        assert gauges(client)["aliquot_alarm_level"] > 1

        table_bundle(made.folder, with_category=False, seed=1)
        wait_until(lambda: gauges(client).get("aliquot_alarm") == 0)  # another version begins afresh
