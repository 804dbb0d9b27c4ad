"""Grows a forest from ranked columns, for every target and for Boruta."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from math import isqrt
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
        order = np.argsort(columns, axis=1)
        rank = np.empty(order.shape, np.uint32)
        np.put_along_axis(rank, order, np.arange(len(X), dtype=np.uint32), axis=1)
        return cls(order.astype(np.uint32), rank, np.sort(columns, axis=1))


class Nodes(NamedTuple):
    """Grown trees, as the kernel writes them."""

    sizes: IntArray
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]  # the right child follows it
    counts: FloatArray  # draws of the bootstrap, by class; or all draws, then their sum of each response
    credit: FloatArray  # a split's share of its tree's fall in impurity

    @classmethod
    def room_for(cls, trees: int, most_nodes: int, sums: int) -> Self:
        room = trees * most_nodes
        splits = np.empty(room, np.int32), np.empty(room, np.float32), np.empty(room, np.int32)
        return cls(np.empty(trees, np.int64), *splits, np.empty((room, sums)), np.empty(room))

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
    lower: NDArray[np.uint64]  # see `kernels.mark_lower`; empty unless `kernels._best_of_few` applies
    max_depth: int
    max_features: int
    min_leaf: int

    @classmethod
    def of(
        cls, ranked: Ranked, labels: IntArray, max_depth: int | None, max_features: int, min_leaf: int = 1,
        entropy: bool = False, weights: FloatArray | None = None,
    ) -> Self:  # fmt: skip
        width, rows = ranked.rank.shape
        chances = np.empty(0) if weights is None else np.cumsum(weights)
        chances /= chances[-1:]
        x_log_x = _x_log_x(rows) if entropy else np.empty(0)
        are_few = rows <= 64 and labels.max(initial=0) == 1 and min_leaf == 1 and not entropy
        lower = np.empty((width if are_few else 0, rows, 2), np.uint64)
        if are_few:
            kernels.mark_lower(ranked.order, ranked.values, lower)
        limits = int(max_depth or UNLIMITED), int(max_features), int(min_leaf)
        return cls(labels.astype(np.uint32), chances, x_log_x, lower, *limits)

    @property
    def most_nodes(self) -> int:
        """Of a tree."""
        return min(2 * self.lower.shape[1], 2 ** min(self.max_depth + 1, 32))


class _Work(NamedTuple):
    """The kernel's scratch memory."""

    weight: FloatArray  # how often the bootstrap drew each row
    pull: FloatArray  # a row's weight times its label's distance from the node's mean, scaled
    passed: FloatArray  # each class's weight left of the cut
    rows: NDArray[np.uint32]  # the drawn rows; each node owns a stretch
    ranks: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    bits: NDArray[np.uint64]
    cuts: NDArray[np.uint64]  # the rows left of each cut that is tried
    queue: IntArray  # each node's start and stop in `rows`, and its depth

    @classmethod
    def sized(cls, ranked: Ranked, rules: _Rules, classes: int) -> Self:
        (width, rows), cuts = ranked.rank.shape, rules.lower[: rules.max_features].size
        numbers = np.empty(rows), np.empty(rows), np.empty(classes)
        positions = np.empty(rows, np.uint32), np.empty(rows, np.uint32), np.empty(width, np.uint32)
        words = np.zeros(rows // 32 + 2, np.uint64), np.empty(cuts, np.uint64)
        return cls(*numbers, *positions, *words, np.empty((2 * rows, 3), np.int64))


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
    if isinstance(labels, Responses):
        responses, classes, sums = labels, np.empty(0, np.int64), labels.columns.shape[1] + 1
    else:
        responses, classes, sums = None, labels, int(labels.max()) + 1
    rules = _Rules.of(ranked, classes, max_depth, max_features, min_leaf, entropy, weights)
    batch = max(1, min(BATCH_NODES // rules.most_nodes, -(-trees // threads)))

    def grow_batch(first: int) -> Nodes:
        nodes = Nodes.room_for(min(batch, trees - first), rules.most_nodes, sums)
        numbers = responses and _Numbers.of(responses)
        kernels.grow(ranked, rules, numbers, _Work.sized(ranked, rules, sums), int(seed), first, nodes)
        used = nodes.sizes.sum()
        return Nodes._make([nodes.sizes, *(array[:used].copy() for array in nodes[1:])])

    if batch >= trees:
        return grow_batch(0)
    with ThreadPoolExecutor(threads) as pool:
        batches: Iterator[Nodes] = pool.map(grow_batch, range(0, trees, batch))
        return Nodes(*map(np.concatenate, zip(*batches, strict=True)))


class Race(NamedTuple):
    """Boruta's columns against their shadows, which follow them in a `Ranked`."""

    hits: IntArray  # the iterations in which each column was more important than every shadow
    is_open: BoolArray  # whether it is still undecided
    limits: IntArray  # iterations x 2: the hits at and beyond which an open column ends the race
    shares: FloatArray  # scratch, for the columns and their shadows

    def run(self, ranked: Ranked, labels: IntArray, trees: int, seed: int, max_depth: int | None) -> int:
        """Add to `hits`, and count the iterations made. Their seeds are `seed`, `seed` + 1, ..."""
        rules, classes = _Rules.of(ranked, labels, max_depth, isqrt(len(ranked.rank))), int(labels.max()) + 1
        work, tree = _Work.sized(ranked, rules, classes), Nodes.room_for(1, rules.most_nodes, classes)
        return kernels.race_shadows(ranked, rules, work, seed, trees, tree, self)


def _x_log_x(largest: int) -> FloatArray:
    """x log x for 0 to `largest`, scaled to whole numbers whose sums are exact in float64."""
    table = xlogy(np.arange(largest + 1), np.arange(largest + 1))
    return np.round(table * 2.0**50 / max(table[-1], 1.0))
