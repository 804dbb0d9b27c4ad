import time

from aliquot.runtime.parallel import as_finished, in_order
from aliquot.study.settings import Compute


def test_a_finished_job_does_not_wait_for_an_earlier_one(tmp_path):
    released = tmp_path / "released"

    def square(number):
        deadline = time.monotonic() + 60
        while number == 0 and not released.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return number**2

    jobs = as_finished(square, [(number,) for number in range(4)], Compute(jobs=2), "Squaring")
    early = [next(jobs) for _ in range(3)]
    released.touch()

    assert early == [(1, 1), (2, 4), (3, 9)]
    assert in_order([*early, *jobs]) == [0, 1, 4, 9]
