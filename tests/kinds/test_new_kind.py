"""A copy of the source gets a toy kind and a toy analysis, as a developer would add them."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aliquot.runtime.store import PACKAGES
from aliquot.study.recipes import TEMPLATE
from tests.forks import first_on_path
from tests.studies import ONE_MODEL, QUICK, aliquot, command, metrics

TOY = Path(__file__).with_name("toy")
MODULES = {
    "scorer_half.py": "aliquot_scorer/kinds/sequences.py",
    "study_half.py": "aliquot/kinds/sequences.py",
    "analysis.py": "aliquot/analyses/read_lengths.py",
}
LINES = {
    "aliquot_scorer/kinds/__init__.py": 'KINDS += ("sequences",)',
    "aliquot/analyses/__init__.py": 'ANALYSES["data"].append("aliquot.analyses.read_lengths")',
}
PRIMER = "G" * 100
# Without its primer, the first is poor in G and C, and the second rich.
NEW = [{"id": "n1", "sequence": PRIMER + "AATTGC" * 10}, {"id": "n2", "sequence": PRIMER + "GGCCAT" * 10}]
ASK_THE_SERVER = """
import json, sys
from pathlib import Path
from tests.scorer.servers import served
with served(Path(sys.argv[1])) as client:
    print(json.dumps([client.get("/model").json(), client.post("/predict", content=sys.argv[2],
        headers={"content-type": "application/json"}).json()]))
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment in which Python finds the copy."""
    home = tmp_path_factory.mktemp("source")
    for package in PACKAGES:
        shutil.copytree(package, home / package.name)
    shutil.copytree(TEMPLATE / "pipelines", home / "aliquot/template/pipelines")  # as in a wheel
    shutil.copy(TEMPLATE / "dvc.yaml", home / "aliquot/template")
    for module, place in MODULES.items():
        shutil.copyfile(TOY / module, home / place)
    for place, line in LINES.items():
        with (home / place).open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
    return first_on_path(home)


@pytest.fixture(scope="module")
def study(tmp_path_factory, extended):
    home, rng = tmp_path_factory.mktemp("toy"), np.random.default_rng(0)
    shares = {"control": [0.32, 0.18, 0.18, 0.32], "case": [0.18, 0.32, 0.32, 0.18]}
    rows = [
        (f"S{number:02}", label, PRIMER + "".join(rng.choice(list("ACGT"), 40 + number, p=shares[label])))
        for number, label in enumerate(["control", "case"] * 20)
    ]
    pd.DataFrame(rows, columns=["sample", "group", "sequence"]).to_csv(home / "reads.csv", index=False)
    options = ["--data", home / "reads.csv", "--label", "group", "--set", "prepare.sequences.primer=100"]
    assert (
        "data.kind: sequences"
        in aliquot("init", home / "study", *options, *QUICK, *ONE_MODEL, env=extended).stdout
    )
    aliquot("run", cwd=home / "study", env=extended)
    return home / "study"


def test_the_study_speaks_of_the_kind_and_runs_the_analysis(study):
    report = (study / "results/report.html").read_text(encoding="utf-8")
    assert metrics(study)["auc"] > 0.9
    assert metrics(study)["longest_read"] == 179
    assert "40 reads from 40 patients" in report
    assert "The longest read has 179 bases." in report
    assert "It takes a DNA sequence." in (study / "results/model/model-card.md").read_text(encoding="utf-8")


def test_its_bundle_scores_a_file_and_a_request_alike(study, extended, tmp_path):
    bundle = study / "results/model"
    pd.DataFrame(NEW).to_csv(tmp_path / "new.csv", index=False)
    printed = command(
        sys.executable, "-m", "aliquot_scorer", "predict", bundle, tmp_path / "new.csv", env=extended
    )
    scored = pd.read_csv(io.StringIO(printed.stdout))
    assert scored[["id", "prediction"]].to_numpy().tolist() == [["n1", "control"], ["n2", "case"]]

    body, root = json.dumps({"samples": NEW}), Path(__file__).parents[2]
    asked = command(sys.executable, "-c", ASK_THE_SERVER, bundle, body, cwd=root, env=extended)
    model, answer = json.loads(asked.stdout)
    assert model["files"]["invitation"] == "Drop sequences here"
    served = [each["probabilities"]["case"] for each in answer["results"]]
    assert served == pytest.approx(scored.p_case.tolist(), abs=1e-6)
