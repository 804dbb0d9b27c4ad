"""Tensors of the Open Inference Protocol, as JSON and in its binary extension."""

import math
import struct
from collections.abc import Sequence
from functools import reduce
from operator import iadd
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from aliquot_scorer.doubles import of_many_floats
from aliquot_scorer.errors import InputError
from aliquot_scorer.scored import picked

_LENGTH = struct.Struct("<I")
_DTYPES = {
    "BOOL": "?",
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}
Datatype = Literal[*_DTYPES, "BYTES"]  # type: ignore[valid-type]
Size = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
Dimension = Annotated[int, msgspec.Meta(ge=1, le=2**31)]


class TensorParameters(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    binary_data_size: Size | None = None


class Tensor(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    name: str
    shape: Annotated[list[Dimension], msgspec.Meta(min_length=1, max_length=2)]
    datatype: Datatype
    data: list[Any] | None = None  # row by row, flat or nested
    parameters: TensorParameters | None = None


def read_tensors(tensors: Sequence[Tensor], binary: memoryview) -> dict[str, NDArray[Any]]:
    """Float64 arrays, with NaN for null. BYTES are objects: text from JSON, bytes from `binary`."""
    arrays, start = {}, 0
    for tensor in tensors:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if size is not None and tensor.data:
            raise InputError(f"The tensor {tensor.name!r} has both `data` and `binary_data_size`. Send one.")
        try:
            values = _from_json(tensor) if size is None else _from_bytes(tensor, binary[start : start + size])
            arrays[tensor.name] = values.reshape(tensor.shape)
        except (ValueError, TypeError, OverflowError, struct.error):
            raise InputError(
                f"The tensor {tensor.name!r} does not hold the {math.prod(tensor.shape):,} values of type "
                f"{tensor.datatype} that its shape states."
            ) from None
        tensor.data = None  # freed soonest while the processor's cache holds it
        start += size or 0
    if start != len(binary):
        raise InputError(f"The tensors state {start:,} bytes of binary data, and {len(binary):,} were sent.")
    if len(arrays) < len(tensors):
        raise InputError("Two tensors have the same name. Send each once.")
    return arrays


def text_bytes(texts: Sequence[str], picks: Sequence[int]) -> bytes:
    """Each picked text after its length."""
    encoded = [_LENGTH.pack(len(data := text.encode())) + data for text in texts]
    # Texts are joined several times sooner than bytes, and Latin-1 has a character for each byte.
    return "".join(picked([each.decode("latin-1") for each in encoded], picks)).encode("latin-1")


def _from_json(tensor: Tensor) -> NDArray[Any]:
    values = tensor.data or []
    if values and isinstance(values[0], list):
        if (
            len({len(row) for row in msgspec.convert(values, list[list])}) > 1
            or len(values) != tensor.shape[0]
        ):
            raise ValueError
        values = reduce(iadd, values, [])
    if tensor.datatype == "BYTES":
        return np.array(msgspec.convert(values, list[str | None]), dtype=object)
    if (floats := of_many_floats(values)) is not None:
        return floats
    try:
        return np.frombuffer(struct.pack(f"{len(values)}d", *values))  # twice as quick as np.array
    except struct.error:
        return np.array(msgspec.convert(values, list[float | bool | None]), dtype=np.float64)


def _from_bytes(tensor: Tensor, data: memoryview) -> NDArray[Any]:
    if tensor.datatype != "BYTES":
        # A copy, because the JSON before it leaves the data unaligned.
        return np.frombuffer(data, _DTYPES[tensor.datatype]).astype(np.float64)
    items, end = [], 0
    for _ in range(math.prod(tensor.shape)):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, end)[0]
        items.append(bytes(data[start:end]))
    if end != len(data):
        raise ValueError
    return np.array(items, dtype=object)
