import os
import time

from aliquot.runtime.pruning import prune
from aliquot.runtime.store import Store

MEGABYTE = bytes(2**20)


def run(cache, put=(), got=()):
    """One run, after which everything has become a minute older."""
    began, fits = time.time() - 1, Store(cache / "fits")
    for key in put:
        fits.put(key, MEGABYTE)
    found = [fits.get(key) is not None for key in got]
    prune(cache, began)
    for file in cache.glob("*/*"):
        os.utime(file, (file.stat().st_mtime - 60,) * 2)
    return found


def fits_of(seed):
    return [f"{seed}-{fold}" for fold in range(4)]


def test_ten_seeds_leave_the_last_three_and_the_tiles(tmp_path):
    Store(tmp_path / "tiles").put("slide", MEGABYTE * 9)
    for seed in range(10):
        run(tmp_path, put=fits_of(seed))

    assert {file.name for file in (tmp_path / "fits").iterdir()} == {*fits_of(7), *fits_of(8), *fits_of(9)}
    assert Store(tmp_path / "tiles").get("slide")


def test_what_is_still_read_stays_and_small_runs_evict_little(tmp_path):
    run(tmp_path, put=fits_of(0))
    for seed in range(1, 6):
        assert all(run(tmp_path, put=fits_of(seed), got=fits_of(0)))
    for _ in range(5):
        run(tmp_path, put=["final"])

    assert all(run(tmp_path, got=fits_of(5)))


def test_a_cache_of_unknown_need_is_left_until_a_run_uses_it(tmp_path):
    Store(tmp_path / "tiles").put("slide", MEGABYTE * 9)

    prune(tmp_path, time.time() + 5)

    assert Store(tmp_path / "tiles").get("slide")
