import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from aliquot.api import Study
from aliquot.cli import main
from aliquot.cohort.files import listed_files
from aliquot.cohort.kind import kind_named
from aliquot.scaffold.inputs import copy_input
from aliquot.study.params import read_settings
from aliquot_scorer.errors import InputError
from tests.studies import clinic
from tests.tile_files import tissue, write_image, write_slide

ROOT = Path(__file__).parents[2]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().to_csv("cohort.csv", index=False)
    return tmp_path


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_init_says_what_it_chose_and_check_what_it_read(home, monkeypatch):
    made = invoke("init", ".", "--data", "cohort.csv", "--label", "Diagnosis", "--set", "validation.seed=7")

    assert "Chose data.patient: patient (" in made.output
    assert (home / "data/cohort.csv").read_bytes() == (home / "cohort.csv").read_bytes()
    assert (home / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    assert read_settings(home / "params.yaml").validation.seed == 7
    found = json.loads(invoke("check", "--json").output)
    assert (found["samples"], found["patients"], found["features"]) == (120, 60, 5)
    assert found["classes"] == {"benign": 60, "malignant": 60}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--data", "cohort.csv"], "--label"),
        (["--data", "cohort.csv", "--label", "outcome"], "'diagnosis'"),
        (["--data", "absent.csv", "--label", "diagnosis"], "absent.csv"),
        (["--recipe", "raman-band"], "Did you mean 'raman-bands'"),
        (["--paper"], "follows no paper"),
        (["--label", "diagnosis"], "--data"),
        (["--set", "validation.fold=3"], "Did you mean 'folds'"),
        (["--set", "validation.folds.x=3"], "no key validation.folds.x"),
        (["--set", "validation"], "KEY=YAML"),
        (["--set", "candidates.extra=[forst]"], "Did you mean 'forest'"),
        (["--external", "other=absent.csv"], "absent.csv"),
    ],
)
def test_a_fault_is_named_and_leaves_nothing_behind(home, options, message):
    failed = invoke("init", "new/study", *options)

    assert failed.exit_code == 1
    assert message in failed.output
    assert [path.name for path in home.iterdir()] == ["cohort.csv"]


@pytest.mark.parametrize("name", ["params.yaml", "data", ".gitignore"])
def test_init_never_overwrites(home, name):
    (home / name).write_text("mine")
    assert "never overwrites" in invoke("init", ".").output
    assert (home / name).read_text() == "mine"


def test_a_dataframe_gives_the_files_cohort(home):
    from_frame = Study.create("a", clinic(), label="diagnosis", positive="benign", exclude=["noise"])
    invoke(
        "init",
        "b",
        "--data",
        "cohort.csv",
        "--label",
        "diagnosis",
        "--positive",
        "benign",
        "--exclude",
        "noise",
    )

    assert from_frame.check() == Study("b").check()
    assert from_frame.check()["positive"] == "benign"


def test_a_manifests_files_are_copied_from_anywhere_but_slides_stay(tmp_path):
    for folder in ("lab/list/near", "lab/far"):
        (tmp_path / folder).mkdir(parents=True)
    near, far = write_image(tmp_path / "lab/list/near/a.png", tissue()), tmp_path / "lab/far/a.png"
    write_image(far, tissue(seed=1))
    write_slide(slide := tmp_path / "lab/list/slide.svs", tissue(512))
    manifest = tmp_path / "lab/list/samples.csv"
    manifest.write_text("file;patient\nnear/a.png;007\n../far/a.png;=B\nslide.svs;C\n")

    copy = copy_input(manifest, tmp_path / "data", is_manifest=True, kind=kind_named("tiles"))

    first, second, third = listed_files(copy)
    assert (first.read_bytes(), second.read_bytes(), third) == (
        Path(near).read_bytes(),
        far.read_bytes(),
        slide,
    )
    assert second.resolve().is_relative_to(tmp_path / "data")
    assert pd.read_csv(copy, dtype=str, sep=None, engine="python")["patient"].tolist() == ["007", "=B", "C"]


def test_two_inputs_of_one_name_do_not_overwrite_each_other(home):
    (home / "other").mkdir()
    (home / "other/cohort.csv").write_text("row,repeat,fold\n")
    with pytest.raises(InputError, match="both called 'cohort"):
        Study.create(
            "a", "cohort.csv", label="diagnosis", settings={"validation.folds_file": "other/cohort.csv"}
        )


def test_the_repository_is_the_demo_that_init_makes(home):
    made = Study.create("thyroid-demo", recipe="raman-bands").root

    assert (made / "params.yaml").read_text() == (ROOT / "params.yaml").read_text()
    for file in (made / "data").iterdir():
        ours, fresh = (
            pd.read_csv(path).select_dtypes("number") for path in (ROOT / "data" / file.name, file)
        )
        np.testing.assert_allclose(
            ours, fresh, atol=0.11
        )  # another processor may round a last digit otherwise


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read and write anything")
def test_a_place_that_may_not_be_written_to_is_named(home):
    (home / "closed").mkdir(0o500)
    assert "closed may not be written to" in invoke("init", "closed/study").output
