"""SHAP values as they are passed around and saved. Reading them takes neither SHAP nor scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.targets.base import Quantity

OUT_OF_FOLD = "out-of-fold"  # the file that the SHAP analysis writes
BY_BLOCK = "by-block"  # and the same values summed by block


@dataclass(frozen=True)
class Explanation:
    """For each sample and class, `base + values.sum(features) + rest` is the model's output on `scale`."""

    columns: Columns  # the features, each once, by their user's names
    values: FloatArray  # samples x features x classes
    data: FloatArray  # samples x features, before imputation and scaling; NaN is a gap
    base: FloatArray  # samples x classes: the output for the background
    rest: FloatArray  # samples x classes: the sum of the features that `strongest` left out
    rows: IntArray  # each sample's position in the matrix or cohort
    scale: str
    methods: tuple[str, ...]  # how the values were found, as phrases

    @property
    def output(self) -> FloatArray:
        return self.base + self.values.sum(axis=1) + self.rest

    @property
    def importance(self) -> FloatArray:
        """Each feature's mean absolute value, over samples and classes."""
        return np.abs(self.values).mean(axis=(0, 2))

    @property
    def is_of_classes(self) -> bool:
        """Else it has one column, that of the quantity which `scale` names."""
        return self.values.shape[2] > 1

    def of(self, quantity: "Quantity | None") -> Self:
        """SHAP values are linear in the output, so those of a weighted sum are as exact as these."""
        if quantity is None:
            return self
        weights = np.array(quantity.weights)[:, None]
        summed = {name: getattr(self, name) @ weights for name in ("values", "base", "rest")}
        return replace(self, scale=quantity.title, **summed)

    def strongest(self, count: int) -> Self:
        """Only the most important features, in their present order."""
        kept = np.sort(np.argsort(-self.importance, kind="stable")[:count])
        rest = self.rest + np.delete(self.values, kept, axis=1).sum(axis=1)
        values, data = self.values[:, kept], self.data[:, kept]
        return replace(self, columns=self.columns.take(kept), values=values, data=data, rest=rest)

    def with_wholes(self, wholes: Mapping[str, str]) -> Self:
        """With one entry for all the columns of each whole, such as an embedding. It has no value."""
        if not wholes:
            return self
        names = tuple(wholes.get(name, name) for name in self.columns.names)
        columns, (places,) = united([replace(self.columns, names=names)])
        values = np.zeros((len(self.values), len(columns.names), self.values.shape[2]))
        np.add.at(values.swapaxes(0, 1), places, self.values.swapaxes(0, 1))
        data = np.empty(values.shape[:2])
        data[:, places] = np.where([name in wholes for name in self.columns.names], np.nan, self.data)
        return replace(self, columns=columns, values=values, data=data)

    def by_block(self) -> Self:
        """With one entry for each block. Without blocks, it has none."""
        blocks = self.columns.by_block()
        values = np.zeros((len(self.values), len(blocks), self.values.shape[2]))
        for place, own in enumerate(blocks.values()):
            values[:, place] = self.values[:, own].sum(axis=1)
        columns = Columns.numeric([block or "several blocks" for block in blocks])
        return replace(self, columns=columns, values=values, data=np.full(values.shape[:2], np.nan))


def united(every: Sequence[Columns]) -> tuple[Columns, list[IntArray]]:
    """Each name once, and where the columns of each of `every` lie among them. A spectrum stays in order."""
    axes = [columns.axis for columns in every if columns.axis is not None]
    joined = Columns(
        tuple(name for columns in every for name in columns.names),
        np.concatenate([columns.categorical for columns in every]),
        np.concatenate(axes) if len(axes) == len(every) else None,
        {name: title for columns in every for name, title in columns.titles.items()},
        tuple(block for columns in every for block in columns.blocks or ("",) * len(columns.names))
        if any(columns.blocks for columns in every)
        else None,
    )
    firsts = np.sort(np.unique(joined.names, return_index=True)[1])
    if joined.axis is not None:
        firsts = firsts[np.argsort(joined.axis[firsts], kind="stable")]
    union = joined.take(firsts)
    return union, [positions(columns.names, union) for columns in every]


def positions(names: Sequence[str], among: Columns) -> IntArray:
    place = {name: position for position, name in enumerate(among.names)}
    return np.array([place[name] for name in names], dtype=np.int64)
