import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import aliquot  # noqa: F401  (turns telemetry off before a test imports MLflow or onnxruntime)
from tests.forks import fork_server

# For the test processes, which start after this: they already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::aliquot.report.faults.ReportFault")
    if not hasattr(config, "workerinput"):  # workers inherit it
        cache = tempfile.TemporaryDirectory()
        config.add_cleanup(cache.cleanup)
        os.environ.update(XDG_CACHE_HOME=cache.name, DVC_SITE_CACHE_DIR=str(Path(cache.name, "dvc")))


@pytest.fixture(scope="session", autouse=True)
def _programs():
    """They start quickly, and the temporary files of those that tests kill are removed."""
    # Not in pytest's own folder, whose path may be too long for a socket.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("TMPDIR", scratch)
        with fork_server(Path(scratch, "forks")):
            yield


@pytest.fixture(scope="session")
def cohorts():
    """The folder of real cohorts, which the project may not ship."""
    if not (folder := os.environ.get("ALIQUOT_COHORTS")):
        pytest.skip("ALIQUOT_COHORTS does not name the folder of real cohorts")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries are no garbage, and searching them for it would cost every later test."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file on one worker, so that a study that its tests share is run once."""
    # Whole studies go first, and the quick tests then fill whichever worker is free.
    items.sort(key=lambda item: not (item.get_closest_marker("xdist_group") or "recipes" in item.path.parts))
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))
