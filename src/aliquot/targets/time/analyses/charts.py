"""Kaplan-Meier curves by risk group, calibration and decision curves, each with its shareable edition."""

from typing import Any

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.report import charts
from aliquot.report.blocks import Figure
from aliquot.report.charts import Line
from aliquot.report.drawing import BLUE, GREY, INK, ORANGE, WIDE, Axes, colour, figure
from aliquot.report.sharing import aggregate, shared_as
from aliquot.targets.classes.assessment import Curve
from aliquot.targets.measured.assessment import CALIBRATION
from aliquot.targets.time.keys import NET_BENEFIT
from aliquot.targets.time.reading import unit_of
from aliquot.targets.time.risk_sets import RiskSets
from aliquot.targets.time.rule import crowded, event_times
from aliquot.targets.time.target import Time
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

_COLOURS = {"low risk": BLUE, "intermediate risk": GREY, "high risk": ORANGE}
_MOST_STEPS = 400  # of a drawn curve


def kaplan_meier_chart(stem: str, whose: str, rule: Any, cohort: Cohort, risks: FloatArray) -> Figure:
    """Each step of the curves is one patient's time, so the shared edition has round times only."""
    from matplotlib.ticker import MaxNLocator

    target, labels, groups = Time.of(rule), cohort.labels, cohort.groups
    given, weights = rule.group_of(risks), 1 / np.bincount(groups)[groups]
    members = {name: given == at for at, name in enumerate(rule.groups) if (given == at).any()}
    sets = {name: RiskSets.of(labels[rows], weights[rows]) for name, rows in members.items()}
    end = max(rule.times[-1], float(np.quantile(labels[:, 0], 0.95)))
    ticks = [float(tick) for tick in MaxNLocator(7).tick_values(0, end) if 0 <= tick <= end]
    grid = (np.arange(1, 2 * len(ticks)) * ticks[1] / 2).round(9).tolist()

    def line(name: str, times: Any) -> Line:
        times = np.append(0, times)
        times = times[(times <= end) & (sets[name].followed(times) >= FEWEST_PATIENTS)]
        high, low = 1 - sets[name].risk_bounds(times)
        points = times, 1 - sets[name].risk(times), low, high
        return Line(name, Curve(*(each.tolist() for each in points)), _COLOURS[name])

    exact = [line(name, own.times[:: 1 + len(own.times) // _MOST_STEPS]) for name, own in sets.items()]
    coarse = [
        line(name, crowded(event_times(labels[rows], groups[rows]), grid)) for name, rows in members.items()
    ]
    coarse = [each for each in coarse if len(each.curve.x) > 1]
    at_risk = {name: own.followed(ticks).round().astype(int).tolist() for name, own in sets.items()}
    caption = f"Kaplan-Meier curves of {whose} by risk group, with 95% bands. Dashed lines mark the horizons."
    rounded = f"{caption} Only round times are shown, with five or more events between them."
    return shared_as(
        _survival(
            stem, f"{caption} A curve ends where under five are left.", target, exact, ticks, end, at_risk
        ),
        _survival(stem, rounded, target, coarse, ticks, end, {}) if coarse else None,
    )


def _survival(
    stem: str,
    caption: str,
    target: Time,
    lines: list[Line],
    ticks: list[float],
    end: float,
    at_risk: dict[str, list[int]],
) -> Figure:
    """With the numbers at risk, the curves are steps. Without, they are points."""

    def draw(axes: Axes) -> None:
        steps: dict[str, Any] = {"drawstyle": "steps-post"} if at_risk else {"marker": "o"}
        for line in lines:
            x, y, low, high = line.curve.x, line.curve.y, line.curve.low, line.curve.high
            axes.plot(x, y, color=line.colour, label=line.name, **steps)
            step: Any = "post" if at_risk else None
            axes.fill_between(x, low, high, step=step, color=line.colour, alpha=0.14, linewidth=0)
        axes.vlines(target.times, 0, 1, color=GREY, linewidth=0.8, linestyle="--")
        unit = unit_of(target.form)
        axes.set(xlabel=unit.capitalize() or "Time", ylabel="Share free of the event", xticks=ticks)
        axes.set(xlim=(-0.02 * end, 1.02 * end), ylim=charts.UNIT)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        for row, (name, counts) in enumerate(at_risk.items()):
            look: dict[str, Any] = {
                "transform": axes.get_xaxis_transform(),
                "color": _COLOURS[name],
                "fontsize": 8.5,
            }
            axes.text(1.04 * end, -0.26 - 0.07 * row, f"{name}, still followed", **look)
            for tick, count in zip(ticks, counts, strict=True):
                axes.text(tick, -0.26 - 0.07 * row, f"{count:,}", ha="center", **look)

    data = charts.curve_data(lines, "time", "event_free")
    return figure(stem, caption, data, draw, (WIDE[0] - 1.5, WIDE[1]))


def calibration_chart(name: str, caption: str, target: Time, evidence: Any) -> list[Figure]:
    """Nothing, if the follow-up reaches no horizon."""
    lines = [line for line in _by_horizon(target, evidence.curves[CALIBRATION]) if line.curve.x]

    def draw(axes: Axes) -> None:
        charts.diagonal(axes)
        charts.draw_lines(axes, lines, as_points=True)
        axes.set(xlabel="Predicted risk", ylabel="Observed risk (Kaplan-Meier)")
        axes.set(xlim=charts.UNIT, ylim=charts.UNIT)
        charts.legend(axes)

    if not lines:
        return []
    # Each bin holds a fifth of the samples, unless risks tie.
    is_crowded = evidence.overall.patients >= 10 * FEWEST_PATIENTS
    return [
        aggregate(figure(name, caption, charts.curve_data(lines, "predicted", "observed"), draw), is_crowded)
    ]


def decision_charts(target: Time, evidence: Any, risks: FloatArray, groups: IntArray) -> list[Figure]:
    """One for each horizon. The shared one has five patients' risks between any two of its thresholds."""
    figures, firsts = [], np.unique(groups, return_index=True)[1]
    for horizon, own in zip(target.horizons, risks[firsts].T, strict=True):
        curve = evidence.curves[NET_BENEFIT][f"risk_{horizon}"]
        if not (observed := evidence.overall.metrics.get(f"observed_{horizon}")):
            continue
        points = np.array([curve.x, curve.y, curve.low, curve.high])
        kept = points[:, np.isin(curve.x, crowded(np.sort(own), curve.x))]
        name, caption = f"decision-curve-{horizon}", f"Decision curve of the risk by {target.when(horizon)}."
        shared = (
            _decision(name, caption, Curve(*kept.tolist()), observed.value) if kept.shape[1] > 1 else None
        )
        figures.append(shared_as(_decision(name, caption, curve, observed.value), shared))
    return figures


def _decision(name: str, caption: str, curve: Curve, observed: float) -> Figure:
    line, everyone = Line("The model", curve, BLUE), 1 - (1 - observed) / (1 - np.array(curve.x))

    def draw(axes: Axes) -> None:
        charts.draw_lines(axes, [line])
        axes.plot(curve.x, everyone, color=GREY, linewidth=1.1, label="Everyone")
        axes.axhline(0, color=INK, linewidth=0.8, label="No one")
        harm = min((y for x, y in zip(curve.x, curve.y, strict=True) if x <= 0.5), default=0)
        axes.set(xlabel="Risk from which one would act", ylabel="Net benefit", xlim=charts.UNIT)
        axes.set(ylim=(min(-0.15 * observed, 1.1 * harm), 1.1 * observed))
        charts.legend(axes)

    data = charts.curve_data([line], "threshold", "net_benefit") | {"treat_all": everyone.tolist()}
    return figure(name, caption, data, draw)


def _by_horizon(target: Time, curves: dict[str, Curve]) -> list[Line]:
    return [
        Line(f"By {target.when(horizon)}", curves[f"risk_{horizon}"], colour(position))
        for position, horizon in enumerate(target.horizons)
    ]
