"""A scorer's answers as the ledger's entries."""

import itertools
import time
from typing import Any

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.ledger.records import (
    Answers,
    EntryOrigin,
    LedgerEntry,
    Packed,
    Prediction,
    input_hashes,
    new_request_id,
)
from aliquot_scorer.ledger.store import Ledger
from aliquot_scorer.names import Place
from aliquot_scorer.pool import Pool
from aliquot_scorer.scored import ScoredBatch, ScoredUnits, picked
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.units import UNIT


class Request(msgspec.Struct, gc=False):
    """One asking, by whatever route."""

    id: str
    route: str
    keeps_inputs: bool
    site: str | None = None  # of all its samples
    reference: str | None = None

    def entry(
        self, scorer: Scorer, batch: Batch, scored: ScoredBatch, part: str = "", shadow: bool = False
    ) -> Packed:
        """Reasons are left out, since they quote a sample's values."""
        answers, inputs = self._answers(batch, scored), batch.matrix
        if scored.units:
            answers = answers.followed_by(self._of_units(scored.units))
            inputs = np.concatenate([inputs, scored.units.batch.matrix]) if self.keeps_inputs else inputs
        return self._packed(scorer, answers, inputs, part, shadow)

    def units_entry(self, scorer: Scorer, units: ScoredUnits, part: str) -> Packed:
        """For units whose samples are in earlier entries."""
        return self._packed(scorer, self._of_units(units), units.batch.matrix, part, False)

    def _of_units(self, units: ScoredUnits) -> Answers:
        return msgspec.structs.replace(self._answers(units.batch, units.scored), samples=list(units.samples))

    def _answers(self, batch: Batch, scored: ScoredBatch) -> Answers:
        told, about = scored.answers, batch.about
        calls: list[Prediction] = list(picked([each.prediction or None for each in told], scored.picks))
        statuses: list[str] = list(picked([each.status for each in told], scored.picks))
        if numbers := scored.rule.numbers(scored.scores):
            calls = numbers["prediction"].tolist()  # a refused sample's NaN is stored as a gap
        sites = about.get("site", [])
        if self.site:
            if others := {site for site in sites if site and key(site) != key(self.site)}:
                raise InputError(
                    f"The site is given as {self.site!r}, but samples name {listing(sorted(others))}. "
                    "Leave one of them out."
                )
            sites = [self.site] * len(batch.ids)
        return Answers(
            scored.rule.outputs,
            [None if type(name) is Place else name for name in scored.ids],
            _rows(scored.scores),
            calls,
            statuses,
            input_hashes(batch.matrix),
            sites,
            about.get("patient", []),
            about.get("listed_as", []),
            about.get(UNIT, []),
            [],
            self.reference,
        )

    def _packed(
        self, scorer: Scorer, answers: Answers, inputs: FloatArray, part: str, shadow: bool
    ) -> Packed:
        model, digest = scorer.manifest.name, scorer.bundle.digest
        origin = EntryOrigin(time.time(), self.id, self.route, model, scorer.version, digest, shadow)
        return LedgerEntry(origin, answers, inputs if self.keeps_inputs else None, part).packed()


def _rows(scores: FloatArray) -> list[Any]:
    """Many as tuples: a list for each would keep the garbage collector busy."""
    return scores.tolist() if len(scores) == 1 else list(zip(*scores.T.tolist(), strict=True))


class RecordingScorer(Scorer):
    """A loaded scorer that gives no answer before the ledger has it. All are of one request."""

    def __init__(self, scorer: Scorer, ledger: Ledger, route: str, site: str | None = None) -> None:
        vars(self).update(vars(scorer))
        self.request = Request(new_request_id(), route, ledger.keeps_inputs, site)
        self._ledger, self._parts = ledger, itertools.count()

    def score_batch(self, batch: Batch) -> ScoredBatch:
        scored = super().score_batch(batch)
        self._ledger.append([self.request.entry(self, batch, scored, f"{next(self._parts):08}")])
        return scored

    def answer(self, pool: Pool) -> ScoredUnits:
        units = super().answer(pool)
        self._ledger.append([self.request.units_entry(self, units, f"{next(self._parts):08}")])
        return units
