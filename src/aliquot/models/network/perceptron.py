"""The layers of a ReLU network: forward and backward, over one flat vector of parameters."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from aliquot.models.network.loss import Floats, cross_entropy, manifold_divergence
from aliquot_scorer.arrays import IntArray

Masks = Sequence[
    Floats | None
]  # for each hidden layer, 0 where a unit is dropped and 1 / (1 - rate) elsewhere


class Perceptron:
    """`layers` holds each layer's weights (inputs x outputs) and biases, as views of `parameters`."""

    def __init__(self, widths: Sequence[int], parameters: Floats) -> None:
        self.widths, self.parameters = tuple(widths), parameters
        self.layers: list[tuple[Floats, Floats]] = []
        start = 0
        for inputs, outputs in pairwise(widths):
            block = parameters[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            self.layers.append((block[:-1], block[-1]))
            start += block.size

    @classmethod
    def initial(cls, widths: Sequence[int], rng: np.random.Generator) -> Self:
        """Glorot's uniform weights and zero biases, in float32."""
        network = cls(widths, np.zeros(parameter_count(widths), np.float32))
        for weights, _ in network.layers:
            weights[:] = rng.uniform(-1, 1, weights.shape) * np.sqrt(6 / sum(weights.shape))
        return network

    def copy(self, dtype: type) -> Self:
        return type(self)(self.widths, self.parameters.astype(dtype))

    def forward(self, rows: Floats, masks: Masks = ()) -> list[Floats]:
        """The rows, each hidden layer's output, and the logits."""
        outputs = [rows]
        for depth, (weights, biases) in enumerate(self.layers):
            values = outputs[-1] @ weights
            values += biases
            if depth < len(self.layers) - 1:
                np.maximum(values, 0, out=values)
                if masks and (mask := masks[depth]) is not None:
                    values *= mask
            outputs.append(values)
        return outputs

    def backward(
        self, rows: Floats, labels: IntArray, class_weights: Floats, manifold: float, masks: Masks, into: Self
    ) -> tuple[float, float]:
        """The batch's cross-entropy and weighted manifold loss. The gradient of their sum goes `into`."""
        outputs = self.forward(rows, masks)
        entropy, error = cross_entropy(outputs[-1], labels, class_weights)
        divergence = 0.0
        for depth in reversed(range(len(self.layers))):
            weights_gradient, biases_gradient = into.layers[depth]
            np.matmul(outputs[depth].T, error, out=weights_gradient)
            np.add.reduce(error, axis=0, out=biases_gradient)
            if depth == 0:
                break
            error = (self.layers[depth][0] @ error.T).T  # this way round, BLAS packs the weights faster
            if manifold and depth == len(self.layers) - 1:
                divergence, pull = manifold_divergence(rows, outputs[depth])
                error += manifold * pull
            error = (outputs[depth] > 0) * error
            if masks and (mask := masks[depth - 1]) is not None:
                error *= mask
        return entropy, manifold * divergence

    def __reduce__(self) -> tuple[Any, ...]:
        return Perceptron, (self.widths, self.parameters)


def parameter_count(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
