"""Answers beside their outcomes, with each sample or unit counted once for a version."""

import math

import msgspec

from aliquot_scorer.ledger.records import Answer, Outcome
from aliquot_scorer.ledger.store import Ledger


class Case(msgspec.Struct, gc=False):
    answer: Answer
    outcome: Outcome | None = None  # as last corrected
    known_since: float | None = None  # when its first outcome was recorded
    held_back: Outcome | None = None  # as it was recorded, if `outcome` is only a part of that, or None

    @property
    def recorded(self) -> Outcome | None:
        return self.held_back or self.outcome

    @property
    def site(self) -> str | None:
        return self.answer.site or (self.recorded.site if self.recorded else None)

    @property
    def patient(self) -> str | None:
        return self.answer.patient or (self.recorded.patient if self.recorded else None)


def cases(ledger: Ledger, model: str, bundle: str | None = None, with_outcomes: bool = False) -> list[Case]:
    """One for each bundle and id, in the order of time. Refusals, and samples within a unit, are none.

    Of several answers, the last before the outcome counts, so that measuring again in hindsight changes
    nothing. One that was told goes before a shadow's. Answers without an id are told apart by their input.
    `with_outcomes` spares the memory of those that never had one.
    """
    histories = ledger.outcomes(model)
    chosen: dict[tuple[str, str | None, str], Answer] = {}
    for answer in ledger.answers(model, bundle):
        if answer.status == "refused" or answer.unit or (with_outcomes and answer.id not in histories):
            continue
        key = answer.origin.bundle, answer.id, "" if answer.id else answer.input_hash
        if (other := chosen.setdefault(key, answer)) is not answer:
            history = histories.get(answer.id or "")
            known = history[0].time if history else math.inf
            if _rank(answer, known) >= _rank(other, known):
                chosen[key] = answer
    found = []
    for answer in sorted(chosen.values(), key=lambda each: each.origin.time):
        history = histories.get(answer.id or "")
        is_known = history and history[-1].value is not None
        found.append(Case(answer, history[-1], history[0].time) if history and is_known else Case(answer))
    return found


def _rank(answer: Answer, known: float) -> tuple[bool, bool, float]:
    when = answer.origin.time
    return when <= known, not answer.origin.shadow, when if when <= known else -when
