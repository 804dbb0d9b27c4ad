"""SHAP values of many samples: beeswarm and dependence plots."""

from typing import Any, NamedTuple

import numpy as np

from aliquot.explain.explanation import Explanation
from aliquot.report.blocks import Figure
from aliquot.report.charts import name_rows
from aliquot.report.drawing import BLUE, GREY, ORANGE, WIDE, Axes, colour_scale, figure
from aliquot.report.features import FeatureNames
from aliquot.report.wording import feature_label, quoted, shortened
from aliquot_scorer.arrays import FloatArray, IntArray

LOW_TO_HIGH = BLUE, "#b39ab5", ORANGE
_MOST_DOTS = 500  # samples drawn; the CSV file has all
DEPENDENCES = 4
_FEW_VALUES = 5  # these are spread sideways, as a category's are


class OutputWords(NamedTuple):
    """How figures name what is explained."""

    whole: str  # to follow "the"
    short: str  # for an axis
    bare: str
    rise: str  # what a feature does that pushes it up

    @classmethod
    def of(cls, explanation: Explanation, title: str) -> "OutputWords":
        """`title` is the class's, if it is of classes."""
        if not explanation.is_of_classes:
            name = explanation.scale
            return cls(name, shortened(name, 36), shortened(name, 24), f"raises the {name}")
        whole, short = (f"probability of {each}" for each in (quoted(title), shortened(title, 20)))
        return cls(whole, short, "probability", f"speaks for {quoted(title)}")


def beeswarm(
    name: str,
    explanation: Explanation,
    names: FeatureNames,
    target: int,
    title: str,
    size: tuple[float, float],
    shown: int,
) -> Figure:
    features = strongest(explanation, target, shown)
    titles = [names.title(explanation.columns.names[each]) for each in features]
    values, data = explanation.values[:, features, target], explanation.data[:, features]
    dots, words = _thinned(len(values)), OutputWords.of(explanation, title)

    def draw(axes: Axes) -> None:
        reach = max(np.abs(values).max(), 1e-12)
        heights = [place + _swarm(column / reach) for place, column in enumerate(values[dots].T)]
        shades = [
            _shades(column, is_category)
            for column, is_category in zip(
                data[dots].T, explanation.columns.categorical[features], strict=True
            )
        ]
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.scatter(
            values[dots].T.ravel(),
            np.concatenate(heights),
            s=7,
            c=np.concatenate(shades),
            linewidths=0,
            rasterized=True,
        )
        name_rows(axes, [feature_label(each) for each in titles])
        axes.set(xlabel=f"Change in the {words.short}")
        axes.locator_params(axis="x", nbins=5)

    caption = (
        f"Each dot is a sample; to the right, the feature {words.rise}. Low values are blue, "
        "high ones orange, and categories and missing values grey."
    )
    return figure(name, caption, _long(titles, data, values), draw, size)


def dependence(explanation: Explanation, names: FeatureNames, target: int, title: str) -> Figure | None:
    ranked = strongest(explanation, target, DEPENDENCES + len(names.wholes))
    features = [each for each in ranked if explanation.columns.names[each] not in names.wholes][:DEPENDENCES]
    if not features:
        return None
    keys = [explanation.columns.names[each] for each in features]
    values, data = explanation.values[:, features, target], explanation.data[:, features]
    dots, words = _thinned(len(values)), OutputWords.of(explanation, title)

    def draw(*panels: Axes) -> None:
        for axes, key, inputs, effects in zip(panels, keys, data[dots].T, values[dots].T, strict=True):
            seen, codes = np.unique(inputs, return_inverse=True)
            known = seen[~np.isnan(seen)]
            if names.levels(key) or len(known) <= _FEW_VALUES:
                inputs = np.where(np.isnan(inputs), np.nan, codes + np.linspace(-0.25, 0.25, len(inputs)))
                labels = [shortened(names.value(key, each), 12) for each in known]
                axes.set_xticks(range(len(known)), labels, rotation=90 * (sum(map(len, labels)) > 20))
            else:
                axes.locator_params(axis="x", nbins=3)
            axes.axhline(0, color=GREY, linewidth=0.8)
            axes.plot(inputs, effects, "o", markersize=3, markeredgewidth=0, alpha=0.55, rasterized=True)
            axes.set(title=two_lines(names.title(key)), ylim=_padded(values))
            if axes is not panels[0]:
                axes.set_yticks([])
        panels[0].set(ylabel=f"Change in {words.bare}")

    caption = (
        f"How the {words.whole} depends on the strongest features' values. Missing values are not drawn."
    )
    table = _long(list(map(names.title, keys)), data, values)
    return figure("shap-dependence", caption, table, draw, (WIDE[0] + 1, 2.4), panels=(1, len(keys)))


def strongest(explanation: Explanation, target: int, count: int) -> IntArray:
    return np.argsort(-np.abs(explanation.values[..., target]).mean(axis=0), kind="stable")[:count]


def two_lines(title: str) -> str:
    return "\n".join(shortened(line, 25) for line in title.replace(" (", "\n(", 1).split("\n", 1))


def _thinned(samples: int) -> IntArray:
    return np.linspace(0, samples - 1, min(samples, _MOST_DOTS)).round().astype(np.int64)


def _padded(values: FloatArray) -> tuple[float, float]:
    margin = max(np.ptp(values) / 20, 1e-3)
    return values.min() - margin, values.max() + margin


def _swarm(values: FloatArray) -> FloatArray:
    """Offsets that pile up like values, from -1 to 1, on alternate sides of their row."""
    bins = np.round(values * 50)
    order = np.argsort(bins, kind="stable")
    ranks = np.empty(len(values))
    ranks[order] = np.arange(len(values)) - np.searchsorted(bins[order], bins[order])
    layers = np.ceil(ranks / 2) * (-1) ** ranks
    return 0.38 * layers / max(np.abs(layers).max(), 3)


def _shades(values: FloatArray, is_category: bool) -> FloatArray:
    from matplotlib.colors import to_rgba

    known = ~np.isnan(values) & (not is_category)
    shades = np.tile(to_rgba(GREY), (len(values), 1))
    if known.any():
        low, high = np.percentile(values[known], [5, 95])
        low, high = (low, high) if high > low else (values[known].min(), values[known].max())
        shades[known] = colour_scale(*LOW_TO_HIGH)(np.clip((values[known] - low) / ((high - low) or 1), 0, 1))
    return shades


def _long(titles: list[str], data: FloatArray, values: FloatArray) -> dict[str, Any]:
    features = [title for title in titles for _ in values]
    return {"feature": features, "value": data.T.ravel().tolist(), "shap": values.T.ravel().tolist()}
