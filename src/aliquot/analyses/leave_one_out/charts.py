"""The figures of leave-one-patient-out validation over oversampling seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from aliquot.analyses.leave_one_out.results import Calls, MeanShap, MedianRoc, Spread
from aliquot.evidence.intervals import Estimate
from aliquot.explain.explanation import Explanation
from aliquot.report.binned_figures import BinnedShap
from aliquot.report.blocks import Figure
from aliquot.report.charts import UNIT, Line, confusion_figure, name_rows, roc_figure
from aliquot.report.drawing import BLUE, HALF, INK, PALE, WIDE, Axes, colour, figure
from aliquot.report.features import FeatureNames
from aliquot.report.shap_figures import beeswarm
from aliquot.report.sharing import shared_as
from aliquot.report.wording import shortened
from aliquot.targets.classes.assessment import Curve
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns

MOST_LEVELS = 25


def median_roc(curves: Sequence[MedianRoc]) -> Figure:
    lines = []
    for position, curve in enumerate(curves):
        # Drawn as steps: the sensitivity holds until one more control is called positive.
        quartiles = [[each.median, each.low, each.high] for each in curve.sensitivities]
        heights = np.vstack([np.zeros(3), np.repeat(quartiles, 2, axis=0)[:-1]])
        rates = np.repeat(curve.false_positive_rates, 2)
        lines.append(Line(curve.model, Curve(rates.tolist(), *heights.T.tolist()), colour(position)))
    return roc_figure(
        "seeds-roc", "Median ROC curves over the seeds, for each model's best configuration.", lines
    )


def thresholds(values: Sequence[float]) -> Figure:
    spread = Spread.of(values)

    def draw(axes: Axes) -> None:
        axes.hist(values, np.linspace(0, 1, 41).tolist(), color=BLUE)
        axes.axvline(spread.median, color=INK, linewidth=0.8, linestyle="--")
        axes.set(xlabel="Threshold", ylabel="Seeds", xlim=UNIT)
        axes.locator_params(axis="y", integer=True)

    caption = (
        "The threshold with the best geometric mean of sensitivity and specificity, by seed: median "
        f"{spread.median:.3f}, IQR {spread.iqr:.3f}."
    )
    return figure("seeds-thresholds", caption, {"seed": range(1, len(values) + 1), "threshold": values}, draw)


def confusion(name: str, caption: str, classes: Sequence[str], calls: Calls) -> Figure:
    # Counts summed over seeds have no interval.
    cells = [[Estimate(count, np.nan, np.nan) for count in row] for row in calls.confusion]
    return confusion_figure(name, caption, classes, cells)


def by_level(name: str, column: str, positive: str, levels: Mapping[str, FloatArray]) -> Figure:
    drawn = dict(list(levels.items())[:MOST_LEVELS])

    def draw(axes: Axes) -> None:
        for place, scores in enumerate(drawn.values()):
            spread = Spread.of(scores)
            axes.barh(place, spread.iqr, 0.7, spread.low, color=PALE)
            axes.vlines(spread.median, place - 0.35, place + 0.35, color=INK, linewidth=1.4)
            offsets = (np.arange(len(scores)) * 0.618 % 1 - 0.5) * 0.5
            axes.scatter(scores, place + offsets, s=12, color=BLUE, alpha=0.7, linewidths=0, zorder=3)
        name_rows(axes, [shortened(level, 18) for level in drawn])
        axes.set(xlabel=f"Probability of {shortened(positive, 20)}", xlim=UNIT)

    data = {
        "level": [level for level, scores in levels.items() for _ in scores],
        "probability": np.concatenate(list(levels.values())),
    }
    caption = f"Each sample's median probability over the seeds, by {column}, with the quartiles."
    return figure(name, caption, data, draw, (HALF[0] - 0.5, max(HALF[1], 0.22 * len(drawn))))


def mean_shap(shap: MeanShap, names: FeatureNames, patients: IntArray, target: str, shown: int) -> Figure:
    values, data = np.array(shap.values).T, np.array(shap.data, dtype=float).T
    nothing = np.zeros((len(values), 1))
    rows = np.arange(len(values))
    explanation = Explanation(
        Columns.numeric(shap.names), values[..., None], data, nothing, nothing, rows, "", ()
    )
    size = WIDE[0] - 2.5, 1.0 + 0.24 * min(shown, len(shap.names))
    caption = (
        "Each dot is a sample's mean over the seeds. Low values are blue and high ones orange; "
        "grey dots are samples whose fold did not select it."
    )
    dots = replace(beeswarm("seeds-shap", explanation, names, 0, target, size, shown), caption=caption)
    return shared_as(
        dots, BinnedShap(explanation, names, patients, 0, target).summary("seeds-shap", size, shown)
    )
