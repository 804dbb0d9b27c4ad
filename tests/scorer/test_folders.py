"""`predict` on folders and globs, and on files with several faults."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from aliquot_scorer.cli import main
from aliquot_scorer.io.folders import files_below
from tests.scorer.bundles import spectra_bundle, table_bundle
from tests.spectra_files import simulated, text


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", "model", *arguments], catch_exceptions=False)


def answers(*arguments):
    result = predict(*arguments)
    assert result.exit_code == 0, result.output
    return {row["id"]: row["p_malignant"] for row in csv.DictReader(io.StringIO(result.stdout))}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def expected():
    """Of three replicates, whose axes differ. Each is also saved with its axis inside."""
    spectra_bundle(Path("model"))
    for seed in range(3):
        (folder := Path("P1", f"rep{seed}")).mkdir(parents=True)
        axis = np.arange(560.0, 1040.0, 2.0) + 7 * seed
        spectrum = simulated(1, axis, seed)
        (folder / "spectrum.csv").write_text(text(spectrum))
        (folder / "shift.csv").write_text(text(axis[:, None]))
        (folder / "Thumbs.db").write_bytes(b"\0")
        Path(f"whole{seed}.txt").write_text(text(np.vstack([axis, spectrum]).T))
    values = list(answers("whole0.txt", "whole1.txt", "whole2.txt").values())
    assert len(set(values)) == 3
    return values


@pytest.mark.parametrize(
    "given",
    [
        ["P1"],
        [f"P1/rep{seed}/spectrum.csv" for seed in range(3)],
        [f"P1/rep{seed}/{name}.csv" for seed in range(3) for name in ("shift", "spectrum")],
    ],
)
def test_replicates_with_their_own_axes(expected, given):
    assert list(answers(*given).values()) == expected


def test_globs(expected):
    Path("list.csv").write_text("file,axis\nP1/*/*.csv,P1/*/shift.csv\nwhole?.txt,\n")
    assert list(answers("list.csv").values()) == expected * 2
    Path("list.csv").write_text("id,file\nA,whole*.txt\n")
    assert answers("list.csv") == dict(zip(["A#1", "A#2", "A#3"], expected, strict=True))


def test_an_axis_beside_a_file_that_has_one_is_not_taken(expected):
    Path("whole1.txt").rename("P1/rep0/whole1.txt")
    assert list(answers("P1/rep0").values()) == expected[:2]


def test_all_faults_of_a_manifest(expected):
    Path("whole1.txt").write_text("no spectrum\n")
    Path("list.csv").write_text("file\nwhole0.txt\ngone.txt\nwhole1.txt\nnone*.txt\n")
    lines = predict("list.csv").stderr.splitlines()
    assert len(lines) == 3
    assert all(any(name in line for line in lines) for name in ("gone.txt", "whole1.txt", "none*.txt"))


def test_all_faults_of_a_table():
    table_bundle(Path("model"), with_category=False)
    Path("new.csv").write_text("age,size,margin\n" + "1,2,3\n" * 5 + "x,y,3\n1,2\n1,2,3\n1,<2,3\n1,2,3,4\n")
    result = predict("new.csv")
    assert (result.exit_code, result.stdout) == (1, "")
    assert sorted(map(int, re.findall(r"new.csv, row (\d+)", result.stderr))) == [7, 8, 10, 11]
    assert "'size' ('y')" in result.stderr


def test_links_to_folders_are_followed_but_not_round_in_circles():
    Path("far").mkdir()
    Path("far/a.txt").touch()
    Path("in").mkdir()
    Path("in/linked").symlink_to("../far")
    Path("far/back").symlink_to("../in")
    assert files_below(Path("in")) == [Path("in/linked/a.txt")]
