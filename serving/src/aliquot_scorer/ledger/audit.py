"""Who was told what, when, by which version."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from aliquot_scorer.ledger.records import Answer, Outcome, Prediction
from aliquot_scorer.ledger.store import Ledger


class PastOutcome(msgspec.Struct):
    time: str
    value: Any
    label: str


class Audited(msgspec.Struct):
    time: str
    version: str
    prediction: Prediction
    status: str
    id: str | None
    patient: str | None
    unit: str | None
    samples: int | None
    site: str | None
    scores: dict[str, float | None]
    shadow: bool
    request_id: str
    route: str
    model: str
    bundle: str
    input_hash: str
    outcomes: list[PastOutcome]  # oldest first


def audit(ledger: Ledger, model: str | None, name: str, with_shadows: bool = False) -> list[Audited]:
    """The answers for a sample, unit, patient or request, oldest first. Without a `model`, every model's."""
    found = [*ledger.find(model, [name]), *ledger.of_request(model, name)]
    answers = sorted(
        (each for each in found if with_shadows or not each.origin.shadow), key=lambda each: each.origin.time
    )
    ids = {each.id for each in answers if each.id}
    histories = {each: ledger.outcomes(each, ids) for each in {answer.origin.model for answer in answers}}
    return [_audited(each, histories[each.origin.model].get(each.id or "", [])) for each in answers]


def _audited(answer: Answer, history: list[Outcome]) -> Audited:
    origin = answer.origin
    return Audited(
        time=_moment(origin.time),
        version=origin.version,
        prediction=answer.prediction,
        status=answer.status,
        id=answer.id,
        patient=answer.patient,
        unit=answer.unit,
        samples=answer.samples,
        site=answer.site,
        scores=dict(zip(answer.score_names, answer.scores, strict=True)),
        shadow=origin.shadow,
        request_id=origin.request,
        route=origin.route,
        model=origin.model,
        bundle=origin.bundle,
        input_hash=answer.input_hash,
        outcomes=[PastOutcome(_moment(each.time), each.value, each.label) for each in history],
    )


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
