"""In programs of their own, as the test runner has threads and so never forks."""

import signal
import subprocess
import sys

import psutil
import pytest

from tests.processes import started, wait_until
from tests.studies import command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

START = """
import os, time
from aliquot.runtime.parallel import as_finished, in_order
from aliquot.study.settings import Compute

def each(function, *values):
    return as_finished(function, [(value,) for value in values], Compute(jobs=2), "Testing")
"""


def test_workers_inherit_what_cannot_be_pickled_call_after_call():
    code = """
unpicklable = (number for number in [7])
for _ in range(2):
    print(*in_order(each(lambda n: (n, unpicklable.__name__, os.getppid() == parent), 0, 1, 2)))
"""
    printed = command(sys.executable, "-c", f"{START}parent = os.getpid(){code}").stdout
    assert printed == "(0, '<genexpr>', True) (1, '<genexpr>', True) (2, '<genexpr>', True)\n" * 2


def test_an_error_does_not_wait_for_the_other_jobs():
    done = subprocess.run(
        [sys.executable, "-c", f"{START}list(each(time.sleep, 3600, -1))"], capture_output=True, timeout=180
    )
    assert b"must be non-negative" in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_workers_end_with_their_parent(ending):
    def is_gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    code = f"{START}list(each(lambda _: (os.write(1, b'.'), time.sleep(3600)), 0, 1))"
    with started(sys.executable, "-c", code, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(2) == b".."
        workers = psutil.Process(process.pid).children()
        process.send_signal(ending)
        assert len(workers) == 2
        wait_until(lambda: all(map(is_gone, workers)))
