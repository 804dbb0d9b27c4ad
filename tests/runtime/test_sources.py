"""A stored result depends on the code that made it, and on no other."""

import json
import os
import shutil
import sys
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from PIL import Image

from aliquot.runtime.sources import digest_of, modules_in, sources_digest
from aliquot.runtime.store import PACKAGES, files_digest, files_in
from aliquot.search.candidates import Step
from aliquot_scorer.kinds.tiles import moments
from tests.studies import command

# Prints how many results it had to compute.
WORK = """
import json, sys
from pathlib import Path
from aliquot.kinds.tiles import extraction
from aliquot.cohort.build import read_cohort
from aliquot.cohort.folds import patient_folds
from aliquot.search import engine, plan, result
from tests.cohorts import study_at

jobs = {}
for module in extraction, engine:
    def counted(function, work, *rest, name=module.__name__, original=module.as_finished):
        jobs[name.rpartition(".")[2]] = len(work)
        return original(function, work, *rest)
    module.as_finished = counted
study = study_at(Path(sys.argv[1]), **json.loads(sys.argv[2]))
cohort = read_cohort(study)
folds = patient_folds(cohort.labels, cohort.groups, 2, 1, 0)
result.search(engine.Engine(cohort, study), plan.plan(cohort, study.settings.candidates), folds)
print(json.dumps(jobs))
"""


def append(file, text="\n# An edit.\n"):
    file.write_text(file.read_text(encoding="utf-8") + text, encoding="utf-8")


def test_only_the_code_that_made_a_fit_or_tile_makes_it_stale(tmp_path):

    study, code, rows = tmp_path / "study", tmp_path / "code", ["file,label,patient"]
    study.mkdir()
    for number in range(12):
        pixels = np.random.default_rng(number).integers((120, 40, 120), (220, 140, 220), (64, 64, 3))
        Image.fromarray(pixels.astype("uint8")).save(study / f"{number}.png")
        rows.append(f"{number}.png,{('benign', 'malignant')[number % 2]},P{number}")
    (study / "tiles.csv").write_text("\n".join(rows))
    for package in PACKAGES:
        shutil.copytree(package, code / package.name)
    data = {"path": "tiles.csv", "kind": "tiles", "label": "label", "patient": "patient"}

    def work(model="lda", title="A title"):
        settings = {
            "data": data,
            "candidates": {"families": [{"models": [model]}]},
            "report": {"title": title},
        }
        path = os.pathsep.join([str(code), str(Path(__file__).parents[2])])
        done = command(sys.executable, "-c", WORK, study, json.dumps(settings), env={"PYTHONPATH": path})
        return json.loads(done.stdout.splitlines()[-1])

    def copy_of(file):
        return next(code / file.relative_to(each.parent) for each in PACKAGES if file.is_relative_to(each))

    assert work() == {"extraction": 1, "engine": 2}
    for file in [*code.rglob("*.css"), *(code / "aliquot/report").rglob("*.py")]:
        append(file, "\n")
    append(copy_of(Step("forest").source_file()))
    (study / "poster.py").write_text("print('unrelated')")
    assert work(title="Another") == {"extraction": 0, "engine": 0}
    append(copy_of(Path(moments.__file__)))
    append(copy_of(Step("lda").source_file()))
    assert work() == {"extraction": 1, "engine": 2}


@pytest.fixture
def scripts(tmp_path):
    texts = {
        "params.yaml": "",
        "models.py": "import numpy\ndef fit():\n    from tools import scaling\n",
        "tools/__init__.py": "",
        "tools/scaling.py": "from . import units\n",
        "tools/units.py": "",
        "tools/plots.py": "",
        "poster.py": "import models\n",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("edited", "matters"),
    [("models.py", True), ("tools/units.py", True), ("tools/plots.py", False), ("poster.py", False)],
)
def test_a_studys_script_counts_only_if_it_is_imported(scripts, edited, matters):
    def keys():
        return digest_of(scripts / "models.py"), sources_digest(modules_in(scripts, ["models.Classifier"]))

    before = keys()
    append(scripts / edited)
    assert [now != then for now, then in zip(keys(), before, strict=True)] == [matters, matters]


def test_hashes_ignore_line_ends_clutter_and_the_systems_order_of_names(scripts, monkeypatch):
    before = digest_of(scripts / "models.py")
    (scripts / "models.py").write_bytes((scripts / "models.py").read_bytes().replace(b"\n", b"\r\n"))
    assert digest_of(scripts / "models.py") == before

    (scripts / "Zebra.csv").touch()
    before = files_digest(files_in(scripts), scripts)
    for name in (".DS_Store", "tools/Thumbs.db", "~$cohort.xlsx", "._Zebra.csv"):
        (scripts / name).touch()
    monkeypatch.setattr(Path, "__lt__", lambda one, other: PureWindowsPath(one) < PureWindowsPath(other))
    assert files_digest(files_in(scripts), scripts) == before
