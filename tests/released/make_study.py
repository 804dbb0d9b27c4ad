"""Make `study-format-1.tar.xz` with Aliquot 0.1.0: `PYTHON_OF_THAT_RELEASE tests/released/make_study.py`.

The archive holds a simulated study with two versions, the first promoted, and what that release answered.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from aliquot.serving.explainer import TrackedExplainer

from aliquot import Study

PERSON = {"LOGNAME": "analyst", "USER": "analyst", "PYTHONDONTWRITEBYTECODE": "1"}
PERSON |= {f"GIT_{role}_NAME": "analyst" for role in ("AUTHOR", "COMMITTER")}
PERSON |= {f"GIT_{role}_EMAIL": "analyst@localhost" for role in ("AUTHOR", "COMMITTER")}
LEFT_OUT = (".aliquot/cache", ".dvc/tmp", ".dvc/cache", ".git/hooks", ".git/logs")


def cohort(rows, seed, prefix):
    rng, ill = np.random.default_rng(seed), np.arange(rows) % 2
    return pd.DataFrame(
        {
            "sample": [f"{prefix}{number:03}" for number in range(rows)],
            "diagnosis": np.where(ill, "malignant", "benign"),
            "marker": (5 + 2 * ill + rng.normal(size=rows)).round(2),
            "size": np.where(rng.random(rows) < 0.15, np.nan, rng.lognormal(0.6 * ill, 0.6)).round(2),
            "margin": np.where(rng.random(rows) < 0.3 + 0.4 * ill, "irregular", "smooth"),
        }
    )


def run_and_commit(study):
    study.run()
    for command in (["add", "--all"], ["commit", "--quiet", "--message", "Run"]):
        subprocess.run(["git", *command], cwd=study.root, check=True)


def record_answers(study, home):
    cohort(8, 1, "N").drop(columns="diagnosis").to_csv(home / "new.csv", index=False)
    for version in ("1", "2"):
        study.predict(home / "new.csv", version).to_csv(home / f"predicted-{version}.csv", index=False)
    explainer, row = TrackedExplainer(), [6.5, 1.2, 0.0]
    explained = explainer.explain(study.scorer(), np.array([row]))
    explainer.close()
    plain = msgspec.to_builtins(explained)
    (home / "explained.json").write_text(json.dumps({"row": row, "attributions": plain}))
    command = [sys.executable, "-m", "aliquot", "explain", "S007", "--output", home / "S007.svg"]
    subprocess.run(command, cwd=study.root, check=True)


def forget_place(home):
    with closing(sqlite3.connect(home / "study/.aliquot/mlflow/mlflow.db", isolation_level=None)) as store:
        for (table,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for _, column, *_ in store.execute(f'PRAGMA table_info("{table}")').fetchall():
                update = f'UPDATE "{table}" SET "{column}" = replace("{column}", :home, \'\')'
                store.execute(f'{update} WHERE instr("{column}", :home)', {"home": str(home)})
        store.execute("VACUUM")
    for folder in [*(home / "study" / name for name in LEFT_OUT), *home.rglob("__pycache__")]:
        shutil.rmtree(folder, ignore_errors=True)


def drop_pictures(study):
    """They would be a third of the archive, and nothing reads them."""
    for file in [*study.rglob("*.svg"), *study.rglob("report.html")]:
        if "code" not in file.parts:
            file.unlink()


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mtime = 1_700_000_000
    return member


if __name__ == "__main__":
    os.environ.update(PERSON)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        family = {"steps": ["impute", "scale", "one-hot"], "models": [{"forest": {"n_estimators": 15}}]}
        settings = {"validation.repeats": 1, "validation.folds": 3, "compute.jobs": 1, "data.simulated": True}
        settings |= {"candidates.portfolio": False, "candidates.families": [family]}
        settings |= {"report.waterfalls": ["S007"]}
        study = Study.create(
            home / "study", cohort(60, 0, "S"), settings=settings, label="diagnosis", id="sample"
        )
        run_and_commit(study)
        study.promote(reason="The first model")
        params = study.root / "params.yaml"
        params.write_text(
            params.read_text().replace("forest:", "logistic:").replace("n_estimators: 15", "C: 1")
        )
        run_and_commit(study)
        record_answers(study, home)
        forget_place(home)
        drop_pictures(study.root)
        with tarfile.open(Path(__file__).with_name("study-format-1.tar.xz"), "w:xz") as archive:
            for entry in sorted(home.iterdir()):
                archive.add(entry, entry.name, filter=anonymous)
