"""Workers that begin as copies of this process, with its data and its seconds of imports."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any, TypeVar

Result = TypeVar("Result")
_inherited: list[Callable[[], Any]] = []


def may_fork() -> bool:
    """A copy would wait for ever on a lock that another thread held, and macOS's libraries have their own."""
    return sys.platform == "linux" and threading.active_count() == 1


def in_forks(calls: Sequence[Callable[[], Result]], workers: int) -> Iterator[Result]:
    """Each call's result, as it finishes. Only results are pickled."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _begin, (calls,)) as pool:
        try:
            for future in as_completed(pool.submit(_call, position) for position in range(len(calls))):
                yield future.result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()  # or leaving the pool would wait for every job
            raise


def _begin(calls: Sequence[Callable[[], Any]]) -> None:
    _inherited[:] = calls
    gc.freeze()  # a search for garbage would copy every page that it visits
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(position: int) -> Any:
    return _inherited[position]()
