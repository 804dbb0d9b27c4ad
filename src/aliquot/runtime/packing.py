"""Typed results on disk, as MessagePack: arrays and NaN survive, and nothing is a pickle."""

from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

Value = TypeVar("Value")


def save(value: object, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(msgspec.msgpack.encode(value, enc_hook=_packed))


def load(file: Path, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(
        file.read_bytes(), type=kind, dec_hook=lambda _, array: np.load(BytesIO(array))
    )


def _packed(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    np.save(array := BytesIO(), value, allow_pickle=False)
    return array.getvalue()
