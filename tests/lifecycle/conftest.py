"""One finished study, which each test copies. Its names are the kind that break careless code."""

import shutil
from pathlib import Path

import pytest

from tests.forks import COLD, first_on_path
from tests.studies import ONE_MODEL, QUICK, aliquot, clinic, command, commit

AWKWARD = {
    "marker": "<script>alert(1)</script>",
    "size": "=size ${cm} $(id) ../x",
    "diagnosis": "Diagnosis $(a) #1",
}
# From their first import on, so these are the programs that start as they do for a user.
WATCH = COLD | first_on_path(Path(__file__).with_name("watch"))


def awkward_clinic(**options):
    return clinic(**options).rename(columns=AWKWARD).replace({"malignant": "+ve (50%)", "benign": "-ve"})


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("a lab")
    awkward_clinic().to_csv(home / "our cohort.csv", index=False)
    awkward_clinic(patients=30, seed=1, prefix="E").to_csv(home / "other.csv", index=False)
    watched = WATCH | {"CONNECTIONS_LOG": str(home / "connections.log")}
    aliquot(
        *("init", "thyroid study", "--data", "our cohort.csv", "--label", AWKWARD["diagnosis"]),
        *("--positive", "+ve (50%)", "--external", "St. Mary's (2)=other.csv", *QUICK, *ONE_MODEL),
        cwd=home,
        env=watched,
    )
    folder = home / "thyroid study"
    (home / "first run.log").write_text(command("dvc", "repro", cwd=folder, env=watched).stdout)
    commit(folder)
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "copy"))
