"""Studies for tests, made and run with the commands that a user types."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd

from aliquot.study import params
from tests.forks import COLD, needs_fresh_start

SCRIPTS = Path(sysconfig.get_path("scripts"))
QUICK = ["--set", "validation.repeats=1", "--set", "validation.folds=3", "--set", "compute.jobs=1"]
ONE_MODEL = [
    *("--set", "candidates.portfolio=false"),
    *("--set", "candidates.families=[{steps: [impute, scale, one-hot], models: [{logistic: {C: 1}}]}]"),
]


def environment(extra=None):
    """As if this environment were activated."""
    extra = (extra | COLD if needs_fresh_start(extra) else extra) if extra else {}
    return os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | extra


def command(program, *arguments, cwd=None, check=True, env=None):
    done = subprocess.run(
        [program, *map(str, arguments)], cwd=cwd, env=environment(env), capture_output=True, text=True
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    assert "could not be drawn" not in done.stdout, done.stderr
    return done


def aliquot(*arguments, cwd=None, check=True, env=None):
    return command(sys.executable, "-m", "aliquot", *arguments, cwd=cwd, check=check, env=env)


def run_study(folder, *init_options):
    """`aliquot init` and `aliquot run`. Returns `metrics.json`."""
    aliquot("init", folder, *init_options)
    aliquot("run", cwd=folder)
    return metrics(folder)


def change(study, key, value):
    tree = params.parse((study / "params.yaml").read_bytes(), "params.yaml", keep_comments=True)
    params.assign(tree, key.split("."), value)
    params.write(tree, study / "params.yaml")


def commit(folder):
    command("git", "add", "--all", cwd=folder)
    command(
        "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Run", cwd=folder
    )


def metrics(folder):
    return json.loads((folder / "results" / "metrics.json").read_text(encoding="utf-8"))


def clinic(patients=60, seed=0, signal=1.5, prefix="P"):
    """A simulated clinical table: two rows a patient, numbers to one decimal, a category and gaps."""
    rng = np.random.default_rng(seed)
    ill = np.repeat(np.arange(patients) % 2, 2)
    rows = len(ill)
    return pd.DataFrame(
        {
            "patient": np.repeat([f"{prefix}{number:03}" for number in range(patients)], 2),
            "diagnosis": np.where(ill, "malignant", "benign"),
            "age": np.repeat(rng.integers(25, 80, patients), 2),
            "marker": (5 + signal * ill + rng.normal(size=rows)).round(1),
            "size": np.where(
                rng.random(rows) < 0.1, np.nan, np.exp(0.4 * signal * ill + rng.normal(0, 0.6, rows))
            ).round(1),
            "margin": np.where(rng.random(rows) < 0.3 + 0.2 * signal * ill, "irregular", "smooth"),
            "noise": rng.normal(size=rows).round(3),
        }
    )
