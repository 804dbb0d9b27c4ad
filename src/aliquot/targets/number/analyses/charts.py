"""Predictions against outcomes, and Bland and Altman's plot."""

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.evidence.figures import Figures
from aliquot.report import charts
from aliquot.report.blocks import Figure
from aliquot.report.drawing import BLUE, GREY, INK, Axes, figure
from aliquot.report.sharing import private, shared_as
from aliquot.report.wording import percent, shortened
from aliquot.targets.classes.assessment import Curve
from aliquot.targets.measured.analyses.parts import CROWDED, crowded_curve
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.targets.number import NumberRule

_MOST_DOTS = 1500


def agreement_figures(
    cohort: Cohort, scores: FloatArray, rule: NumberRule, figures: Figures, stem: str, where: str
) -> list[Figure]:
    """`where` begins the captions."""
    predicted, observed = scores[:, 0], cohort.labels
    means, name = crowded_curve(predicted, observed, cohort.groups), f"{stem}calibration"
    dots = np.random.default_rng(0).permutation(len(observed))[:_MOST_DOTS]
    some = f" A random {_MOST_DOTS:,} are drawn." * (len(dots) < len(observed))
    caption = (
        f"{where}: each outcome by its prediction. The band is the {percent(rule.coverage)} prediction "
        f"interval, and the dark line joins the means of groups.{some}"
    )
    binned = f"{where}: the mean outcome by the mean prediction. {CROWDED}"
    return [
        shared_as(
            _calibration(name, caption, rule, means, np.array([predicted[dots], observed[dots]])),
            _calibration(name, binned, rule, means, None) if means else None,
        ),
        private(_bland_altman(f"{stem}bland-altman", where, some, predicted[dots], observed[dots], figures)),
    ]


def _calibration(
    name: str, caption: str, rule: NumberRule, means: Curve | None, dots: FloatArray | None
) -> Figure:
    lines = [charts.Line(rule.name, means, INK)] if means else []
    data = (
        charts.curve_data(lines, "predicted", "observed")
        if dots is None
        else {"predicted": dots[0], "observed": dots[1]}
    )
    ends = np.array([min(data["predicted"]), max(data["predicted"])])

    def draw(axes: Axes) -> None:
        axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--")
        if dots is not None:
            axes.fill_between(ends, ends - rule.reach, ends + rule.reach, color=BLUE, alpha=0.1, linewidth=0)
            _scatter(axes, *dots)
        charts.draw_lines(axes, lines, as_points=True)
        what = shortened(rule.name, 24) + f" ({rule.unit})" * bool(rule.unit)
        axes.set(xlabel=f"Predicted {what}", ylabel=f"Observed {what}")

    return figure(name, caption, data, draw)


def _bland_altman(
    name: str, where: str, some: str, predicted: FloatArray, observed: FloatArray, figures: Figures
) -> Figure:
    middles, errors = (predicted + observed) / 2, predicted - observed

    def draw(axes: Axes) -> None:
        _scatter(axes, middles, errors)
        for key, style in (("bias", "-"), ("lower_agreement", "--"), ("upper_agreement", "--")):
            if estimate := figures.metrics.get(key):
                axes.axhline(estimate.value, color=INK, linewidth=0.9, linestyle=style)
        axes.set(xlabel="Mean of prediction and outcome", ylabel="Prediction − outcome")

    caption = (
        f"{where}: Bland-Altman plot, with the bias and the 95% limits of agreement. It slopes down even for "
        f"a calibrated model, whose predictions vary less than the outcomes.{some}"
    )
    return figure(name, caption, {"mean": middles, "difference": errors}, draw)


def _scatter(axes: Axes, x: FloatArray, y: FloatArray) -> None:
    is_dense = len(x) > 400
    axes.plot(
        x,
        y,
        "o",
        color=BLUE,
        markersize=2 if is_dense else 3.5,
        alpha=0.35 if is_dense else 0.55,
        markeredgewidth=0,
    )
