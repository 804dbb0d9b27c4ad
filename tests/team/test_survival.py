"""Whatever interrupts a run, the next one does only what is left and ends with the same result."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client

from aliquot.api import Study
from aliquot.runtime.store import files_digest, files_in
from tests.forks import COLD
from tests.processes import free_port, started, wait_until
from tests.studies import aliquot, change, clinic

pytestmark = pytest.mark.xdist_group("survival")

FOLDS = 8
# A model that notes each fit, and from the sixth on waits for as long as a file is there.
PAUSING = """
import os, time
from pathlib import Path

from aliquot.models.lda import ShrinkageLda


class Pausing(ShrinkageLda):
    def fit(self, X, y, groups=None):
        home = Path(os.environ["PAUSING_HOME"])
        with (home / "fits").open("a") as log:
            print(os.getpid(), file=log, flush=True)
            turn = len((home / "fits").read_text()[: log.tell()].split())  # whoever has written since
        while turn > 5 and (home / "pause").exists():
            time.sleep(0.05)
        return super().fit(X, y, groups)
"""


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The uninterrupted run."""
    home = tmp_path_factory.mktemp("whole")
    settings = {
        "validation.folds": FOLDS,
        "validation.repeats": 1,
        "compute.jobs": 1,
        "candidates.portfolio": False,
        "candidates.extra": ["pausing.Pausing"],
    }
    folder = Study.create(home / "study", clinic(), label="diagnosis", settings=settings).root
    (folder / "pausing.py").write_text(PAUSING)
    aliquot("run", cwd=folder, env={"PAUSING_HOME": str(home)})
    return folder


class Trial:
    """A copy of the finished study that has forgotten its fits and its registry."""

    def __init__(self, whole, home):
        self.whole, self.home, self.env = whole, home, {"PAUSING_HOME": str(home)}
        self.folder = Path(shutil.copytree(whole, home / "study", ignore=shutil.ignore_patterns(".aliquot")))
        (home / "fits").touch()

    def fits(self):
        return (self.home / "fits").read_text().split()

    def start(self, stage):
        return started(
            *(sys.executable, "-m", "aliquot", "stage", stage),
            cwd=self.folder, env=self.env | COLD, stderr=subprocess.PIPE, text=True,
            # A test runner may have been started with Ctrl-C ignored, which its children inherit.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )  # fmt: skip

    def await_pause(self):
        # One fit is the trial export's, and so is one of the stored files.
        stored = self.folder / ".aliquot/cache/fits"
        wait_until(
            lambda: len(self.fits()) > 5 and len([file for file in stored.iterdir() if file.is_file()]) == 5
        )

    def is_as_uninterrupted(self):
        ours, theirs = (folder / "results" for folder in (self.folder, self.whole))
        kept = [file for file in files_in(ours) if ".drafts" not in file.parts]
        return files_digest(kept, ours) == files_digest(files_in(theirs), theirs)


@pytest.fixture
def trial(whole, tmp_path):
    return Trial(whole, tmp_path)


def fill_the_disk(process, trial):
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200, 200))


INTERRUPTIONS = {
    "Ctrl-C": (lambda process, trial: os.killpg(process.pid, signal.SIGINT), "Aborted"),
    "kill -9": (lambda process, trial: os.killpg(process.pid, signal.SIGKILL), ""),
    "full disk": (fill_the_disk, "The stage search stopped"),
    "lost worker": (
        lambda process, trial: os.kill(int(trial.fits()[-1]), signal.SIGKILL),
        "worker process was killed",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
@pytest.mark.parametrize("name", INTERRUPTIONS)
def test_an_interrupted_search_resumes(trial, name):
    interrupt, message = INTERRUPTIONS[name]
    change(trial.folder, "compute.jobs", 2 if name in ("lost worker", "Ctrl-C") else 1)
    (trial.home / "pause").touch()
    with trial.start("search") as process:
        trial.await_pause()
        interrupt(process, trial)
        (trial.home / "pause").unlink()
        said = process.communicate()[1]
    assert process.returncode
    assert message in said
    assert "Traceback" not in said
    assert trial.is_as_uninterrupted()  # the earlier results are whole

    before = len(trial.fits())
    shutil.rmtree(trial.folder / "results/work/search")
    change(trial.folder, "compute.jobs", 1)
    aliquot("stage", "search", cwd=trial.folder, env=trial.env)

    assert 0 < len(trial.fits()) - before <= FOLDS - 4
    assert trial.is_as_uninterrupted()
    assert not (trial.folder / "results/.drafts").exists()


def test_a_dask_cluster_gives_the_local_result_though_a_worker_is_killed(trial):
    address = f"tcp://127.0.0.1:{free_port()}"
    change(trial.folder, "compute", {"scheduler": address})
    shutil.rmtree(trial.folder / "results/work/search")
    (trial.home / "pause").touch()
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", address, "--nthreads", "1", "--no-nanny", *quiet]
    options = {"cwd": trial.home, "env": trial.env, "stderr": subprocess.DEVNULL}
    with (
        started("dask", "scheduler", "--port", address.rpartition(":")[2], *quiet, **options),
        started(*worker, **options) as first,
        started(*worker, **options) as second,
    ):
        with Client(address, timeout=180, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=180)
        with trial.start("search") as search:
            wait_until(lambda: search.poll() is not None or len(trial.fits()) > 5)
            assert search.poll() is None, search.communicate()[1]
            psutil.Process(int(trial.fits()[-1])).kill()
            (trial.home / "pause").unlink()
            said = search.communicate()[1]

    assert search.returncode == 0, said
    assert set(trial.fits()) == {str(first.pid), str(second.pid)}
    assert len(trial.fits()) > 1 + FOLDS  # the lost fit was made again
    assert trial.is_as_uninterrupted()


def test_a_server_that_is_down_costs_nothing_and_leaks_no_password(trial):
    down = {
        "MLFLOW_TRACKING_URI": f"http://me:secret@127.0.0.1:{free_port()}",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    }

    failed = aliquot("run", cwd=trial.folder, env=trial.env | down, check=False)

    assert "MLflow's store failed" in failed.stderr
    assert "secret" not in failed.stdout + failed.stderr
    *_, model, _, following = aliquot("run", cwd=trial.folder, env=trial.env).stdout.splitlines()
    assert ("version 1 of 'study'" in model, following) == (True, "Next    aliquot promote")
    assert not trial.fits()
    assert trial.is_as_uninterrupted()


def test_a_killed_registration_leaves_no_version_and_no_run_running(trial):
    registry = Study(trial.folder).registry
    # The process hangs when it comes to copy the run's files, and is killed there.
    stuck = "import shutil, time; shutil.copy2 = shutil.copytree = lambda *_, **__: time.sleep(600)"
    command = f"from aliquot.cli import main; import mlflow; {stuck}; main(['stage', 'register'])"

    def statuses():
        experiment = registry.client.get_experiment_by_name("study")
        return (
            [run.info.status for run in registry.client.search_runs([experiment.experiment_id])]
            if experiment
            else []
        )

    with started(sys.executable, "-c", command, cwd=trial.folder, env=trial.env):
        wait_until(lambda: "RUNNING" in statuses())
    assert not registry.versions()

    aliquot("stage", "register", cwd=trial.folder, env=trial.env)

    assert set(statuses()) == {"KILLED", "FINISHED"}
    assert (
        registry.scorer(registry.version_of("challenger")).bundle.graph
        == (trial.whole / "results/model/model.onnx").read_bytes()
    )
