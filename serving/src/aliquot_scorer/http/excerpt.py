"""Explaining some rows of a request that has been scored before."""

from aliquot_scorer.errors import InputError
from aliquot_scorer.http.endpoint import Call
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.ledger.records import Answer, LedgerEntry


def chosen_rows(batch: Batch, rows: str | None) -> Batch:
    """`rows` are positions among the results that the whole would get, from 1."""
    if rows is None:
        return batch
    numbers = [int(number) for number in rows.split(",")]
    if max(numbers) > len(batch.ids) or len(set(numbers)) < len(numbers):
        raise InputError(f"`rows` takes numbers from 1 to {len(batch.ids):,}, each once.")
    return batch.take([number - 1 for number in numbers])


def is_recorded(call: Call) -> bool:
    """Whether the request that `of` names got all of this call's answers. If not, they are news."""
    if call.query.of is None:
        return False
    if not (call.service.recorder and call.entry):
        raise InputError("`of` has no effect, as this server keeps no ledger. Leave it out.")
    earlier = call.service.recorder.ledger.of_request(call.live.name.name, call.query.of)
    told = {_mark(answer) for answer in earlier if not answer.origin.shadow}
    return all(_mark(answer) in told for answer in LedgerEntry.unpacked(call.entry.row).each())


def _mark(answer: Answer) -> tuple[object, ...]:
    return answer.origin.bundle, answer.id, answer.unit, answer.samples, answer.input_hash
