"""A small multilayer perceptron, for the clinical and the proteomics recipes alike."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from aliquot.cohort.folds import inner_splits
from aliquot.estimators.notes import FitNote
from aliquot.models.base import Classifier
from aliquot.models.network.loss import Floats, cross_entropy, log_softmax
from aliquot.models.network.perceptron import Masks, Perceptron, parameter_count
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import suggestion

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

MOST_PARAMETERS = 50_000_000
MOST_MANIFOLD_ROWS = 2048  # the manifold loss holds a dozen matrices of batch x batch
_STOPPING_FOLDS = 7  # one of them is held out
_CHOICES = {"optimiser": ("adam", "adamw"), "schedule": ("constant", "cosine")}

Rows = tuple[Floats, IntArray]


@dataclass
class History:
    """Each list has one entry per epoch, or none if it does not apply."""

    loss: list[float] = field(default_factory=list)  # weighted cross-entropy over the batches, with dropout
    manifold: list[float] = field(default_factory=list)  # the rest of the training loss
    stopping_loss: list[float] = field(default_factory=list)  # on the patients held out for early stopping
    watched_loss: list[list[float]] = field(default_factory=list)  # for each set of rows in `watch`
    watched_accuracy: list[list[float]] = field(default_factory=list)
    kept_epoch: int = 0  # counted from 1


class NetworkClassifier(Classifier):
    """ReLU layers and a softmax, trained in float32 and applied in float64. Standardise its input.

    The defaults are those of the code released with Sun et al. (2022), less its class weights.

    With `patience`, a seventh of the patients is held out, training stops when their loss has not
    fallen for that many epochs, and the best epoch is kept. After a sampler nothing is held out,
    because synthetic rows (group -1) are blends of the very patients who would be: all `epochs` run.

    Args:
        hidden: The width of each hidden layer.
        dropout: One rate, or one for each hidden layer.
        optimiser: "adam", or "adamw", which keeps the weight decay out of the gradient.
        learning_rate, weight_decay: The optimiser's.
        schedule: Of the learning rate: "constant" or "cosine".
        epochs, batch_size: The most passes over the rows, and the rows in each step.
        patience: Epochs without progress before it stops. None runs them all.
        class_weights: "balanced", or one weight for each class.
        manifold: Weighs a loss that keeps similar rows close in the last hidden layer.
        random_state: Seeds the first weights, the batches, dropout and the held-out patients.
    """

    def __init__(
        self,
        hidden: Sequence[int] = (100, 10),
        *,
        dropout: float | Sequence[float] = 0.0,
        optimiser: str = "adamw",
        learning_rate: float = 0.002,
        weight_decay: float = 0.05,
        schedule: str = "constant",
        epochs: int = 100,
        batch_size: int = 128,
        patience: int | None = None,
        class_weights: str | Sequence[float] | None = None,
        manifold: float = 0.001,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.dropout = dropout
        self.optimiser = optimiser
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.schedule = schedule
        self.epochs = epochs
        self.batch_size = batch_size
        self.patience = patience
        self.class_weights = class_weights
        self.manifold = manifold
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, watch: Sequence[Rows] = ()
    ) -> Self:
        """The loss and accuracy on each `(X, y)` in `watch` go into `history_`, and change nothing else."""
        matrix, labels = self._training_data(X, y)
        widths = (matrix.shape[1], *np.atleast_1d(np.asarray(self.hidden)).tolist(), len(self.classes_))
        self._check_settings(widths)
        rng = np.random.default_rng(self.random_state)
        network = Perceptron.initial(widths, rng)
        weights = self._class_weights(labels)
        training, stopping = self._hold_out((matrix.astype(np.float32), labels), groups)
        watched = [(np.asarray(rows, np.float32), self.classes_.searchsorted(truth)) for rows, truth in watch]
        history = History(watched_loss=[[] for _ in watch], watched_accuracy=[[] for _ in watch])
        for epoch, (loss, manifold) in enumerate(self._epochs(network, training, weights, rng), start=1):
            if not math.isfinite(loss + manifold):
                raise ValueError("Training diverged. Put `scale` before it, or lower its learning_rate.")
            history.loss.append(loss)
            history.manifold.append(manifold)
            for position, rows in enumerate(watched):
                loss, accuracy = _measure(network, rows, weights)
                history.watched_loss[position].append(loss)
                history.watched_accuracy[position].append(accuracy)
            if stopping is None:
                continue
            history.stopping_loss.append(_measure(network, stopping, weights)[0])
            if history.stopping_loss[-1] <= min(history.stopping_loss):
                history.kept_epoch, self.network_ = epoch, network.copy(np.float64)
            elif epoch - history.kept_epoch == self.patience:
                break
        if stopping is None:
            history.kept_epoch, self.network_ = self.epochs, network.copy(np.float64)
        self.history_ = history
        return self

    def latent(self, X: ArrayLike) -> Floats:
        """The output of the last hidden layer."""
        rows = self._scoring_data(X)
        return self.network_.forward(rows)[-2]

    def to_onnx(self, graph: "Graph", x: str) -> str:
        *hidden, last = self.network_.layers
        for layer in hidden:
            x = graph.op("Relu", graph.affine(x, *layer))
        return graph.probabilities(graph.affine(x, *last), len(self.classes_))

    def _proba(self, X: FloatArray) -> FloatArray:
        # In blocks, or the wide layers of SHAP's many rows would leave the cache and fill the memory.
        blocks = np.array_split(X, 1 + len(X) // 512)
        return np.exp(log_softmax(np.concatenate([self.network_.forward(block)[-1] for block in blocks])))

    def _epochs(
        self, network: Perceptron, training: Rows, weights: Floats, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        """Train `network` in place, giving the two mean losses after each epoch."""
        from aliquot.models.network.adam import Adam  # scoring does without numba

        matrix, labels = training
        optimiser = Adam(network.parameters, self.weight_decay, decoupled=self.optimiser == "adamw")
        gradient = network.copy(np.float32)
        rates = np.broadcast_to(self.dropout, len(network.layers) - 1).tolist()
        for epoch in range(self.epochs):
            decay = (1 + math.cos(math.pi * epoch / self.epochs)) / 2 if self.schedule == "cosine" else 1
            order = rng.permutation(len(labels))
            entropy = divergence = 0.0
            for start in range(0, len(order), self.batch_size):
                batch = order[start : start + self.batch_size]
                masks = _dropout_masks(len(batch), network.widths[1:-1], rates, rng)
                losses = network.backward(
                    matrix[batch], labels[batch], weights, self.manifold, masks, gradient
                )
                optimiser.step(gradient.parameters, self.learning_rate * decay)
                entropy += losses[0] * len(batch)
                divergence += losses[1] * len(batch)
            yield entropy / len(order), divergence / len(order)

    def _hold_out(self, rows: Rows, groups: ArrayLike | None) -> tuple[Rows, Rows | None]:
        """The rows to train on, and those that decide when to stop."""
        if self.patience is None:
            return rows, None
        matrix, labels = rows
        for train, held in inner_splits(labels, groups, _STOPPING_FOLDS, self.random_state):
            if len(np.unique(labels[held])) > 1:
                return (matrix[train], labels[train]), (matrix[held], labels[held])
        note = (
            "The network ran all its epochs: after a sampler or with so few patients, none can be held out."
        )
        warnings.warn(note, FitNote, stacklevel=3)
        return rows, None

    def _class_weights(self, labels: IntArray) -> Floats:
        sizes = np.bincount(labels)
        if isinstance(self.class_weights, str) and self.class_weights == "balanced":
            return (sizes.mean() / sizes).astype(np.float32)
        if self.class_weights is None:
            return np.ones(len(sizes), np.float32)
        weights = np.asarray(self.class_weights)
        if weights.ndim != 1 or weights.dtype.kind not in "iuf" or not (weights > 0).all():
            raise ValueError(
                f"class_weights must be 'balanced' or a list of positive numbers, not {weights}."
            )
        if len(weights) != len(sizes):
            note = "The network weighed the classes equally, as class_weights does not have one for each."
            warnings.warn(note, FitNote, stacklevel=3)
            return np.ones(len(sizes), np.float32)
        return weights.astype(np.float32)

    def _check_settings(self, widths: Sequence[int]) -> None:
        for name, known in _CHOICES.items():
            if (value := getattr(self, name)) not in known:
                raise ValueError(f"There is no {name} {value!r}. {suggestion(str(value), known)}")
        for width in widths[1:-1] or [0]:
            check_scalar(width, "hidden", Integral, min_val=1)
        if parameter_count(widths) > MOST_PARAMETERS:
            raise ValueError(
                f"It would have over {MOST_PARAMETERS:,} weights. Select features, or narrow it."
            )
        if np.size(self.dropout) not in (1, len(widths) - 2):
            raise ValueError(
                f"dropout takes one rate, or one for each of the {len(widths) - 2} hidden layers."
            )
        for rate in np.ravel(self.dropout):
            check_scalar(rate, "dropout", Real, min_val=0, max_val=1, include_boundaries="left")
        check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.weight_decay, "weight_decay", Real, min_val=0)
        check_scalar(self.manifold, "manifold", Real, min_val=0)
        check_scalar(self.epochs, "epochs", Integral, min_val=1)
        most_rows = MOST_MANIFOLD_ROWS if self.manifold else None
        check_scalar(self.batch_size, "batch_size", Integral, min_val=1, max_val=most_rows)
        if self.patience is not None:
            check_scalar(self.patience, "patience", Integral, min_val=1)


def _dropout_masks(
    rows: int, widths: Sequence[int], rates: Sequence[float], rng: np.random.Generator
) -> Masks:
    return [
        (rng.random((rows, width), np.float32) >= rate) * np.float32(1 / (1 - rate)) if rate else None
        for width, rate in zip(widths, rates, strict=True)
    ]


def _measure(network: Perceptron, rows: Rows, weights: Floats) -> tuple[float, float]:
    """Weighted cross-entropy and accuracy, without dropout."""
    matrix, labels = rows
    logits = network.forward(matrix)[-1]
    return cross_entropy(logits, labels, weights)[0], float(np.mean(logits.argmax(axis=1) == labels))
