"""A recalibration that is a straight line on the scale on which the calibration is one."""

from typing import ClassVar, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import OUTPUT, FloatArray
from aliquot_scorer.errors import InputError


class LineAdjustment(msgspec.Struct, frozen=True):
    """For a calibration with a `slope` and `intercepts`. One on another scale overrides `apply`."""

    slope: float
    shifts: tuple[float, ...]

    # The operators that the calibration ends in. Its last `Mul` is by the slope; the intercepts follow.
    graph_end: ClassVar[tuple[str, ...]] = "Mul", "Add"

    @classmethod
    def none(cls, width: int) -> Self:
        return cls(1.0, (0.0,) * width)

    @property
    def is_none(self) -> bool:
        return self.slope == 1 and not any(self.shifts)

    def apply(self, scores: FloatArray) -> FloatArray:
        return self.slope * scores + self.shifts

    def after(self, earlier: Self) -> Self:
        return type(self)(*self._composed(earlier.slope, earlier.shifts))

    def undone(self) -> Self:
        return type(self)(1 / self.slope, tuple(-shift / self.slope for shift in self.shifts))

    def of_calibration(self, fields: dict[str, object]) -> dict[str, object]:
        """A calibration's fields, with this adjustment worked in."""
        slope, intercepts = self._composed(fields["slope"], fields["intercepts"])
        return {"slope": slope, "intercepts": intercepts}

    def of_graph(self, graph: bytes) -> tuple[bytes, dict[str, object]]:
        """The graph with two other constants in the calibration that it ends in, and that one's fields."""
        import onnx
        from onnx import numpy_helper

        model = onnx.load_from_string(graph)
        makers = {node.output[0]: node for node in model.graph.node}
        constants = {tensor.name: tensor for tensor in model.graph.initializer}
        tail = [makers[OUTPUT]]
        while len(tail) <= len(self.graph_end) and tail[-1].input[0] in makers:
            tail.append(makers[tail[-1].input[0]])
        if [node.op_type for node in tail[::-1]] != [*self.graph_end, "Identity"]:
            raise InputError("This version's graph does not end in a calibration that Aliquot wrote.")
        product = next(at for at, node in enumerate(tail) if node.op_type == "Mul")
        held = {
            "intercepts": constants[tail[product - 1].input[1]],
            "slope": constants[tail[product].input[1]],
        }
        fields = self.of_calibration({key: numpy_helper.to_array(each) for key, each in held.items()})
        for key, tensor in held.items():
            tensor.CopyFrom(numpy_helper.from_array(np.array(fields[key]), tensor.name))
        return model.SerializeToString(), fields

    def _composed(self, slope: object, intercepts: object) -> tuple[float, tuple[float, ...]]:
        shifts = self.slope * np.asarray(intercepts, dtype=float) + self.shifts
        return self.slope * float(np.asarray(slope, dtype=float)), tuple(shifts.tolist())
