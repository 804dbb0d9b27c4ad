"""Keep the cache within a few times what one run needs."""

import shutil
from contextlib import suppress
from pathlib import Path

from aliquot.runtime.store import Store

_RUNS = 3
_LEAST = 2**23  # bytes that a store may always hold
_DOWNLOADS, _NEEDS = "versions", "needs"  # a server may be reading the first
_ENCODERS = "encoders"  # one for each that the study has named; making it again may need PyTorch and a hub


def prune(cache: Path, run_began: float) -> None:
    """Each store has its own bound, so that new fits never push out tiles."""
    needs = Store(cache / _NEEDS)
    for folder in (each for each in cache.glob("*/") if each.name not in (_DOWNLOADS, _NEEDS, _ENCODERS)):
        entries = _latest_first(folder)
        used = sum(size for last_use, size, _ in entries if last_use >= run_began)
        # The most that any run has used, as a run that only draws the report uses nothing.
        if used > (need := needs.get(folder.name, 0)):
            needs.put(folder.name, need := used)
        room = max(_RUNS * need, _LEAST) if need else float("inf")
        for last_use, size, path in entries:
            room -= size
            if path.is_dir() and last_use < run_began - 86_400:  # a draft that a killed run left
                shutil.rmtree(path, ignore_errors=True)
            elif room < 0:
                with suppress(OSError):  # Windows keeps a file for its reader
                    path.unlink()


def _latest_first(folder: Path) -> list[tuple[float, int, Path]]:
    entries = []
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # queued experiments share the cache
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    return sorted(entries, reverse=True)
