"""What Aliquot 0.1.0 stored opens whole."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from aliquot import Study
from aliquot_scorer import Scorer
from tests.processes import serving
from tests.studies import SCRIPTS, aliquot, command, commit


def assert_answers_as_before(scorer, study, version):
    before = pd.read_csv(study.parent / f"predicted-{version}.csv")
    results = list(scorer.predict_file(study.parent / "new.csv"))
    assert [(each.id, each.prediction, each.status) for each in results] == list(
        zip(before.id, before.prediction, before.status, strict=True)
    )
    np.testing.assert_allclose(
        [each.probabilities["malignant"] for each in results], before.p_malignant, 1e-6
    )


def assert_explains_as_before(study):
    (before,) = json.loads((study.parent / "explained.json").read_text())["attributions"]
    sample = before["values"] | {"margin": "irregular"}  # the level with the code 0
    with serving(SCRIPTS / "aliquot", "serve", cwd=study) as client:
        (explained,) = (
            client.post("/explain", json={"samples": [sample]}).raise_for_status().json()["results"]
        )
    assert explained["contributions"] == pytest.approx(before["contributions"])


def words(svg):
    return re.findall(r">([^<]+)</text>", svg.read_text(encoding="utf-8"))


def test_the_light_scorer_gives_a_bundles_old_answers(released):
    assert json.loads((released / "results/model/manifest.json").read_text())["format"] == 1
    assert_answers_as_before(Scorer.load(released / "results/model"), released, 2)


def test_it_lists_scores_explains_promotes_and_rolls_back_without_a_migration(released):
    listed = aliquot("models", cwd=released).stdout
    assert re.search(r"^1 +champion .*forest\n2 +challenger .*logistic$", listed, re.MULTILINE)
    assert "The first model" in listed

    study = Study(released)
    assert_answers_as_before(study.scorer(), released, 1)
    assert_explains_as_before(released)
    aliquot("explain", "S007", "--output", "../now.svg", cwd=released)
    assert words(released.parent / "now.svg") == words(released.parent / "S007.svg") != []

    assert study.promote("2", "A simpler model", override=True) == "2"
    assert_answers_as_before(study.scorer(), released, 2)
    assert study.rollback() == "1"
    assert not command("git", "diff", "--name-only", cwd=released).stdout


def test_dvc_repro_stops_and_aliquot_run_migrates(released):
    stopped = command("dvc", "repro", cwd=released, check=False)
    assert stopped.returncode
    assert "`aliquot run`" in stopped.stderr
    assert re.findall(r"Running stage '(\w+)'", stopped.stdout) == ["stamp"]

    printed = aliquot("run", cwd=released).stdout

    assert "study format 2" in printed
    assert "version 3" in printed
    assert (
        "S007" in (released / "results/report.html").read_text(encoding="utf-8").partition("As requested")[2]
    )
    commit(released)
    assert not command("git", "grep", "S007", cwd=released, check=False).stdout
    assert re.findall(r"Running stage '(\w+)'", command("dvc", "repro", cwd=released).stdout) == [
        *("stamp", "register")
    ]
    study = Study(released)
    assert study.promote("3", "The same model from this release", override=True) == "3"
    assert study.rollback() == "1"
    assert_answers_as_before(study.scorer(), released, 1)
