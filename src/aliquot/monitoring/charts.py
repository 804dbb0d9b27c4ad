"""The figures that have time as an axis."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from aliquot.evidence.intervals import Estimate
from aliquot.monitoring.findings import Findings, Group, VersionFindings
from aliquot.report.blocks import Figure
from aliquot.report.charts import legend
from aliquot.report.drawing import BLUE, COLOURS, INK, PALE, WIDE, Axes, colour, figure
from aliquot.report.wording import shortened
from aliquot_scorer.ledger.alarm import HIGHEST

_MOST_POINTS = 1000


class Panel(NamedTuple):
    title: str
    of: Callable[[Group], Estimate | None]
    promised: Estimate | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)  # beyond which a wide interval would flatten the rest


def alarm_figure(version: VersionFindings) -> Figure:
    chart = version.chart
    count = len(chart.times)
    starts = np.unique(np.linspace(0, count - 1, _MOST_POINTS).astype(int))
    paths = {name: np.maximum.reduceat(path, starts) for name, path in chart.levels.items()}
    shown = sorted(paths, key=lambda name: -paths[name].max())[:6]

    def draw(axes: Axes) -> None:
        for place, name in enumerate(name for name in paths if name in shown):
            axes.plot(starts + 1, paths[name], color=colour(place), linewidth=1.3, label=shortened(name, 60))
        axes.axhline(1, color=INK, linewidth=0.8, linestyle="--", label="The limit")
        axes.set(xlabel="Patients with an outcome, in the order of scoring", ylabel="Evidence ÷ limit")
        axes.set_ylim(0, 1.05 * HIGHEST)
        legend(axes)

    caption = (
        "The evidence for each departure. From the limit on, the alarm stands until its line is back at 0."
    )
    return figure("alarm", caption, {"patients": starts + 1, **paths}, draw, WIDE)


def period_figure(name: str, caption: str, findings: Findings, panels: Sequence[Panel]) -> Figure:
    """A panel for each figure, a colour for each version."""
    assert findings.calendar
    names, columns = findings.calendar.names, min(len(panels), 3 if len(panels) != 4 else 2)
    rows = -(-len(panels) // columns)
    versions = [each for each in findings.versions if each.periods]
    others = iter(COLOURS[1:] * len(versions))
    colours = [BLUE if each is findings.main else next(others) for each in versions]

    def draw(*grid: Axes) -> None:
        for axes, panel in zip(grid, panels, strict=False):
            if panel.promised:
                axes.axhspan(
                    panel.promised.low,
                    panel.promised.high,
                    color=PALE,
                    alpha=0.7,
                    linewidth=0,
                    label="Validation",
                )
                axes.axhline(panel.promised.value, color=INK, linewidth=0.8, linestyle="--")
            for turn, (version, shade) in enumerate(zip(versions, colours, strict=True)):
                found = {at: each for at, group in version.periods.items() if (each := panel.of(group))}
                places = np.array([*found]) + 0.5 * ((turn + 0.5) / len(versions) - 0.5)
                values, lows, highs = (
                    np.clip([getattr(each, end) for each in found.values()], *panel.limits)
                    for end in ("value", "low", "high")
                )
                axes.vlines(places, lows, highs, color=shade, alpha=0.45, linewidth=1.4)
                axes.plot(places, values, "o", color=shade, label=f"Version {version.number}")
            ticks = range(0, len(names), -(-len(names) // 3))
            axes.set_xticks(ticks, [names[at] for at in ticks])
            axes.set_xticks(range(len(names)), minor=True)
            axes.set(title=shortened(panel.title, 36), xlim=(-0.6, len(names) - 0.4))
        for axes in grid[len(panels) :]:
            axes.set_visible(False)
        if len(versions) > 1:
            legend(grid[(rows - 1) * columns])

    points = [
        (panel.title, version.number, names[at], each.value, each.low, each.high)
        for panel in panels
        for version in versions
        for at, group in version.periods.items()
        if (each := panel.of(group))
    ]
    header = ("figure", "version", "period", "value", "low", "high")
    data = {name: [point[place] for point in points] for place, name in enumerate(header)}
    return figure(name, caption, data, draw, (WIDE[0] + 1, 2.3 * rows), (rows, columns))
