"""`evaluate`, `recalibrate` and the gates' ledger, on a study that Aliquot 0.1.0 left with two versions."""

import json
import shutil
import tarfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import brier_score_loss, roc_auc_score

from aliquot import Study
from aliquot.cli import main
from aliquot.estimators.parity import PARITY
from aliquot.scoring.explainer import TrackedExplainer
from aliquot.scoring.held import HeldScorer
from aliquot.tracking.members import members_file, members_of
from aliquot.tracking.recalibrated_model import change_tracked_model
from aliquot.tracking.registry import RESULT_TAG
from aliquot_scorer.errors import InputError
from tests.studies import change, command, commit


@pytest.fixture
def study(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "released/study-format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "study")
    return Study()


def training(study):
    return pd.read_csv(study.root / "data/cohort.csv")


def site(study, size=120, seed=0, offset=1.5, prefix="N"):
    """Patients like those of training, at a site whose marker runs high."""
    rng, table = np.random.default_rng(seed), training(study)
    table = table.iloc[rng.integers(len(table), size=size)].reset_index(drop=True)
    table[table.columns[0]] = [f"{prefix}{number:03}" for number in range(size)]
    return table.assign(marker=table["marker"] + offset + rng.normal(0, 0.5, size))


def run(*arguments, code=0, **options):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert done.exit_code == code, done.output
    return done


def risks(study, table, version):
    scorer = study.scorer(version)
    samples = table.astype(object).where(table.notna(), None)[list(scorer.columns.names)].to_dict("records")
    return np.array([each.probabilities["malignant"] for each in scorer.predict(samples)])


def gates(study, version):
    told = []
    try:
        study.promote(version, tell=told.append, dry_run=True)
    except InputError as error:
        told.append(str(error))
    return "\n".join(told)


def test_evaluate_sets_training_patients_and_their_copies_aside(study, tmp_path):
    new, old = site(study), training(study)
    copies = old[3:5].assign(**{old.columns[0]: ["X1", "X2"]})
    remeasured = old[:3].assign(marker=[1.23, 4.56, 7.89], **{old.columns[0]: old.iloc[:3, 0].str.lower()})
    pd.concat([remeasured, new, copies]).to_csv(file := tmp_path / "later.csv", index=False)
    truth = new["diagnosis"] == "malignant"

    found = json.loads(run("evaluate", file, "--version", 1, "--json").stdout)
    assert (found["set_aside"], found["patients"]) == (5, 120)
    assert found["auc"] == pytest.approx(roc_auc_score(truth, risks(study, new, 1)))
    assert found["brier"] == pytest.approx(brier_score_loss(truth, risks(study, new, 1)))

    both = study.evaluate(file, 1, 2)
    gap = both.figures["2"]["specificity"] - both.figures["1"]["specificity"]
    assert both.changes["2"]["specificity"].value == pytest.approx(gap)
    with pytest.raises(InputError, match=r"No patient of cohort\.csv is new"):
        study.evaluate(old)
    assert len(study.registry.versions()) == 2


def test_a_recalibration_agrees_with_itself_and_is_traced_promoted_and_rolled_back(study, tmp_path):
    champion, new, later = study.scorer().version, site(study), site(study, 400, seed=1, prefix="L")
    done, registry = study.recalibrate(new), study.registry
    before, after = risks(study, later, champion), risks(study, later, 3)
    truth = later["diagnosis"] == "malignant"
    assert (done.version, done.parent) == ("3", champion)
    assert brier_score_loss(truth, after) < 0.7 * brier_score_loss(truth, before)
    assert (np.argsort(after) == np.argsort(before)).all()

    scorer, metrics = study.scorer(3), registry.metrics("3")
    assert metrics == scorer.manifest.metrics
    assert metrics["threshold"] == scorer.rule.threshold
    assert f"The threshold is {scorer.rule.threshold:.3g}" in scorer.bundle.card
    assert "From cross-validation" not in scorer.bundle.card
    rows, copy = np.array([[5.0, 1.0, 0.0], [8.0, np.nan, 1.0]]), tmp_path / "model"
    shutil.copytree(registry.fetch("3"), copy)
    assert change_tracked_model(copy, {}, rows) == pytest.approx(scorer.outputs(rows), abs=1e-9)
    with closing(TrackedExplainer()) as explainer:
        (explained,) = explainer.explain(HeldScorer.of(copy, "3"), rows[:1])
    total = explained.base_value + sum(explained.contributions.values())
    assert scorer.outputs(rows)[0, 1] == pytest.approx(total, abs=PARITY)
    assert study.recalibrate(new).version == "3"
    with pytest.raises(InputError, match="No patient"):
        study.evaluate(new, 3)

    assert "`aliquot trace` cannot find" in gates(study, 3)
    commit(study.root)
    assert "`aliquot trace` cannot find" not in gates(study, 3)
    assert "pass  recalibration" in run("trace", 3, code=1).output  # the archive lacks its parent's data
    assert "out of sample and paired" in run("promote").output
    assert f"recalibrated from {champion}" in run("models").output
    assert study.rollback() == champion

    assert command("git", "grep", "N0[0-9][0-9]", cwd=study.root, check=False).stdout == ""
    stored = [file for file in (study.root / ".aliquot/mlflow").rglob("*") if file.is_file()]
    assert not [file for file in stored if b"N007" in file.read_bytes()]
    members_file(registry.study, (version := registry.resolve("3")).tags[RESULT_TAG]).unlink()
    assert len(members_of(registry, version).recalibrated) == 120  # from DVC's cache


def test_a_prevalence_keeps_every_call_and_can_be_stated_again(study):
    table, parent = site(study, offset=0), study.scorer().version
    run("recalibrate", "--prevalence", 0.05)
    again = study.recalibrate(version=3, prevalence=0.2)
    old, new = (study.predict(table, version) for version in (parent, again.version))

    assert new[["prediction", "status"]].equals(old[["prediction", "status"]])
    odds = [each["p_malignant"] / each["p_benign"] for each in (old, new)]
    assert odds[1].to_numpy() == pytest.approx(odds[0].to_numpy() / 4)  # training had as many of each
    assert "FAIL" not in gates(study, 4)
    assert "between 0 and 1" in run("recalibrate", "--prevalence", 5, code=1).output


def test_the_ledger_recalibrates_and_then_pairs_on_later_patients_alone(study):
    first, later = site(study), site(study, 150, seed=1, prefix="L")
    study.predict(first)
    study.outcomes(first[:12])
    with pytest.raises(InputError, match=r"no answer .* from that time"):
        study.recalibrate(since=datetime.now() + timedelta(days=1))
    with pytest.raises(InputError, match="Too few cases"):
        study.recalibrate()
    study.outcomes(first)
    assert study.recalibrate().source == "120 patients of the ledger"

    study.predict(later)
    study.outcomes(later)
    assert "on 150 patients of the ledger, paired (without 120 " in gates(study, 3)


def test_kept_inputs_pair_a_version_that_never_answered_unless_follow_up_was_by_call(study):
    change(study.root, "ledger.keep_inputs", True)
    table, champion = site(study, 200, offset=0), study.scorer().version
    other, calls = {"1": 2, "2": 1}[champion], study.predict(table)["prediction"]

    study.outcomes(table[(calls == "malignant") | (table.index % 3 == 0)])
    assert "known more often after one call" in gates(study, other)
    study.outcomes(table)
    change_of = study.evaluate(table, champion, other).changes[str(other)]["specificity"].value
    assert "on 200 patients of the ledger, paired" in (told := gates(study, other))
    assert f"specificity {change_of:+.3f}" in told


def test_withdrawing_clears_the_ledger_and_bars_the_versions(study):
    patient, ledgered = training(study).iloc[7, 0], training(study)[5:9]
    study.predict(ledgered)
    study.outcomes(ledgered)
    other = {"1": 2, "2": 1}[study.scorer().version]
    study.promote(other, "to have an earlier champion", override=True, tell=str)
    assert "No version, file or ledger row" in run("withdraw", "nobody", "--yes", code=1).output

    listed = run("withdraw", patient.lower(), input="n\n", code=1).output
    assert all(
        part in listed for part in ("Version 1 was", "Version 2 was", "cohort.csv: row 9", "the answer")
    )
    assert study.audit(patient)
    assert "FAIL  consent" not in gates(study, 3 - other)

    remains = run("withdraw", patient.lower(), input="y\n").output
    assert all(part in remains for part in ("DVC remote", "cohort.csv, row 9", "`report.waterfalls` names"))
    change(study.root, "report.waterfalls", [])
    assert not study.audit(patient)
    assert study.audit(ledgered.iloc[0, 0])
    assert patient.encode() not in b"".join(map(Path.read_bytes, (study.root / ".aliquot/ledger").iterdir()))
    assert not (study.root / "results/predictions.csv").exists()
    assert study.check()["samples"] == len(training(study)) - 1
    commit(study.root)
    # Until the next run, DVC's lock repeats the `report.waterfalls` that 0.1.0 kept in params.yaml.
    assert command("git", "grep", "-il", patient, cwd=study.root).stdout.split() == ["dvc.lock"]

    (study.root / "data/withdrawn.txt").unlink()  # as in a clone that has not pulled it
    assert "FAIL  consent" in gates(study, study.recalibrate(prevalence=0.1).version)
    assert "was not restored" in run("rollback", code=1).output
    assert study.rollback("an emergency", override=True) == str(3 - other)
