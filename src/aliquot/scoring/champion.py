"""The registry's champion as the scorer's source."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aliquot.scoring.held import HeldScorer
from aliquot.study.folder import StudyFolder
from aliquot.tracking.location import has_local_store, server_uri
from aliquot.tracking.registry import CHAMPION, Registry
from aliquot_scorer.errors import InputError
from aliquot_scorer.scorer import Scorer


@dataclass(frozen=True)
class ChampionSource:
    study: StudyFolder
    version: str = CHAMPION  # a number, or an alias to follow

    @cached_property
    def _registry(self) -> Registry:
        return Registry(self.study)

    def wanted(self) -> str:
        """The champion's number and place: a registry that is made anew may give that number to another."""
        if not (server_uri() or has_local_store(self.study)):
            raise InputError(
                "This study has no registry in .aliquot. Run `aliquot run` and `aliquot promote`."
            )
        # Without a champion, `resolve` says what to run.
        number = self._registry.version_of(self.version) if self.version == CHAMPION else None
        number = number or self._registry.resolve(self.version).number
        return f"{number} {self._registry.location(number)}"

    def load(self, token: str) -> Scorer:
        number = self._registry.resolve(token.partition(" ")[0]).number
        return HeldScorer.of(self._registry.fetch(number), number)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.study, self.version)  # each worker makes its own connection
