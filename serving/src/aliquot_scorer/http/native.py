"""`/predict` and `/explain`."""

import re
from collections.abc import Container
from typing import Annotated, Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.http.endpoint import Call, Operation, Scoring, answer, decoded
from aliquot_scorer.http.excerpt import chosen_rows, is_recorded
from aliquot_scorer.http.live import ModelName
from aliquot_scorer.http.uploads import prepare_uploads, read_multipart
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.base import Result

MOST_EXPLAINED = 100
MULTIPART = "multipart/form-data"
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Samples(msgspec.Struct, forbid_unknown_fields=True):
    samples: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]


class Predictions(msgspec.Struct, omit_defaults=True, gc=False):
    model: ModelName
    results: list[Result]
    request_id: str | None = None  # in the ledger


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
    given: dict[str, float | None] | None = None  # of features that are inputs, on the file's scale
    spectrum: PreparedSpectrum | None = None


class Explanations(msgspec.Struct, omit_defaults=True):
    model: ModelName
    results: list[ExplainedResult]
    request_id: str | None = None


_SAMPLES = msgspec.json.Decoder(Samples)


def predict(call: Call) -> Scoring:
    """Score samples, or uploaded files."""
    return Scoring(
        _batch(call), lambda scored: answer(Predictions(call.live.name, scored.results(), call.request_id))
    )


def explain(call: Call) -> Response:
    """Score samples or uploaded files, and add SHAP values from the tracked model of the same version."""
    if call.service.explainer is None:
        raise HTTPException(
            501,
            "This server has the bundle alone, and SHAP needs the tracked model. "
            "Install Aliquot in full, and run `aliquot serve` in the study's folder.",
        )
    batch, scorer = chosen_rows(_batch(call), call.query.rows), call.live.scorer
    if len(batch.ids) > MOST_EXPLAINED:
        raise HTTPException(413, f"A request may have {MOST_EXPLAINED} samples explained. Choose `rows`.")
    # Not counted as traffic: a sample that is explained has usually been predicted already.
    call.note(batch, scored := scorer.score_batch(batch))
    results = scored.results()
    if refused := [result.reason for result in results if result.status == "refused"]:
        raise InputError(f"A refused sample cannot be explained. {refused[0]}")
    if is_repeated := is_recorded(call):
        call.entry = None
    attributions = call.service.explainer.explain(scorer, batch.matrix)
    axis, fields = scorer.columns.axis, msgspec.structs.asdict
    explained = [
        ExplainedResult(
            **fields(result),
            **fields(attribution),
            given=_given(scorer, row, attribution.values) if call.live.traits.are_named else None,
            spectrum=None if axis is None else _spectrum(axis, row, list(attribution.contributions)),
        )
        for result, attribution, row in zip(results, attributions, batch.matrix, strict=True)
    ]
    return answer(Explanations(call.live.name, explained, call.query.of if is_repeated else call.request_id))


def _batch(call: Call) -> Batch:
    if call.media_type == b"multipart/form-data":
        return prepare_uploads(
            call.live, read_multipart(call.headers[b"content-type"], call.body), call.query
        )
    samples = decoded(_SAMPLES, call.body, '{"samples": [{...}, ...]}').samples
    return call.live.prepare(samples, call.query.id, call.query.keep_going)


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
        query=("keep_going", "id", "site"),
    ),
    Operation(
        "POST",
        "/explain",
        explain,
        Explanations,
        (Samples, MULTIPART),
        "explaining",
        query=("keep_going", "id", "site", "rows", "of"),
    ),
]
