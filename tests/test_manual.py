"""The manual is true: its commands run from a wheel, outside the checkout, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

from aliquot.cli import main
from aliquot.runtime.store import PACKAGES
from aliquot_scorer.cli import main as scorer_main
from docs.settings_reference import PAGE, page
from tests.forks import COLD, HOOK
from tests.studies import clinic, command

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "serving/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAMS = {"aliquot": main, "aliquot-scorer": scorer_main}
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / name).read_text(), re.DOTALL | re.MULTILINE)


def share_compiled_code(site_packages):
    """Or numba would compile every kernel again. It knows a source file by its time and size."""
    for package in PACKAGES:
        for source in package.rglob("*.py"):
            if (copy := site_packages / source.relative_to(package.parent)).exists():
                os.utime(copy, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))
                if not (cache := copy.with_name("__pycache__")).exists():
                    source.with_name(cache.name).mkdir(exist_ok=True)
                    cache.symlink_to(source.with_name(cache.name))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment variables of a new environment with Aliquot's wheel, which borrows these libraries."""
    home = tmp_path_factory.mktemp("installed")
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip"]
    command(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "--wheel-dir", home, ROOT)
    install = ["install", "--no-deps", "--no-index", "--no-compile"]
    command(*pip, "--python", home / "bin/python", *install, *home.glob("*.whl"))
    share_compiled_code(next(home.glob("lib/*/site-packages")))
    # A path in a .pth file is not searched for further ones, so the editable checkout stays out of sight.
    next(home.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    env = {"PATH": f"{home}/bin:{sysconfig.get_path('scripts')}:/usr/bin:/bin", "PYTHONPATH": str(HOOK)}
    found = command("python", "-c", "import aliquot; print(aliquot.__file__)", env=env, cwd=home).stdout
    assert Path(found).is_relative_to(home)
    return env


@pytest.mark.xdist_group("manual")
def test_the_tutorial_runs_from_a_wheel(installed, tmp_path):
    clinic(patients=40).to_csv(tmp_path / "cohort.csv", index=False)

    (switch,) = COLD  # the commands that are typed start as they do for a user
    typed = f'aliquot() {{ {switch}= command aliquot "$@"; }}\n' + "".join(blocks("docs/tutorial.md", "sh"))
    command("bash", "-ec", typed, cwd=tmp_path, env=installed)
    (notebook,) = blocks("docs/tutorial.md", "python")
    printed = command("python", "-c", notebook, cwd=tmp_path, env=installed).stdout

    scores = (tmp_path / "scores.csv").read_text()
    assert scores.startswith("id,prediction,p_benign,p_malignant,status\n")
    assert scores.count("\n") == 81
    assert scores == (tmp_path / "same-scores.csv").read_text()
    assert "p_malignant" in printed


@pytest.mark.xdist_group("manual")
def test_the_tutorial_of_follow_up_runs_from_a_wheel(installed, tmp_path):
    command("bash", "-ec", "".join(blocks("docs/tutorial-time.md", "sh")), cwd=tmp_path, env=installed)

    before, after = (pd.read_csv(tmp_path / name) for name in ("risks.csv", "new-risks.csv"))
    assert list(before) == ["id", "prediction", "risk_730", "risk_1825", "status"]
    assert (before.risk_730 < before.risk_1825).all()
    assert after.risk_1825.mean() > 1.2 * before.risk_1825.mean()
    assert after.prediction.equals(before.prediction)


def test_the_readmes_commands_are_the_tutorials_or_those_of_ci():
    run = "".join(blocks("docs/tutorial.md", "sh")) + (ROOT / ".ci/run").read_text()
    commands = [line.partition("  #")[0].strip() for line in "".join(blocks("README.md", "sh")).splitlines()]

    assert {"make run", "make test", "aliquot run"} <= set(commands)
    assert set(commands) <= set(run.splitlines())


def test_the_settings_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run python -m docs.settings_reference"


def links(path):
    """Each as a file and an anchor, which may be empty."""
    found = re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8"))
    return [((path.parent / (name or path.name)).resolve(), anchor) for name, anchor in found]


def anchors(path):
    prose = re.sub(r"^```.*?^```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_files_and_headings(path):
    assert not [file for file, _ in links(path) if not file.exists()]
    assert not [(file, anchor) for file, anchor in links(path) if anchor and anchor not in anchors(file)]


def test_every_page_is_linked_from_another():
    linked = {file for path in PAGES for file, _ in links(path) if file != path.resolve()}
    assert {path.resolve() for path in PAGES} - linked <= {(ROOT / "README.md").resolve()}


@each_page
def test_the_commands_and_options_that_a_page_shows_exist(path):
    text = path.read_text(encoding="utf-8").replace("\\\n", "")
    for program, line in re.findall(r"(?:^|`|&& )(aliquot(?:-scorer)?) (\w[^`&#\n]*)", text, re.MULTILINE):
        name, *words = shlex.split(line)
        known = {"--help"}.union(*(each.opts for each in PROGRAMS[program].commands[name].params))
        assert {word for word in words if word.startswith("--")} <= known, line


def test_help_imports_no_heavy_library():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "aliquot", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "promote" in imports.stdout
    assert not re.findall(r"\| +(numpy|pydantic|mlflow|dvc)$", imports.stderr, re.MULTILINE)
