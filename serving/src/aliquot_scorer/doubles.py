"""Python's numbers as an array, several times sooner than NumPy makes one of a list."""

from typing import Any

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray

_FEW = 64  # values, for which NumPy is as quick
_PACKED = np.dtype([("type", "u1"), ("value", ">f8")])  # a float in MessagePack
_FLOAT = b"\xcb"
_NUMBERS = list[float | None]


def of_many_floats(values: list[Any]) -> FloatArray | None:
    """None unless they are many, and all are floats."""
    if (count := len(values)) <= _FEW:
        return None
    try:
        packed = msgspec.msgpack.encode(values)
    except (TypeError, ValueError, OverflowError, RecursionError):
        return None
    start = 3 if count < 2**16 else 5  # after the list's type and length
    if packed[start :: _PACKED.itemsize] != _FLOAT * count:
        return None
    return np.frombuffer(packed, _PACKED, offset=start)["value"].astype(np.float64)


def doubles(values: list[Any]) -> FloatArray:
    """With NaN for None. What is no number, such as True, is a `msgspec.ValidationError`."""
    if (floats := of_many_floats(values)) is not None:
        return floats
    values = msgspec.convert(values, _NUMBERS)  # whole numbers become floats
    if (floats := of_many_floats(values)) is not None:
        return floats
    return np.fromiter(values, np.float64, len(values))
