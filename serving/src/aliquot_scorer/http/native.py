"""`/predict` and `/explain`."""

import re
from collections.abc import Container
from functools import cache
from typing import Annotated, Any, Generic

import msgspec
import numpy as np
from starlette.exceptions import HTTPException
from starlette.responses import Response

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.http.block_uploads import prepare_blocks
from aliquot_scorer.http.endpoint import Call, Operation, Scoring, answer, check_json, decoded
from aliquot_scorer.http.excerpt import chosen_rows, is_recorded
from aliquot_scorer.http.live import ModelName
from aliquot_scorer.http.plain import Record
from aliquot_scorer.http.sources import Attribution
from aliquot_scorer.http.uploads import prepare_uploads, read_multipart
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.movement import moved
from aliquot_scorer.pool import with_units
from aliquot_scorer.scored import ScoredBatch
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.base import Result, own_fields
from aliquot_scorer.units import UNIT

MOST_EXPLAINED = 100
MOST_POOLED = 2_000  # samples whose explanations add up to those of a request's units
MULTIPART = "multipart/form-data"
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Samples(msgspec.Struct, forbid_unknown_fields=True):
    samples: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]


class _PlainSamples(msgspec.Struct, Generic[Record], forbid_unknown_fields=True, gc=False):
    samples: Annotated[list[Record], msgspec.Meta(min_length=1)]


class Predictions(msgspec.Struct, omit_defaults=True, gc=False):
    model: ModelName
    results: list[Result]
    request_id: str | None = None  # in the ledger
    units: list[Result] | None = None  # those that the request declares, if the model has units
    warnings: list[str] = []  # about the samples as a whole


class PreparedSpectrum(msgspec.Struct):
    """The spectrum as the model saw it, and the wavenumbers that each feature reads."""

    wavenumbers: list[float]
    intensities: list[float]
    positions: dict[str, list[float]]


class ExplainedResult(Result, kw_only=True):
    explained_class: str
    scale: str
    base_value: float
    contributions: dict[str, float]
    values: dict[str, float | None]
    by_block: dict[str, float] | None = None
    given: dict[str, float | None] | None = None  # of features that are inputs, on the file's scale
    spectrum: PreparedSpectrum | None = None


class Explanations(msgspec.Struct, omit_defaults=True):
    model: ModelName
    results: list[ExplainedResult]
    request_id: str | None = None
    units: list[ExplainedResult] | None = None


_SAMPLES = msgspec.json.Decoder(Samples)


def predict(call: Call) -> Scoring:
    """Score samples, or uploaded files."""

    batch = _batch(call)

    def respond(scored: ScoredBatch) -> Response:
        units = scored.units.results() if scored.units else [] if call.live.scorer.manifest.unit else None
        return answer(
            Predictions(
                call.live.name, scored.results(), call.request_id, units, moved(call.live.scorer, batch)
            )
        )

    return Scoring(batch, respond)


def explain(call: Call) -> Response:
    """Score samples or uploaded files, and add SHAP values from the tracked model of the same version."""
    if call.service.explainer is None:
        raise HTTPException(
            501,
            "This server has the bundle alone, and SHAP needs the tracked model. "
            "Install Aliquot in full, and run `aliquot serve` in the study's folder.",
        )
    whole, scorer = _batch(call), call.live.scorer
    batch = chosen_rows(whole, call.query.rows)
    if (units_only := call.query.units_only) and UNIT not in batch.about:
        raise InputError(
            "`units_only` has no effect, as the model pools none of these samples. Leave it out."
        )
    if len(batch.ids) > MOST_EXPLAINED and not units_only:
        raise HTTPException(413, f"A request may have {MOST_EXPLAINED} samples explained. Choose `rows`.")
    # Not counted as traffic: a sample that is explained has usually been predicted already.
    call.note(batch, scored := with_units(scorer, batch, scorer.score_batch(batch), among=whole))
    results, of_units = [] if units_only else scored.results(), scored.units.results() if scored.units else []
    if scored.units and sum(map(len, scored.units.pooled_rows)) > MOST_POOLED:
        raise HTTPException(413, f"The units to explain may pool {MOST_POOLED:,} samples. Send fewer units.")
    if refused := [result.reason for result in (*results, *of_units) if result.status == "refused"]:
        raise InputError(f"A refused sample cannot be explained. {refused[0]}")
    if is_repeated := is_recorded(call):
        call.entry = None
    explainer = call.service.explainer
    explained = (
        _explained(call, results, explainer.explain(scorer, batch.matrix), batch.matrix) if results else []
    )
    units: list[ExplainedResult] | None = [] if scorer.manifest.unit else None
    if scored.units and (pooled := [batch.matrix[rows] for rows in scored.units.pooled_rows]):
        means = np.array([rows.mean(axis=0) for rows in pooled])
        units = _explained(call, of_units, explainer.explain_units(scorer, pooled), means)
    request_id = call.query.of if is_repeated else call.request_id
    return answer(Explanations(call.live.name, explained, request_id, units))


