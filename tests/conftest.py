import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import aliquot  # noqa: F401  (turns telemetry off before a test imports MLflow or onnxruntime)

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


@pytest.fixture(scope="session")
def cohorts():
    """The folder of real cohorts, which the project may not ship."""
    if not (folder := os.environ.get("ALIQUOT_COHORTS")):
        pytest.skip("ALIQUOT_COHORTS does not name the folder of real cohorts")
    return Path(folder).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file on one worker, so that a study that its tests share is run once."""
    # Whole studies go first, and the quick tests then fill whichever worker is free.
    items.sort(key=lambda item: not (item.get_closest_marker("xdist_group") or "recipes" in item.path.parts))
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))
