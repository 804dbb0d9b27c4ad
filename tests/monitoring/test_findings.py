"""The monitor's figures, page and MLflow runs, from made-up ledgers of real bundles."""

from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from aliquot.cohort.members import Identity, Members, Naming
from aliquot.evidence.intervals import delong
from aliquot.monitoring import survey
from aliquot.monitoring.page import monitor_page
from aliquot.monitoring.periods import Calendar
from aliquot.monitoring.publishing import news
from aliquot.monitoring.words import summary
from aliquot.targets.classes.live import live_figures
from aliquot.tracking.registry import Version
from aliquot_scorer.ledger.recording import RecordingScorer
from aliquot_scorer.ledger.records import Outcome
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.scorer import Scorer
from tests.cohorts import study_at
from tests.scorer.bundles import table_bundle
from tests.scorer.ledger.test_alarm import RULE, patients
from tests.scorer.ledgers import CLASSES, MODEL, entry
from tests.scorer.test_units import with_unit

DAY = 86400


class Clinic:
    """A ledger, and as much of a registry as the survey asks for: one version, which learnt from `T1`."""

    name, study = MODEL, study_at(Path())

    def __init__(self, ledger, made):
        self.ledger, self.made, self.count = ledger, made, 0
        self.loaded = Scorer.load(made.folder, "1")

    def versions(self):
        return [Version("1", {}, None, 0, False)]

    def resolve(self, wanted):
        return self.versions()[0]

    def aliases(self):
        return {"champion": "1"}

    def version_of(self, alias):
        return "1"

    def scorer(self, number):
        return self.loaded

    def metrics(self, number):
        return self.loaded.manifest.metrics

    def see(self, risks, labels, day=0, site=None, ids=None, bundle=None):
        ids = ids or [f"S{self.count + row}" for row in range(len(risks))]
        self.count += len(ids)
        calls = [CLASSES[int(risk >= 0.4)] for risk in risks]
        bundle = bundle or self.loaded.bundle.digest
        self.ledger.append([entry(ids, risks, day * DAY, bundle, sites=[site] * len(ids), predictions=calls)])
        known = [(name, label) for name, label in zip(ids, labels, strict=True) if label is not None]
        self.ledger.add_outcomes(MODEL, [Outcome(1e9, name, CLASSES[int(label)]) for name, label in known])

    def score(self, samples, labels=()):
        results = RecordingScorer(self.loaded, self.ledger, "python").predict(samples)
        self.ledger.add_outcomes(MODEL, [Outcome(4e9, *each) for each in dict(labels).items()])
        return results

    def findings(self):
        return survey.survey(self, self.ledger)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    members = Members(naming=Naming(True, False, None), trained=[Identity("T1", "T1", ())])
    monkeypatch.setattr(survey, "members_of", lambda *_: members)
    with Location(str(tmp_path / "ledger.db"), keeps_inputs=True).open() as ledger:
        yield SimpleNamespace(ledger=ledger, folder=tmp_path / "bundle")


@pytest.fixture
def clinic(opened):
    return Clinic(opened.ledger, table_bundle(opened.folder, with_category=False))


def test_an_empty_ledger_has_a_page_and_no_alarm(clinic):
    findings = clinic.findings()
    assert findings.main.flat().items() >= {"outcomes": 0, "alarm": False}.items()
    assert "No outcome counts yet" in monitor_page(findings)[0]


@pytest.mark.parametrize("labels", [[None] * 3, [1, None, None], [0, 0, 0], [0, 1, None]])
def test_the_first_few_outcomes_give_a_page(clinic, labels):
    for day, label in enumerate(labels):
        clinic.see([0.2 + 0.3 * day], [label], day, "Leeds")
    findings = clinic.findings()
    assert np.isfinite([*findings.main.whole.figures.values()]).all()
    assert "nan" not in summary(findings).replace("malignant", "")
    assert "Over time" in monitor_page(findings)[0]
    assert not news(findings.main, lambda key: 0)


def test_each_new_patient_counts_once_by_period_and_site(clinic):
    risks, labels = patients(200)
    clinic.see(risks[:120], labels[:120], 0, "Leeds")
    clinic.see(risks[120:160], labels[120:160], 200, "<b>York")
    clinic.see(risks[160:], labels[160:], 201, "<B>york")
    clinic.see([risks[0], 0.9], [None, 0], 0, "Leeds", ids=["S0", "t1"])
    clinic.see([0.5], [1], bundle="f" * 64)
    findings = clinic.findings()
    version, flat = findings.main, findings.main.flat()

    assert (flat["outcomes"], flat["set_aside"], findings.unregistered) == (200, 1, 1)
    assert flat["auc"] == pytest.approx(roc_auc_score(labels, risks))
    found = int((risks[labels] >= 0.4).sum())
    assert [flat["sensitivity_low"], flat["sensitivity_high"]] == pytest.approx(
        proportion_confint(found, labels.sum(), method="wilson")
    )
    assert {name: each.outcomes for name, each in version.sites.items()} == {"Leeds": 120, "<b>York": 80}
    assert [findings.calendar.names[at] for at in version.periods] == ["1970-01", "1970-07"]
    assert version.periods[6].figures["auc"] == pytest.approx(roc_auc_score(labels[120:], risks[120:]))
    page = monitor_page(findings)[0]
    assert "&lt;b&gt;York" in page
    assert "<b>York" not in page


