"""Grows a forest from ranked columns, for every target and for Boruta."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from aliquot.models.forest import kernels
from aliquot.models.forest.trees import LEAF, UNLIMITED, Output, Trees, as_float32
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

BATCH_NODES = 1_000_000  # trees are grown in batches that cannot hold more, which bounds spare memory


class Ranked(NamedTuple):
    """A matrix with each column sorted once. All three are columns x rows."""

    order: NDArray[np.uint32]  # the row at each rank
    rank: NDArray[np.uint32]  # the rank of each row
    values: NDArray[np.float32]  # the value at each rank

    @classmethod
    def of(cls, X: FloatArray) -> Self:
        columns = as_float32(X.T)
        order = np.argsort(columns, axis=1).astype(np.uint32)
        return cls(order, inverted(order), np.sort(columns, axis=1))


def inverted(permutations: NDArray[np.uint32]) -> NDArray[np.uint32]:
    inverse = np.empty(permutations.shape, dtype=np.uint32)
    kernels.invert(permutations, inverse)
    return inverse


class Nodes(NamedTuple):
    """Grown trees, as the kernel writes them."""

    sizes: IntArray
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]  # the right child follows it
    counts: FloatArray  # draws of the bootstrap, by class; or all draws, then their sum of each response
    credit: FloatArray  # a split's share of its tree's fall in impurity

    def importances(self, width: int) -> FloatArray:
        """Each column's mean share of a tree's fall in impurity."""
        shares = np.bincount(self.feature - LEAF, self.credit, width + 1)[1:]
        return shares / (shares.sum() or 1.0)

    def trees(self) -> Trees:
        """Of classes."""
        cover = self.counts.sum(axis=1)
        return self.averaging(self.counts / cover[:, None], cover, "probability")

    def averaging(self, value: FloatArray, cover: FloatArray, output: Output) -> Trees:
        return Trees(
            starts=np.concatenate([[0], np.cumsum(self.sizes)]),
            feature=self.feature,
            threshold=self.threshold,
            left=self.left,
            right=self.left + (self.left != LEAF),
            missing_left=np.zeros(len(cover), dtype=bool),
            value=value / len(self.sizes),
            cover=cover,
            base=np.zeros(value.shape[1]),
            output=output,
        )


class Responses(NamedTuple):
    """Numbers to grow trees on, in place of classes. Bootstraps then draw patients, and leaves count them."""

    columns: FloatArray  # rows x responses; a node holds the sum of each
    splitting: int  # how many of them, from the first, a split makes less varied
    groups: IntArray


class _Numbers(NamedTuple):
    """`Responses` for the kernel, with the scratch memory that they need."""

    summed: FloatArray  # a column of ones, then the responses
    patients: NDArray[np.uint32]  # empty if each has one row
    pulls: FloatArray  # as `_Work.pull`, for each response that splits
    draws: FloatArray  # of each patient
    seen: BoolArray

    @classmethod
    def of(cls, responses: Responses) -> Self:
        distinct, patients = np.unique(responses.groups, return_inverse=True)
        rows, count = len(patients), len(distinct)
        return cls(
            np.ascontiguousarray(np.column_stack([np.ones(rows), responses.columns])),
            patients[: rows if count < rows else 0].astype(np.uint32),
            np.empty((rows, responses.splitting)),
            np.empty(count),
            np.zeros(count, dtype=bool),
        )


class _Rules(NamedTuple):
    labels: NDArray[np.uint32]
    chances: FloatArray  # of being drawn, cumulative; empty if all are equal
    x_log_x: FloatArray  # empty for Gini
    seed: int
    max_depth: int
    max_features: int
    min_leaf: int


class _Work(NamedTuple):
    """The kernel's scratch memory."""

    weight: FloatArray  # how often the bootstrap drew each row
    pull: FloatArray  # a row's weight times its label's distance from the node's mean, scaled
    passed: FloatArray  # each class's weight left of the cut
    rows: NDArray[np.uint32]  # the drawn rows; each node owns a stretch
    ranks: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    bits: NDArray[np.uint64]
    queue: IntArray  # each node's start and stop in `rows`, and its depth

    @classmethod
    def sized(cls, rows: int, width: int, classes: int) -> Self:
        numbers = np.empty(rows), np.empty(rows), np.empty(classes)
        positions = np.empty(rows, np.uint32), np.empty(rows, np.uint32), np.empty(width, np.uint32)
        return cls(
            *numbers, *positions, np.zeros(rows // 32 + 2, np.uint64), np.empty((2 * rows, 3), np.int64)
        )


def grow(
    ranked: Ranked,
    labels: IntArray | Responses,
    *,
    trees: int,
    seed: int,
    max_depth: int | None,
    max_features: int,
    min_leaf: int = 1,
    entropy: bool = False,
    weights: FloatArray | None = None,
    threads: int = 1,
) -> Nodes:
    """`labels` are 0, 1, ...; `weights` are the rows' relative chances of being drawn into a bootstrap."""
    rows, depth = ranked.rank.shape[1], max_depth or UNLIMITED
    if isinstance(labels, Responses):
        responses, codes, sums = labels, np.empty(0, np.uint32), labels.columns.shape[1] + 1
    else:
        responses, codes, sums = None, labels.astype(np.uint32), int(labels.max()) + 1
    chances = np.empty(0) if weights is None else np.cumsum(weights)
    chances /= chances[-1:]
    x_log_x = _x_log_x(rows) if entropy else np.empty(0)
    limits = int(depth), int(max_features), int(min_leaf)
    rules = _Rules(codes, chances, x_log_x, int(seed), *limits)
    most_nodes = min(2 * rows, 2 ** min(depth + 1, 32))
    batch = max(1, min(BATCH_NODES // most_nodes, -(-trees // threads)))

    def grow_batch(first: int) -> Nodes:
        sizes = np.empty(min(batch, trees - first), dtype=np.int64)
        room = len(sizes) * most_nodes
        feature, left = np.empty(room, np.int32), np.empty(room, np.int32)
        arrays = feature, np.empty(room, np.float32), left, np.empty((room, sums)), np.empty(room)
        work = _Work.sized(rows, len(ranked.rank), sums)
        kernels.grow(ranked, rules, responses and _Numbers.of(responses), work, first, Nodes(sizes, *arrays))
        used = sizes.sum()
        return Nodes._make([sizes, *(array[:used].copy() for array in arrays)])

    if batch >= trees:
        return grow_batch(0)
    with ThreadPoolExecutor(threads) as pool:
        batches: Iterator[Nodes] = pool.map(grow_batch, range(0, trees, batch))
        return Nodes(*map(np.concatenate, zip(*batches, strict=True)))


def _x_log_x(largest: int) -> FloatArray:
    """x log x for 0 to `largest`, scaled to whole numbers whose sums are exact in float64."""
    table = xlogy(np.arange(largest + 1), np.arange(largest + 1))
    return np.round(table * 2.0**50 / max(table[-1], 1.0))
