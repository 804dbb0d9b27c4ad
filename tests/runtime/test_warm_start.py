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

STAGE = "import sys; from aliquot.runtime.hand_over import hand_over; print(hand_over(sys.argv[1]))"
touched = []
with warm_start(lambda stage: exec(stage)):
    for position, stage in enumerate(sys.argv[1:]):
        environment = os.environ | {"DVC_STAGE": str(position)}
        subprocess.run([sys.executable, "-c", STAGE, stage], env=environment)
"""


def test_stages_share_one_process_and_each_has_its_environment():
    stage = "print(touched, os.environ['DVC_STAGE']); touched.append(1)"

    printed = command(sys.executable, "-c", RUN, stage, stage).stdout

    assert printed.splitlines() == ["[] 0", "0", "[1] 1", "0"]


@pytest.mark.parametrize(
    ("stage", "status"),
    [
        ("sys.exit(3)", "3"),
        ("os.kill(os.getpid(), 9)", "1"),
        ("import threading; threading.Thread(target=time.sleep, args=[9], daemon=True).start()", "0"),
    ],
)
def test_after_a_stage_that_fails_is_killed_or_leaves_a_thread_the_next_starts_by_itself(stage, status):
    printed = command(sys.executable, "-c", RUN, stage, "pass").stdout

    assert printed.splitlines() == [status, "None"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("ended", ["the run", "the stage's command"])
def test_nothing_outlives_the_command(tmp_path, ending, ended):
    stage = "open('begun', 'w').close(); time.sleep(600)"
    with started(sys.executable, "-c", RUN, stage, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        wait_until(Path(tmp_path, "begun").exists)
        others = psutil.Process(process.pid).children(recursive=True)
        (handed_over,) = (each for each in others if each.cmdline()[2] != RUN)
        (process if ended == "the run" else handed_over).send_signal(ending)

        assert len(others) == 2  # the other runs the stage
        wait_until(lambda: not any(map(is_at_work, others)), seconds=60)


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
