"""Figures of means, which stand in for those with one mark for each sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from aliquot.explain.explanation import Explanation
from aliquot.report.blocks import Figure
from aliquot.report.charts import name_rows
from aliquot.report.crowds import crowded_bins, hides_each, is_crowd
from aliquot.report.drawing import BLUE, GREY, HALF, WIDE, Axes, colour_scale, figure
from aliquot.report.features import FeatureNames
from aliquot.report.shap_figures import DEPENDENCES, LOW_TO_HIGH, OutputWords, strongest, two_lines
from aliquot.report.wording import feature_label, measured, shortened
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

_BINS = 5
_SIDE_BY_SIDE = 3


@dataclass(frozen=True)
class _Bin:
    feature: str
    label: str
    rank: float | None  # from 0 for the lowest values to 1; a category or a lone bin has none
    patients: int
    shap: float


def group_means(
    name: str,
    caption: str,
    measures: Mapping[str, FloatArray],
    groups: Mapping[str, BoolArray],
    patients: IntArray,
) -> Figure | None:
    """One panel for each measure, with each group's mean and standard deviation."""
    records = [
        (measure, group, float(np.nanmean(values[members])), float(np.nanstd(values[members])))
        for measure, values in measures.items()
        for group, members in groups.items()
        if hides_each(values[members], patients[members])
    ]
    if not records:
        return None
    shown = list(dict.fromkeys(group for _, group, *_ in records))
    across = min(len(measures), _SIDE_BY_SIDE)
    down = -(-len(measures) // across)

    def draw(*panels: Axes) -> None:
        for number, (axes, title) in enumerate(zip(panels, measures, strict=False)):
            for _, group, mean, deviation in (each for each in records if each[0] == title):
                axes.errorbar(mean, shown.index(group), xerr=deviation, fmt="o", color=BLUE)
            name_rows(axes, [shortened(group, 20) * (number % across == 0) for group in shown])
            axes.set_title(shortened(title, 36))
            axes.locator_params(axis="x", nbins=4)
        for axes in panels[len(measures) :]:
            axes.set_axis_off()

    data = dict(zip(("measure", "group", "mean", "sd"), zip(*records, strict=True), strict=True))
    size = min(9.0, (HALF[0] - 0.5) * across), down * (1.5 + 0.25 * len(shown))
    return figure(name, f"{caption} Means, with one standard deviation.", data, draw, size, (down, across))


@dataclass(frozen=True)
class BinnedShap:
    """The mean SHAP value, for one class, of patients with like values of a feature."""

    explanation: Explanation
    names: FeatureNames
    patients: IntArray  # of the explanation's samples
    target: int
    title: str

    def summary(self, name: str, size: tuple[float, float], shown: int) -> Figure | None:
        if not (features := self._strongest(shown)):
            return None

        def draw(axes: Axes) -> None:
            places, bins = zip(*((at, each) for at, own in enumerate(features) for each in own), strict=True)
            shades = [GREY if each.rank is None else colour_scale(*LOW_TO_HIGH)(each.rank) for each in bins]
            axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
            axes.scatter([each.shap for each in bins], places, s=36, c=shades, linewidths=0, alpha=0.9)
            name_rows(axes, [feature_label(own[0].feature) for own in features])
            axes.set(xlabel=f"Change in the {self._words.short}")
            axes.locator_params(axis="x", nbins=5)

        caption = (
            "Each dot is the mean of five or more patients with like values; to the right, the feature "
            f"{self._words.rise}. Low values are blue, high ones orange, and all others grey."
        )
        return figure(name, caption, _columns(features), draw, size)

    def dependence(self) -> Figure | None:
        if not (features := self._strongest(DEPENDENCES)):
            return None
        reach = 1.1 * max(1e-3, *(abs(each.shap) for own in features for each in own))

        def draw(*panels: Axes) -> None:
            for axes, bins in zip(panels, features, strict=True):
                labels = [shortened(each.label, 12) for each in bins]
                axes.axhline(0, color=GREY, linewidth=0.8)
                axes.plot([each.shap for each in bins], "o" if bins[0].rank is None else "o-")
                axes.set_xticks(range(len(bins)), labels, rotation=90 * (sum(map(len, labels)) > 20))
                axes.set(title=two_lines(bins[0].feature), ylim=(-reach, reach), xlim=(-0.5, len(bins) - 0.5))
                if axes is not panels[0]:
                    axes.set_yticks([])
            panels[0].set(ylabel=f"Change in {self._words.bare}")

        caption = (
            f"How the {self._words.whole} depends on the strongest features. Each dot is the "
            "mean of five or more patients, at their rounded median value."
        )
        size, panels = (WIDE[0] + 1, 2.4), (1, len(features))
        return figure("shap-dependence", caption, _columns(features), draw, size, panels)

    @property
    def _words(self) -> OutputWords:
        return OutputWords.of(self.explanation, self.title)

    def _strongest(self, count: int) -> list[list[_Bin]]:
        return [
            bins for each in strongest(self.explanation, self.target, count) if (bins := self._bins(each))
        ]

    def _bins(self, feature: int) -> list[_Bin]:
        key, values = self.explanation.columns.names[feature], self.explanation.data[:, feature]
        bins: list[tuple[str, float | None, IntArray]]
        if levels := self.names.levels(key):
            bins = [(level, None, np.flatnonzero(values == code)) for code, level in enumerate(levels)]
        else:
            found = crowded_bins(values, self.patients, _BINS)
            ranks: Sequence[float | None] = (
                [None] if len(found) == 1 else np.linspace(0, 1, len(found)).tolist()
            )
            bins = [
                (measured(float(f"{np.median(values[rows]):.2g}")), rank, rows)
                for rank, rows in zip(ranks, found, strict=True)
            ]
        title, effects = self.names.title(key), self.explanation.values[:, feature, self.target]
        return [
            _Bin(title, label, rank, len(np.unique(self.patients[rows])), float(effects[rows].mean()))
            for label, rank, rows in bins
            if is_crowd(self.patients[rows])
        ]


def _columns(features: Sequence[Sequence[_Bin]]) -> dict[str, list[object]]:
    fields = {"feature": "feature", "value": "label", "patients": "patients", "mean_shap": "shap"}
    return {name: [getattr(each, key) for own in features for each in own] for name, key in fields.items()}
