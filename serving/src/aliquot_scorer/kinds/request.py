"""What a raw sample looks like in a request: as JSON, as tensors, and by example."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

Schema = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


class RequestSchema(ABC):
    @abstractmethod
    def properties(self) -> dict[str, Schema]:
        """Each field of a sample, in JSON Schema. A tensor gives a field in base64 as plain bytes."""

    @abstractmethod
    def tensors(self) -> list[Schema]:
        """The same fields in the Open Inference Protocol."""

    @abstractmethod
    def example(self, usual: Sequence[float]) -> dict[str, Any]:
        """A sample that can be scored. `usual` has a familiar value for each prepared column."""

    def per_sample(self, arrays: Arrays) -> Arrays:
        """The tensors, with any that all samples share repeated for each."""
        return arrays


def tensor(name: str, datatype: str, *shape: int, **parameters: Any) -> Schema:
    """A tensor's metadata in the Open Inference Protocol. Its first dimension counts samples."""
    described = {"name": name, "datatype": datatype, "shape": [-1, *shape]}
    return described | ({"parameters": parameters} if parameters else {})