def _explained(
    call: Call, results: list[Result], attributions: list[Attribution], matrix: FloatArray
) -> list[ExplainedResult]:
    scorer = call.live.scorer
    axis, fields = scorer.columns.axis, msgspec.structs.asdict
    return [
        _explained_type(scorer.rule.result_type)(
            **fields(result),
            **fields(attribution),
            given=_given(scorer, row, attribution.values)
            if call.live.traits.are_named or scorer.blocks
            else None,
            spectrum=None if axis is None else _spectrum(axis, row, list(attribution.contributions)),
        )
        for result, attribution, row in zip(results, attributions, matrix, strict=True)
    ]


@cache
def _explained_type(result: type[Result]) -> Any:
    """`ExplainedResult`, with the fields of a target's own results."""
    fields = own_fields(result).items()
    return msgspec.defstruct(ExplainedResult.__name__, fields, bases=(ExplainedResult,), kw_only=True)


def _batch(call: Call) -> Batch:
    if call.media_type == b"multipart/form-data":
        if call.live.scorer.blocks:
            return prepare_blocks(call)
        texts = [UNIT] if call.live.scorer.manifest.unit else []
        uploads = read_multipart(call.headers[b"content-type"], call.body, texts)
        return prepare_uploads(call.live, uploads, call.query, pools=True)
    if not (call.query.id or call.query.unit or call.query.keep_going) and (batch := _plain(call)):
        return batch
    samples = decoded(_SAMPLES, call.body, '{"samples": [{...}, ...]}').samples
    if call.live.scorer.manifest.unit or call.query.unit:
        call.live.check_count(len(samples))
        return call.live.scorer.intake(call.query.id, call.query.keep_going, True, call.query.unit).samples(
            samples
        )
    return call.live.prepare(samples, call.query.id, call.query.keep_going)


def _plain(call: Call) -> Batch | None:
    live = call.live
    check_json(call.body)
    if live.scorer.manifest.unit or not (request := live.plain.decoded(call.body, _PlainSamples)):
        return None
    live.check_count(len(request.samples))
    return live.plain.of_records(request.samples)


def _given(scorer: Scorer, row: FloatArray, features: Container[str]) -> dict[str, float | None]:
    values = scorer.preparation.as_given(row[None])[0].tolist()
    return {name: value for name, value in zip(scorer.columns.names, values, strict=True) if name in features}


def _spectrum(axis: FloatArray, intensities: FloatArray, features: list[str]) -> PreparedSpectrum:
    """Points, bands and ratios are named by their wavenumbers, as in `1003/1156`."""
    positions = {
        name: [float(part) for part in parts]
        for name in features
        if all(map(_NUMBER.fullmatch, parts := name.split("/")))
    }
    return PreparedSpectrum(axis.tolist(), intensities.tolist(), positions)


OPERATIONS = [
    Operation(
        "POST",
        "/predict",
        predict,
        Predictions,
        (Samples, MULTIPART),
        "scoring",
        query=("keep_going", "id", "site", "unit"),
    ),
    Operation(
        "POST",
        "/explain",
        explain,
        Explanations,
        (Samples, MULTIPART),
        "explaining",
        query=("keep_going", "id", "site", "rows", "of", "unit", "units_only"),
    ),
]
