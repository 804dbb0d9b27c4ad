"""The Open Inference Protocol, version 2, with its binary tensor extension. Tensors hold raw values."""

import base64
import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from starlette.exceptions import HTTPException
from starlette.responses import Response

from aliquot_scorer import __version__
from aliquot_scorer.arrays import INPUT, OUTPUT
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.http.endpoint import Call, Operation, Scoring, answer, check_values, decoded
from aliquot_scorer.http.live import LiveModel
from aliquot_scorer.http.tensors import Tensor, TensorParameters, read_tensors, text_bytes
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.kinds.request import tensor
from aliquot_scorer.movement import moved
from aliquot_scorer.names import row_names
from aliquot_scorer.scored import picked
from aliquot_scorer.scorer import ScoredBatch

HEADER_LENGTH = "inference-header-content-length"
_TEXT_OUTPUTS = ("prediction", "status", "reason")


class OutputParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    binary_data: bool | None = None


class RequestedOutput(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    parameters: OutputParameters | None = None


class InferenceParameters(msgspec.Struct, forbid_unknown_fields=True):
    binary_data_output: bool = False


class InferenceRequest(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    inputs: Annotated[list[Tensor], msgspec.Meta(min_length=1)]
    id: str | None = None
    outputs: list[RequestedOutput] | None = None
    parameters: InferenceParameters | None = None


class InferenceResponse(msgspec.Struct, omit_defaults=True, gc=False):
    model_name: str
    model_version: str
    id: str
    outputs: list[Tensor]
    parameters: dict[str, str] | None = None  # a `warning` about the samples as a whole


_REQUEST = msgspec.json.Decoder(InferenceRequest)
_EVERY_OUTPUT = [RequestedOutput(name) for name in (OUTPUT, *_TEXT_OUTPUTS)]


def infer(call: Call) -> Scoring:
    """Score tensors."""
    live, body = _addressed(call), call.body
    stated = call.headers.get(HEADER_LENGTH.encode())
    if stated is not None and not (stated.isdigit() and len(stated) < 10 and int(stated) <= len(body)):
        raise InputError(
            "Inference-Header-Content-Length must be the length of the JSON that opens the body."
        )
    length = int(stated or 0) or len(body)
    request = decoded(_REQUEST, body[:length], '{"inputs": [{"name", "shape", "datatype", "data"}]}')
    check_values(sum(math.prod(given.shape) for given in request.inputs))
    batch = _batch(live, read_tensors(request.inputs, memoryview(body)[length:]))
    return Scoring(batch, partial(_respond, live, request, call.request_id, batch))


def _respond(
    live: LiveModel, request: InferenceRequest, request_id: str | None, batch: Batch, scored: ScoredBatch
) -> Response:
    outputs, binary = _outputs(request, scored)
    response = InferenceResponse(live.name.name, live.name.version, request.id or request_id or "", outputs)
    for warning in moved(live.scorer, batch):
        response.parameters = {"warning": warning}
    if not binary:
        return answer(response)
    head = msgspec.json.encode(response)
    return Response(
        b"".join([head, *binary]), 200, {HEADER_LENGTH: str(len(head))}, "application/octet-stream"
    )


def model_metadata(call: Call) -> Response:
    """The tensors that the model takes and gives."""
    live = _addressed(call)
    rule, classes = live.scorer.rule, live.scorer.classes
    meaning = {"classes": classes} if classes else {"columns": rule.outputs}
    types = dict.fromkeys(_TEXT_OUTPUTS, "BYTES")
    types |= dict.fromkeys(rule.numbers(np.empty((0, len(rule.outputs)))), "FP64")
    outputs = [tensor(OUTPUT, "FP64", len(rule.outputs), **meaning)]
    return answer(
        {
            "name": live.name.name,
            "versions": [live.name.version],
            "platform": "onnx_onnxv1",
            "inputs": live.schema.tensors(),
            "outputs": outputs + [tensor(name, datatype) for name, datatype in types.items()],
        }
    )


def model_ready(call: Call) -> Response:
    """Whether this model, or this version of it, is the one served."""
    return answer({"name": _addressed(call).name.name, "ready": True})


def server_metadata(call: Call) -> Response:
    """The server's name, version and extensions."""
    return answer({"name": "aliquot-scorer", "version": __version__, "extensions": ["binary_tensor_data"]})


def server_live(call: Call) -> Response:
    """Whether the server is up. It listens only once it has a model."""
    return answer({"live": True, "ready": call.service.is_recording is not False})


def server_ready(call: Call) -> Response:
    """Whether it can answer, which it cannot while its ledger fails."""
    call.service.check_ready()
    return server_live(call)


def _addressed(call: Call) -> LiveModel:
    served = call.live.name
    if call.path["name"] != served.name or call.path.get("version", served.version) != served.version:
        raise HTTPException(404, f"This server has the model {served.name!r}, version {served.version}.")
    return call.live


def _batch(live: LiveModel, arrays: dict[str, NDArray[Any]]) -> Batch:
    names = live.scorer.columns.names
    if live.traits.are_named and INPUT in arrays and INPUT not in names:
        matrix = arrays[INPUT]
        if len(arrays) > 1:
            others = listing(name for name in arrays if name != INPUT)
            raise InputError(f"{INPUT!r} holds every input, so {others} would have no effect. Send it alone.")
        if matrix.shape[1:] != (len(names),):
            raise InputError(f"{INPUT!r} must have the shape [samples, {len(names)}]: {listing(names)}.")
        live.check_count(len(matrix))
        if (
            live.traits.are_unchanged
            and not live.levels
            and matrix.dtype != object
            and not np.count_nonzero(np.isinf(matrix))
        ):
            return Batch(row_names(len(matrix)), matrix)
        arrays = dict(zip(names, matrix.T, strict=True))
    arrays = live.schema.per_sample(arrays)
    if len({len(array) for array in arrays.values()}) > 1:
        raise InputError("The tensors differ in their first dimension, which counts the samples.")
    live.check_count(len(next(iter(arrays.values()))))
    columns = [_values(array, name in live.in_base64) for name, array in arrays.items()]
    return live.prepare([dict(zip(arrays, row, strict=True)) for row in zip(*columns, strict=True)])


def _values(array: NDArray[Any], is_binary: bool) -> list[Any]:
    """One value a sample, as JSON would give it."""
    values = (array[:, 0] if array.shape[1:] == (1,) else array).tolist()
    return [
        (base64.b64encode(value) if is_binary else value).decode(errors="replace")
        if isinstance(value, bytes)
        else value
        for value in values
    ]


def _outputs(request: InferenceRequest, scored: ScoredBatch) -> tuple[list[Tensor], list[bytes]]:
    all_binary = request.parameters is not None and request.parameters.binary_data_output
    predictions, statuses, reasons = zip(*scored.answers, strict=True)
    texts: dict[str, Sequence[str]] = {
        "prediction": predictions,
        "status": statuses,
        "reason": [each or "" for each in reasons],
    }
    picks, own = scored.picks, scored.rule.numbers(scored.scores)
    numbers = {OUTPUT: scored.scores, **own}
    wanted = request.outputs or ([*_EVERY_OUTPUT, *map(RequestedOutput, own)] if own else _EVERY_OUTPUT)
    outputs, binary = [], []
    for name, wish in {each.name: each.parameters for each in wanted}.items():
        if name in numbers:
            output = Tensor(name, list(numbers[name].shape), "FP64")
        elif name in texts:
            output = Tensor(name, [len(picks)], "BYTES")
        else:
            raise InputError(f"There is no output {name!r}. Choose from {listing(numbers | texts)}.")
        if all_binary if wish is None or wish.binary_data is None else wish.binary_data:
            binary.append(
                numbers[name].astype("<f8", copy=False).tobytes()
                if name in numbers
                else text_bytes(texts[name], picks)
            )
            output.parameters = TensorParameters(len(binary[-1]))
        elif name in numbers:
            output.data = numbers[name].ravel().tolist()
        else:
            output.data = list(picked(texts[name], picks))
        outputs.append(output)
    return outputs, binary


_MODELS = ("/v2/models/{name}", "/v2/models/{name}/versions/{version}")
OPERATIONS = [
    *(
        Operation(
            "POST", f"{at}/infer", infer, InferenceResponse, (InferenceRequest,), "scoring", query=("site",)
        )
        for at in _MODELS
    ),
    *(Operation("GET", at, model_metadata, dict) for at in _MODELS),
    *(Operation("GET", f"{at}/ready", model_ready, dict) for at in _MODELS),
    Operation("GET", "/v2", server_metadata, dict),
    Operation("GET", "/v2/health/live", server_live, dict, is_public=True),
    Operation("GET", "/v2/health/ready", server_ready, dict, is_public=True),
]
