"""MLflow's scoring protocol, so that a client of `mlflow models serve` needs only another address."""

import json
from dataclasses import replace
from typing import Any, Generic, Literal

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from aliquot_scorer.errors import InputError
from aliquot_scorer.http.endpoint import JSON, Call, Operation, Scoring, answer, check_json
from aliquot_scorer.http.live import LiveModel, ModelName
from aliquot_scorer.http.plain import Record
from aliquot_scorer.http.uploads import FILE, Upload, prepare_uploads
from aliquot_scorer.kinds.base import Batch, Sample
from aliquot_scorer.movement import moved
from aliquot_scorer.names import Place, row_name
from aliquot_scorer.pool import Pool
from aliquot_scorer.scorer import ScoredBatch
from aliquot_scorer.targets.base import Result

CSV = "text/csv"
_FORMS = "exactly one of dataframe_split, dataframe_records, instances and inputs"

Rows = list[dict[str, Any] | list[Any]] | dict[str, list[Any]]


class SplitFrame(msgspec.Struct, forbid_unknown_fields=True):
    data: list[list[Any]]
    columns: list[str | int | float] | None = None
    index: list[Any] | None = None  # names the rows that have no id


class Params(msgspec.Struct, forbid_unknown_fields=True):
    output: Literal["probabilities", "prediction", "results", "units"] = "probabilities"


class Invocation(msgspec.Struct, forbid_unknown_fields=True):
    dataframe_split: SplitFrame | None = None
    dataframe_records: list[dict[str, Any]] | None = None
    instances: Rows | None = None
    inputs: Rows | None = None
    params: Params | None = None


class _PlainInvocation(msgspec.Struct, Generic[Record], forbid_unknown_fields=True):
    dataframe_records: list[Record] | None = None
    instances: list[Record] | None = None
    inputs: list[Record] | None = None
    params: Params | None = None


class InvocationAnswer(msgspec.Struct, omit_defaults=True):
    # As the tracked model gives them: by default, a probability for each of `classes`.
    predictions: list[list[float] | float | str | dict[str, Any]]
    classes: tuple[str, ...]
    model: ModelName
    results: list[Result]
    request_id: str | None = None  # in the ledger
    warnings: list[str] = []  # about the samples as a whole


def invocations(call: Call) -> Scoring:
    """Score JSON or CSV in MLflow's formats."""
    live, params = call.live, Params()
    if call.media_type == CSV.encode():
        batch = prepare_uploads(live, [Upload(FILE, "request.csv", call.body)])
    elif call.media_type == JSON.encode():
        batch, params = _of_json(live, call.body)
    else:
        raise HTTPException(415, f"Send {JSON} or {CSV}, and say which in Content-Type.")

    def respond(scored: ScoredBatch) -> Response:
        results = scored.results()
        predictions: list[Any] = scored.scores.tolist()
        if params.output == "prediction":
            predictions = [result.prediction for result in results]
        elif params.output != "probabilities":
            pooled = scored.units.results() if scored.units else None
            header, rows = live.scorer.table(pooled or results, bool(pooled))
            predictions = [dict(zip(header, row, strict=True)) for row in rows]
        return answer(
            InvocationAnswer(
                predictions,
                live.scorer.classes,
                live.name,
                results,
                call.request_id,
                moved(live.scorer, batch),
            )
        )

    return Scoring(batch, respond)


def _of_json(live: LiveModel, body: bytes) -> tuple[Batch, Params]:
    check_json(body)
    if (plain := live.plain.decoded(body, _PlainInvocation)) and (batch := _of_records(live, plain)):
        return batch, plain.params or Params()
    invocation = _invocation(body)
    (rows, names), params = _rows(live, invocation), invocation.params or Params()
    if params.output == "units":
        batch = _of_units(live, _samples(rows, names))
    else:
        batch = (None if dict in map(type, rows) else live.plain.of_rows(rows, names)) or live.prepare(
            _samples(rows, names)
        )
    if invocation.dataframe_split and invocation.dataframe_split.index is not None:
        batch = _under_index(batch, invocation.dataframe_split.index)
    return batch, params


def _of_records(live: LiveModel, invocation: _PlainInvocation[Any]) -> Batch | None:
    given = [
        form
        for form in (invocation.dataframe_records, invocation.instances, invocation.inputs)
        if form is not None
    ]
    if len(given) != 1 or (invocation.params and invocation.params.output == "units"):
        return None
    live.check_count(len(given[0]))
    return live.plain.of_records(given[0])


def _of_units(live: LiveModel, samples: list[Sample]) -> Batch:
    live.check_count(len(samples))
    Pool(live.scorer).require_units(batch := live.scorer.intake(pools=True).samples(samples))
    return batch


def ping(call: Call) -> Response:
    """Whether the server is up."""
    call.service.check_ready()
    return Response("\n", media_type="text/plain")


def _invocation(body: bytes) -> Invocation:
    try:
        # NaN is not JSON, but is how pandas users send a gap. One letter is found much sooner than three.
        if b"N" in body and b"NaN" in body:
            body = msgspec.json.encode(
                json.loads(body, parse_constant=lambda name: None if name == "NaN" else name)
            )
        return msgspec.json.decode(body, type=Invocation)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"The request cannot be read: {error}. Send JSON with {_FORMS}.") from None


def _under_index(batch: Batch, index: list[Any]) -> Batch:
    if len(index) != len(batch.ids):
        raise InputError(f"The request's `index` has {len(index)} labels for {len(batch.ids)} rows.")
    pairs = zip(batch.ids, index, strict=True)
    return replace(batch, ids=[row_name(label) if isinstance(name, Place) else name for name, label in pairs])


def _rows(live: LiveModel, invocation: Invocation) -> tuple[list[Any], tuple[str, ...]]:
    """Each is a sample, or has a value for each of the names."""
    forms = invocation.dataframe_split, invocation.dataframe_records, invocation.instances, invocation.inputs
    given: list[Any] = [form for form in forms if form is not None]
    if len(given) != 1:
        raise InputError(f"The request must have {_FORMS}.")
    rows, names = given[0], live.scorer.columns.names
    if isinstance(rows, SplitFrame):
        names = names if rows.columns is None else tuple(map(str, rows.columns))
        rows = rows.data
    elif isinstance(rows, dict):
        if len({len(column) for column in rows.values()}) > 1:
            raise InputError("The request's columns differ in length. Give each one value a sample.")
        rows, names = list(zip(*rows.values(), strict=True)), tuple(rows)
    if len(set(names)) < len(names):
        raise InputError("The request names a column twice. Give each once.")
    live.check_count(len(rows))
    if set(map(len, rows)) != {len(names)}:
        for number, row in enumerate(rows, start=1):
            if not isinstance(row, dict) and len(row) != len(names):
                raise InputError(f"Sample {number} has {len(row)} values for {len(names)} columns.")
    return rows, names


def _samples(rows: list[Any], names: tuple[str, ...]) -> list[Sample]:
    return [row if isinstance(row, dict) else dict(zip(names, row, strict=True)) for row in rows]


def _problem(message: str) -> dict[str, str]:
    return {"error": message, "error_code": "BAD_REQUEST", "message": message}


OPERATIONS = [
    Operation(
        "POST",
        "/invocations",
        invocations,
        InvocationAnswer,
        (Invocation, CSV),
        "scoring",
        problem=_problem,
        query=("site",),
    ),
    Operation("GET", "/ping", ping, "text/plain", is_public=True),
]
