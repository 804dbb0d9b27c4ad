"""Which of a cohort's samples the scorer would call unfamiliar, and why. It needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot.cohort.cohort import Cohort, View
from aliquot.cohort.folds import splits_of
from aliquot.cohort.rarity import holds_rare_level
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.novelty import Novelty

if TYPE_CHECKING:
    from aliquot_scorer.bundle import Manifest

RARE_LEVEL = "it has a level that too few training patients share"


@dataclass(frozen=True)
class Familiarity:
    """The two parts of a bundle that judge a sample."""

    preparation: Preparation
    novelty: Novelty

    @classmethod
    def fit(cls, view: View, groups: IntArray) -> Self:
        preparation = with_usual(view, groups)
        return cls(preparation, Novelty.fit(view.matrix, preparation.columns(), groups))

    def reasons(self, view: View) -> dict[int, str]:
        return {
            **self.novelty.reasons(view.matrix, self.preparation.columns(), self.preparation.advice),
            **self.preparation.unfamiliar_reasons(view.matrix, view.measured),
            **view.warnings,
        }


def with_usual(view: View, groups: IntArray) -> Preparation:
    """The view's preparation, as it ships. Samples that it warns of anyway must not widen its limits."""
    sound = np.setdiff1d(np.arange(len(groups)), list(view.warnings))
    return view.preparation.with_usual(None if view.measured is None else view.measured[sound], groups[sound])


def held_out_reasons(
    cohort: Cohort, view_name: str, folds: IntArray, inputs: Sequence[str] | None = None
) -> dict[int, str]:
    """Each unfamiliar row's reason, by the checks of the other `folds` (of one repeat).

    `inputs` are those of a bundle that asks for only some of the view's columns.
    """
    view = narrowed(cohort.views[view_name], inputs)
    reasons: dict[int, str] = {}
    for split in splits_of(folds[None]):
        found = Familiarity.fit(view.take(split.train), cohort.groups[split.train])
        reasons |= {int(split.test[row]): why for row, why in found.reasons(view.take(split.test)).items()}
    rare = np.flatnonzero(holds_rare_level(cohort, view.preparation.columns().names))
    return dict(sorted((reasons | dict.fromkeys(rare.tolist(), RARE_LEVEL)).items()))


def reasons_of(cohort: Cohort, manifest: "Manifest") -> dict[int, str]:
    """The same for an external cohort, which was read with this bundle's preparation."""
    (view,) = cohort.views.values()
    return Familiarity(manifest.preparation, manifest.novelty).reasons(view)


def narrowed(view: View, inputs: Sequence[str] | None) -> View:
    names = view.preparation.columns().names
    if inputs is None or len(inputs) == len(names):
        return view
    positions = np.flatnonzero(np.isin(names, inputs))
    preparation = view.preparation.narrowed(positions)
    return View(preparation, view.matrix[:, positions], view.measured, view.warnings) if preparation else view
