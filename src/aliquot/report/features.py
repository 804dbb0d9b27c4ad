"""Features and their values as a reader knows them."""

import math
import re
from dataclasses import replace

import numpy as np

from aliquot.explain.explanation import Explanation
from aliquot.features.band_names import bands_of, molecule_title, molecules
from aliquot.report.facts import Facts
from aliquot.report.wording import measured
from aliquot_scorer.kinds.base import Columns

_WINDOW = 20  # cm-1, about the width of a band
_MOST_POINTS = 60
_SPAN = re.compile(r"([\d.]+)(?:–([\d.]+))?")


def in_windows(explanation: Explanation) -> Explanation:
    """Add up a spectrum's neighbouring points, each of which says too little. Their value is their mean."""
    axis, names = explanation.columns.axis, explanation.columns.names
    if axis is None or len(axis) <= _MOST_POINTS:
        return explanation
    starts = np.flatnonzero(np.diff(axis // _WINDOW, prepend=-np.inf))
    ends = np.append(starts[1:], len(axis)) - 1
    spans = [
        names[start] if start == end else f"{axis[start]:.0f}–{axis[end]:.0f}"
        for start, end in zip(starts, ends, strict=True)
    ]
    return replace(
        explanation,
        columns=Columns.numeric(spans),
        values=np.add.reduceat(explanation.values, starts, axis=1),
        data=np.add.reduceat(explanation.data, starts, axis=1) / (ends - starts + 1),
    )


class FeatureNames:
    def __init__(self, facts: Facts) -> None:
        preparation = facts.cohort.views[facts.winner.view].preparation
        self._columns, self._lines = preparation.columns(), facts.settings.report.lines
        self._levels = preparation.levels()
        self.wholes = set(self._columns.wholes.values())  # such as an embedding, which has no one value
        has_bands = any(step.name == "bands" for each in facts.winner.pipelines for step in each.steps)
        pipelines = facts.model.ensemble.pipelines if has_bands and self._lines else ()
        self._molecules = molecules(
            {name: band for pipeline in pipelines for name, band in bands_of(pipeline).items()}, self._lines
        )

    def title(self, name: str) -> str:
        """A gene for a protein, and the molecules of a band, of a ratio of bands or of a wavenumber."""
        assigned = self._molecules
        if self._columns.axis is not None and not assigned and (span := _SPAN.fullmatch(name)):
            assigned = molecules({name: (float(span[1]), float(span[2] or span[1]))}, self._lines)
        title, molecule = self._columns.title(name), molecule_title(name, assigned)
        return f"{title} ({molecule})" if molecule else title

    def levels(self, name: str) -> tuple[str, ...]:
        """Empty unless the feature is a category."""
        return self._levels.get(name, ())

    def value(self, name: str, value: float) -> str:
        if math.isnan(value):
            return "" if name in self.wholes else "missing"
        return self._levels[name][int(value)] if name in self._levels else measured(value)
