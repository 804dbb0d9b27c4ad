"""A year at a simulated hospital, by the commands of docs/tutorial-year.md and a real server."""

import json
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

from aliquot import Study
from tests.processes import serving, wait_until
from tests.scorer.ledger.test_alarm import gauges
from tests.studies import ONE_MODEL, aliquot, command
from tests.test_manual import blocks

NEW_ASSAY = range(6, 11)


def patients(prefix, count, seed, bias=0.0):
    rng = np.random.default_rng(seed)
    marker, size = rng.normal(size=(2, count))
    is_ill = rng.random(count) < expit(1.6 * marker + 0.8 * size - 0.4)
    return pd.DataFrame(
        {
            "patient": [f"{prefix}-{number:03}" for number in range(count)],
            "diagnosis": np.where(is_ill, "malignant", "benign"),
            "marker": (5 + marker + bias).round(5),
            "size": (4 + size).round(5),
        }
    )


class Hospital:
    def __init__(self, study, report_outcomes):
        self.study, self.report_outcomes = study, report_outcomes
        self.told = pd.DataFrame()

    def live(self, client, month, is_shadowed=False):
        new = patients(f"H{month:02}", 100, month, bias=1.5 * (month in NEW_ASSAY))
        samples = new.drop(columns="diagnosis").to_dict("records")
        answers = [
            client.post("/predict", json={"samples": [each]}).raise_for_status().json() for each in samples
        ]
        new["version"] = [each["model"]["version"] for each in answers]
        new["call"] = [each["results"][0]["prediction"] for each in answers]
        new["risk"] = [each["results"][0]["probabilities"]["malignant"] for each in answers]
        if is_shadowed:
            wait_until(lambda: len(Study(self.study).audit(samples[-1]["patient"], shadows=True)) == 2)
        self.told = pd.concat([self.told, new])
        self.told[["patient", "diagnosis"]].to_csv(self.study.parent / "pathology.csv", index=False)
        assert "100 new" in self.report_outcomes()
        self._date(month)

    def _date(self, month):
        """The test's clock: what was just recorded is moved into that month of 2025."""
        start, end = (datetime(2025, month, day, tzinfo=UTC).timestamp() for day in (2, 28))
        recent = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
        with closing(sqlite3.connect(self.study / ".aliquot/ledger/ledger.db", timeout=60)) as ledger, ledger:
            first, last = ledger.execute(
                "SELECT MIN(time), MAX(time) FROM entries WHERE time > ?", [recent]
            ).fetchone()
            pace = (end - start) / (last - first)
            ledger.execute(
                "UPDATE entries SET time = ? + (time - ?) * ? WHERE time > ?", [start, first, pace, recent]
            )
            ledger.execute(
                "UPDATE outcomes SET outcome = json_set(outcome, '$.time', ?) "
                "WHERE json_extract(outcome, '$.time') > ?",
                [end + 1, recent],
            )


def alarm_after(client, outcomes):
    return wait_until(lambda: (now := gauges(client)).get("aliquot_alarm_outcomes") == outcomes and now)[
        "aliquot_alarm"
    ]


def await_version(client, number):
    wait_until(lambda: client.get("/health").json()["model"]["version"] == number)


@pytest.mark.xdist_group("year")
def test_a_year_in_use(tmp_path):
    go_live, serve, outcomes, monitor, recalibrate, shadow, promote, rollback, audit = blocks(
        "docs/tutorial-year.md", "sh"
    )
    study, cohort = tmp_path / "study", patients("T", 400, 0)

    def typed(block, status=0):
        done = command("bash", "-ec", block, cwd=study, check=not status)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    cohort.to_csv(tmp_path / "cohort.csv", index=False)
    command("bash", "-ec", go_live.replace("\n", f" {shlex.join(ONE_MODEL)}\n", 1), cwd=tmp_path)
    hospital = Hospital(study, lambda: typed(outcomes))

    with serving(*shlex.split(serve), cwd=study) as client:
        # Someone tries the server on the training table, and gives its labels too.
        aliquot("predict", "../cohort.csv", cwd=study)
        aliquot("outcomes", "../cohort.csv", cwd=study)
        for month in range(1, 6):
            hospital.live(client, month)
        assert not alarm_after(client, 500)
        calm, told = json.loads(aliquot("monitor", "--json", cwd=study).stdout), hospital.told
        is_ill = told.diagnosis == "malignant"
        assert (calm["outcomes"], calm["set_aside"], calm["alarm"], calm["past_alarms"]) == (
            500,
            400,
            False,
            0,
        )
        assert calm["auc"] == pytest.approx(roc_auc_score(is_ill, told.risk))
        assert calm["brier"] == pytest.approx(brier_score_loss(is_ill, told.risk))
        assert calm["sensitivity"] == pytest.approx(recall_score(is_ill, told.call == "malignant"))

        hospital.live(client, 6)
        assert alarm_after(client, 600)
        said = typed(monitor, status=3)
        assert "Alarm: “malignant” is less common than predicted" in said
        assert "was clear from the patients scored by 2025-06" in said
        hospital.live(client, 7)

    assert "Version 2 is the challenger" in typed(recalibrate)
    with serving(*shlex.split(shadow), cwd=study) as client:
        for month in (8, 9):
            hospital.live(client, month, is_shadowed=True)
        assert "on 200 patients of the ledger, paired" in typed(promote)
        await_version(client, "2")
        hospital.live(client, 10)
        assert not alarm_after(client, 300)
        hospital.live(client, 11)
        assert alarm_after(client, 400)
        typed(rollback)
        await_version(client, "1")
        hospital.live(client, 12, is_shadowed=True)  # by version 2 again

    told = hospital.told.set_index("patient")
    assert told.groupby(told.index.str[1:3]).version.agg(set).tolist() == [{"1"}] * 9 + [{"2"}] * 2 + [{"1"}]
    assert told.call["H10-007"] in typed(audit)
    for name in ("H01-007", "H09-007", "H10-007", "H12-007"):
        (answer,) = json.loads(aliquot("audit", name, "--json", cwd=study).stdout)
        assert (answer["version"], answer["prediction"]) == (told.version[name], told.call[name])
        assert answer["time"].startswith(f"2025-{name[1:3]}")

    opened = Study(study)
    assert opened.monitor(2).items() >= {"outcomes": 500, "alarm": True}.items()
    page, registry = opened.monitor_page.read_text(encoding="utf-8"), opened.registry
    assert "Version 1 (champion)" in page
    assert "H10-" not in page
    assert "2025-12" in (study / "results/figures-monitor/outcomes.csv").read_text(encoding="utf-8")
    experiment = registry.client.get_experiment_by_name(registry.name).experiment_id
    *_, first = runs = registry.client.search_runs([experiment], "tags.`aliquot.monitored` = '1'")
    assert [run.data.metrics["live_outcomes"] for run in runs] == [1000, 600, 500]
    assert first.data.metrics["live_auc"] == calm["auc"]
