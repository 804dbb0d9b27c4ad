"""Where the served model comes from, and the thread that follows it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Protocol

import msgspec

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.scorer import Scorer

POLL_SECONDS = 0.5
RETRY_SECONDS = 10  # before a model that failed to load is tried again

log = logging.getLogger("aliquot")


class ModelSource(Protocol):
    """It is pickled for each worker, so it connects to nothing until it is asked."""

    def wanted(self) -> str:
        """A cheap token that changes when another model should be served."""

    def load(self, token: str) -> Scorer: ...


class Attribution(msgspec.Struct):
    """One sample's SHAP values. With `base_value` they add up to the model's score for `explained_class`."""

    explained_class: str
    scale: str
    base_value: float
    contributions: dict[str, float]
    values: dict[str, float | None]  # of each feature, as prepared; a category is the position of its level
    by_block: dict[str, float] | None = None  # the contributions' sums, for a model of blocks


class Explainer(Protocol):
    def explain(self, scorer: Scorer, matrix: FloatArray) -> list[Attribution]:
        """For prepared rows, by the very model of `scorer`. It is called from one thread at a time."""

    def explain_units(self, scorer: Scorer, matrices: list[FloatArray]) -> list[Attribution]:
        """For each unit, from the prepared rows that its score is the mean of."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class FolderSource:
    folder: Path

    def wanted(self) -> str:
        states = [(file, file.stat()) for file in sorted(self.folder.glob("m*")) if file.is_file()]
        return str([(file.name, state.st_ino, state.st_size, state.st_ctime_ns) for file, state in states])

    def load(self, token: str) -> Scorer:
        return Scorer.load(self.folder)


class Follower:
    """Hands over each model that the source wants, once it has loaded. Any failure leaves the last one."""

    def __init__(self, source: ModelSource, adopt: Callable[[Scorer], None]) -> None:
        self._source, self._adopt = source, adopt
        self._token = source.wanted()
        adopt(source.load(self._token))
        self.problem: str | None = None  # why the source is not being followed
        self._failed: tuple[str, float] = ("", 0.0)  # a token, and when to try it again
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._follow, name="follower", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def check(self) -> None:
        try:
            token = self._source.wanted()
            if token != self._token:
                if token == self._failed[0] and monotonic() < self._failed[1]:
                    return
                self._failed = (token, monotonic() + RETRY_SECONDS)
                scorer = self._source.load(token)
                self._adopt(scorer)
                self._token, self._failed = token, ("", 0.0)
                log.info("Now serving version %s.", scorer.version)
            self.problem = None
        except Exception as error:
            # Another library's message may quote an address with its password.
            problem = (
                str(error) if isinstance(error, InputError) else f"{type(error).__name__} at its source."
            )
            if problem != self.problem:
                log.warning("The model stays as it is: %s", problem)
            self.problem = problem

    def _follow(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            self.check()
