"""What the benchmarks share: clocks, a table, the real cohorts, and studies run as a user runs them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import psutil
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

ALIQUOT = (sys.executable, "-m", "aliquot")
ROOT = Path(__file__).parents[1]


def cohorts() -> Path:
    if not (folder := os.environ.get("ALIQUOT_COHORTS")):
        sys.exit("Set ALIQUOT_COHORTS to the folder of real cohorts.")
    return Path(folder).resolve()


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least CPU time of `repeats` calls, on one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return min(times)


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(*header, title=title, title_justify="left", box=None)
    for row in rows:
        table.add_row(*(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(width=160, markup=False, highlight=False).print(table)


def publish(
    name: str, header: Sequence[str], rows: Iterable[Sequence[Any]], page: str | Path = "docs/performance.md"
) -> None:
    """Print a table, and write it into `page` between `<!-- NAME -->` and `<!-- /NAME -->`.

    `name` is the benchmark's, as in `benchmarks.forest`; with several tables, `benchmarks.forest: Boruta`.
    Floats keep two significant digits, which is all that a timing holds.
    """
    cells = [[two_digits(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    show(name, header, cells)
    lines = (" | ".join(row) for row in (header, ["---"] * len(header), *cells))
    table = "".join(f"| {line} |\n" for line in lines)
    before, opening, rest = (ROOT / page).read_text(encoding="utf-8").partition(f"<!-- {name} -->")
    _, closing, after = rest.partition(f"<!-- /{name} -->")
    if not closing:
        sys.exit(f"{page} has no place for this table. Add the lines <!-- {name} --> and <!-- /{name} -->.")
    (ROOT / page).write_bytes(f"{before}{opening}\n\n{table}\n{closing}{after}".encode())


def two_digits(number: float) -> str:
    """As 0.051, 3.0, 17 or 1,200."""
    return f"{Decimal(f'{number:.1e}'):,f}" if number else "0"


def aliquot(*arguments: Any, cwd: Path | None = None) -> str:
    """Run the command, and return what it printed."""
    done = subprocess.run([*ALIQUOT, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak, summed over the process and its children


def cost_of(*command: Any, cwd: Path | None = None) -> Cost:
    """Run a program to its end."""
    start, before, peak = time.perf_counter(), os.times(), 0
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(min(0.5, 0.05 + (time.perf_counter() - start) / 100))  # looking costs CPU too
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read())
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(time.perf_counter() - start, cpu, peak / 1e6)


def resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0
