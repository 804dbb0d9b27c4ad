"""A scorer's answers as the ledger's entries."""

import itertools
import time

import msgspec

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.ledger.records import Answers, Entry, Origin, Packed, input_hashes, new_request_id
from aliquot_scorer.ledger.store import Ledger
from aliquot_scorer.names import Place
from aliquot_scorer.scorer import ScoredBatch, Scorer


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
        model, digest = scorer.manifest.name, scorer.bundle.digest
        calls, statuses = (
            [each.prediction or None for each in scored.answers],
            [each.status for each in scored.answers],
        )
        sites = batch.about.get("site", [])
        if self.site:
            if others := {site for site in sites if site and key(site) != key(self.site)}:
                raise InputError(
                    f"The site is given as {self.site!r}, but samples name {listing(sorted(others))}. "
                    "Leave one of them out."
                )
            sites = [self.site] * len(batch.ids)
        answers = Answers(
            scored.rule.outputs,
            [None if type(name) is Place else name for name in scored.ids],
            scored.scores.tolist(),
            [calls[pick] for pick in scored.picks],
            [statuses[pick] for pick in scored.picks],
            input_hashes(batch.matrix),
            sites=sites,
            patients=batch.about.get("patient", []),
            listed_as=batch.about.get("listed_as", []),
            reference=self.reference,
        )
        origin = Origin(time.time(), self.id, self.route, model, scorer.version, digest, shadow)
        return Entry(origin, answers, batch.matrix if self.keeps_inputs else None, part).packed()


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