def test_what_follow_up_biases_is_withheld_everywhere(clinic):
    risks, labels = patients(400)
    is_known = (risks >= 0.4) | (np.arange(400) % 5 == 0)
    for half, site in ((slice(20), "Leeds"), (slice(20, None), "York")):
        clinic.see(risks[half], np.where(is_known, labels, None)[half], site=site)
    findings = clinic.findings()
    flat, logged = findings.main.flat(), news(findings.main, lambda key: 0)

    assert flat["withheld"]
    assert flat["ppv"] == pytest.approx(labels[risks >= 0.4].mean())
    assert "ppv" in logged
    for figures in (flat, logged, findings.main.sites["Leeds"].figures):
        assert not [
            key for key in figures if any(word in key for word in ("auc", "sensitivity", "specificity"))
        ]
    assert ">withheld<" in monitor_page(findings)[0]
    assert "Follow-up differs by call" in summary(findings)


def test_mlflow_gets_nothing_of_under_five_patients_even_by_subtraction(clinic):
    logged = {}

    def after(count, site):
        clinic.see([0.3, 0.6] * count, [0, 1] * count, site=site)
        logged.update(figures := news(clinic.findings().main, lambda key: logged.get(key, 0)))
        return {key: value for key, value in figures.items() if key.endswith("outcomes")}

    assert after(4, "Leeds") == {}
    assert after(6, "Leeds") == {"outcomes": 20, "site_Leeds_outcomes": 20}
    assert after(1, "York") == {}
    assert after(5, "Leeds") == {"outcomes": 32}  # with that of Leeds, York's two would be known


@pytest.mark.filterwarnings("ignore:The samples have moved")
def test_drift_in_scores_and_kept_inputs(clinic):
    clinic.score([{"id": f"A{row}"} | each for row, each in enumerate(clinic.made.samples)])
    assert not clinic.findings().main.drift.drifted
    clinic.score(
        [
            {"id": f"B{row}"} | each | {"size": each["size"] + 2}
            for row, each in enumerate(clinic.made.samples)
        ]
    )
    assert {each.name for each in clinic.findings().main.drift.drifted} == {"size", "p_benign", "p_malignant"}


def test_three_classes(opened):
    classes = ("a", "b", "c")
    clinic = Clinic(opened.ledger, made := table_bundle(opened.folder, classes=classes))
    labels = (np.log(made.expected) + np.random.default_rng(0).gumbel(size=made.expected.shape)).argmax(
        axis=1
    )
    samples = [{"id": f"S{row}"} | each for row, each in enumerate(made.samples)]
    clinic.score(samples, [(f"S{row}", classes[label]) for row, label in enumerate(labels)])
    findings = clinic.findings()
    flat = findings.main.flat()
    assert flat["auc"] == pytest.approx(roc_auc_score(labels, made.expected, multi_class="ovr"))
    assert flat["class_b_sensitivity"] == pytest.approx(
        np.mean(made.expected[labels == 1].argmax(axis=1) == 1)
    )
    assert not flat["alarm"]
    assert "Balanced accuracy" in monitor_page(findings)[0]


def test_a_model_of_units_is_judged_by_its_units(opened):
    with_unit(made := table_bundle(opened.folder, with_category=False))
    clinic = Clinic(opened.ledger, made)
    samples = [{"id": f"S{row}", "unit": f"U{row // 4}"} | each for row, each in enumerate(made.samples)]
    RecordingScorer(clinic.loaded, clinic.ledger, "python").predict_units(samples)
    clinic.score([{"id": "alone"} | made.samples[0]], [(f"U{row}", CLASSES[row % 2]) for row in range(40)])
    version = clinic.findings().main
    assert (version.whole.answers, version.whole.outcomes, version.drift.patients) == (50, 40, 50)
    assert version.set_aside == {"outside_units": 1}


def test_the_intervals_of_many_patients_are_as_wide_as_theory_says():
    risks, labels = patients(20_000)
    figures = live_figures(
        RULE, np.column_stack([1 - risks, risks]), 1 * labels, np.arange(len(risks)), False
    ).figures
    auc = delong(risks, labels)
    ends = (
        sm.GLM(labels * 1, np.ones(len(risks)), sm.families.Binomial(), offset=logit(risks)).fit().conf_int()
    )
    widths = {"auc": auc.high - auc.low, "calibration_intercept": np.ptp(ends)}
    widths["brier"] = 2 * 1.96 * np.std((risks - labels) ** 2) / len(risks) ** 0.5
    for key, width in widths.items():
        assert figures[f"{key}_high"] - figures[f"{key}_low"] == pytest.approx(width, rel=0.25)


@pytest.mark.parametrize(
    ("last", "names"),
    [
        ("2024-12-31", ["2024-12-31"]),
        ("2025-01-20", ["2024-12-30", "2025-01-20"]),
        ("2026-01-31", ["2024-12", "2026-01"]),
        ("2026-04-01", ["2024 Q4", "2026 Q2"]),
        ("2050-01-01", ["2024", "2050"]),
    ],
)
def test_periods_are_the_calendars(last, names):
    ends = [datetime.fromisoformat(each).replace(tzinfo=UTC).timestamp() for each in ("2024-12-31", last)]
    calendar = Calendar.spanning(*ends)
    assert [calendar.names[0], calendar.names[-1]] == [names[0], names[-1]]
    assert calendar.edges[0] <= ends[0] <= ends[1] < calendar.edges[-1]
