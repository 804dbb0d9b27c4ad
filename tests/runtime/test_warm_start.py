"""Stages that are handed over run as they would alone, and nothing outlives the command."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.processes import started, wait_until
from tests.studies import command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="stages are forked on Linux only")

# Each argument is a stage: the Python that it runs.
RUN = """
import os, subprocess, sys, time
from aliquot.runtime.warm_start import warm_start

STAGE = "import sys; from aliquot.runtime.warm_start import hand_over; sys.exit(hand_over(sys.argv[1]))"
prepared, touched = [], []
with warm_start(prepared.append, lambda stage: exec(stage)):
    for position, stage in enumerate(sys.argv[1:]):
        environment = os.environ | {"DVC_STAGE": str(position)}
        done = subprocess.run([sys.executable, "-c", STAGE, stage], env=environment)
        print("status", done.returncode, flush=True)
"""


def test_stages_share_what_was_prepared_and_nothing_else():
    stage = "print(len(prepared), touched, os.environ['DVC_STAGE']); touched.append(1)"

    printed = command(sys.executable, "-c", RUN, stage, stage).stdout

    assert printed.splitlines() == ["1 [] 0", "status 0", "2 [] 1", "status 0"]


def test_a_stage_that_fails_or_is_killed_gives_its_status():
    printed = command(sys.executable, "-c", RUN, "sys.exit(3)", "os.kill(os.getpid(), 9)", "pass").stdout

    assert printed.splitlines() == ["status 3", "status 137", "status 0"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_command(tmp_path, ending):
    stage = "open('begun', 'w').close(); time.sleep(600)"
    with started(sys.executable, "-c", RUN, stage, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        wait_until(Path(tmp_path, "begun").exists)
        others = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)

        assert len(others) == 3  # the host, the stage, and the command that handed it over
        wait_until(lambda: not any(map(is_at_work, others)), seconds=60)


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
