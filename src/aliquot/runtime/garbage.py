"""When Python looks for garbage. Imports make a million objects that stay, which it would search often."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

USUAL = gc.get_threshold()[0]
SELDOM = 1_000_000


@contextmanager
def collecting(after_objects: int) -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(after_objects)
    try:
        yield
    finally:
        gc.set_threshold(*before)
