"""Figures that several sections draw: curves, intervals and confusion matrices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np

from aliquot.evidence.intervals import Estimate
from aliquot.report.blocks import Figure
from aliquot.report.drawing import BLUE, GREY, HALF, INK, PALE, WIDE, Axes, colour, colour_scale, figure
from aliquot.report.wording import feature_label, percent, shortened
from aliquot.targets.classes.assessment import Curve, Evidence, Performance
from aliquot_scorer.arrays import FloatArray

UNIT = (-0.02, 1.02)
_MOST_LABELLED_CLASSES = 12


@dataclass(frozen=True)
class Line:
    name: str
    curve: Curve
    colour: str


def class_lines(evidence: Evidence, names: Mapping[str, str], kind: str) -> list[Line]:
    """One of `Curves` for each class; of two classes, for the positive one."""
    return lines_of({key: getattr(curves, kind) for key, curves in evidence.curves.items()}, names)


def lines_of(curves: Mapping[str, Curve], names: Mapping[str, str]) -> list[Line]:
    return [
        Line(name, curves[key], colour(code) if len(names) > 2 else BLUE)
        for code, (key, name) in enumerate(names.items())
        if key in curves
    ]


def curve_data(lines: Sequence[Line], x: str, y: str) -> dict[str, list[Any]]:
    columns = {x: "x", y: "y", "low": "low", "high": "high"}
    return {"curve": [line.name for line in lines for _ in line.curve.x]} | {
        column: [value for line in lines for value in getattr(line.curve, field)]
        for column, field in columns.items()
    }


def draw_lines(axes: Axes, lines: Sequence[Line], as_points: bool = False) -> None:
    """More than two bands would hide each other, so they are left to the CSV file."""
    for line in lines:
        curve = line.curve
        axes.plot(
            curve.x, curve.y, "o-" if as_points else "-", color=line.colour, label=shortened(line.name, 28)
        )
        if len(lines) <= 2 and as_points:
            axes.vlines(curve.x, curve.low, curve.high, color=line.colour, alpha=0.4, linewidth=1.2)
        elif len(lines) <= 2:
            axes.fill_between(curve.x, curve.low, curve.high, color=line.colour, alpha=0.14, linewidth=0)


def legend(axes: Axes) -> None:
    """Under the axes, where it hides no data."""
    drawn = [each for each in (*axes.lines, *axes.patches) if not str(each.get_label()).startswith("_child")]
    # Named one by one, because matplotlib passes over labels that start with an underscore.
    labels = [str(each.get_label()) for each in drawn]
    if len(drawn) > 1:
        columns = 3 if max(map(len, labels)) <= 14 else 2
        axes.legend(
            drawn, labels, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=columns, handlelength=1.4
        )


def diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--", zorder=1)


def roc_figure(name: str, caption: str, lines: Sequence[Line], calls: Sequence[Performance] = ()) -> Figure:
    """`calls` marks where each line's threshold stands."""

    def draw(axes: Axes) -> None:
        diagonal(axes)
        draw_lines(axes, lines)
        for line in lines:
            axes.plot([0, 0], [0, line.curve.y[0]], color=line.colour)
        for line, call in zip(lines, calls, strict=False):
            specificity, sensitivity = call.metrics["specificity"].value, call.metrics["sensitivity"].value
            axes.plot(
                1 - specificity, sensitivity, "o", color=line.colour, markersize=8, markeredgecolor="white"
            )
        axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=UNIT, ylim=UNIT)
        legend(axes)

    return figure(name, caption, curve_data(lines, "fpr", "tpr"), draw)


def calibration_figure(name: str, caption: str, lines: Sequence[Line], scale: str | None = None) -> Figure:
    """`scale` names what is predicted, unless that is a probability."""

    def draw(axes: Axes) -> None:
        if scale:
            ends = [end(x for line in lines for x in line.curve.x) for end in (min, max)]
            axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--", zorder=1)
            draw_lines(axes, lines, as_points=True)
            axes.set(xlabel=f"Predicted {shortened(scale, 32)}", ylabel=f"Observed {shortened(scale, 32)}")
            return
        diagonal(axes)
        draw_lines(axes, lines, as_points=True)
        axes.set(xlabel="Predicted probability", ylabel="Observed share", xlim=UNIT, ylim=UNIT)
        legend(axes)

    return figure(name, caption, curve_data(lines, "predicted", "observed"), draw)


def interval_figure(
    name: str,
    caption: str,
    rows: Sequence[tuple[str, Estimate, str]],
    reference: float | None = None,
    label: str = "AUC",
) -> Figure:
    """One line for each name, estimate and colour, and a dashed one at `reference`."""
    names, estimates, colours = zip(*rows, strict=True)
    values, lows, highs = _columns(estimates)

    def draw(axes: Axes) -> None:
        places = np.arange(len(rows))
        if reference is not None:
            axes.axvline(reference, color=GREY, linewidth=0.8, linestyle="--")
        axes.hlines(places, lows, highs, colors=colours, linewidth=2, alpha=0.55)
        axes.scatter(values, places, c=colours, s=30, zorder=3)
        name_rows(axes, [shortened(text, 48) for text in names])
        axes.set(xlabel=label)
        axes.grid(axis="x", color=PALE, linewidth=0.6)
        axes.set_axisbelow(True)

    data = {"name": names, label: values, "low": lows, "high": highs}
    return figure(name, caption, data, draw, size=(WIDE[0] - 2, 0.4 + 0.29 * len(rows)))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the rows 0, 1, ... from the top. Plain text draws in a third of the time that ticks take."""
    axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    for place, name in enumerate(names):
        axes.text(-0.015, place, name, transform=axes.get_yaxis_transform(), ha="right", va="center")


def apart(places: FloatArray, room: float, wanted: Iterable[int]) -> list[int]:
    """Those of the labels, the most wanted first, that keep this much room from any before them."""
    kept: list[int] = []
    for label in wanted:
        if all(abs(places[label] - places[other]) >= room for other in kept):
            kept.append(label)
    return kept


def trend_figure(
    name: str,
    caption: str,
    label: str,
    points: Sequence[tuple[float, Estimate]],
    log: bool = False,
    criterion: str = "AUC",
) -> Figure:
    """The criterion against a count."""
    counts, estimates = zip(*sorted(points, key=lambda point: point[0]), strict=True)
    values, lows, highs = _columns(estimates)

    def draw(axes: Axes) -> None:
        axes.fill_between(counts, lows, highs, color=BLUE, alpha=0.14, linewidth=0)
        axes.plot(counts, values, "o-", color=BLUE)
        axes.set(xscale="log" if log else "linear", xlabel=label, ylabel=criterion)
        places = np.log(counts) if log else np.array(counts)
        named = [counts[each] for each in apart(places, np.ptp(places) / 14, range(len(counts))[::-1])]
        axes.set_xticks(named, [f"{count:,.0f}" for count in named])
        axes.minorticks_off()

    return figure(
        name, caption, {label: counts, criterion: values, "low": lows, "high": highs}, draw, (WIDE[0], 2.4)
    )


def bar_figure(
    name: str,
    caption: str,
    label: str,
    bars: Sequence[tuple[str, float]],
    shown: int,
    size: tuple[float, float],
    most: float | None = None,
) -> Figure:
    """The first `shown` bars, from the top."""
    names, values = zip(*bars, strict=True)

    def draw(axes: Axes) -> None:
        axes.barh(range(len(values[:shown])), values[:shown], height=0.65, color=BLUE)
        name_rows(axes, [feature_label(each) for each in names[:shown]])
        axes.set(xlabel=label, xlim=(0, most))
        axes.locator_params(axis="x", nbins=4)

    return figure(name, caption, {"feature": names, label: values}, draw, size)


def confusion_figure(
    name: str, caption: str, classes: Sequence[str], confusion: list[list[Estimate]]
) -> Figure:
    counts = np.array([[each.value for each in row] for row in confusion])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    many = len(classes) > 4
    names = [shortened(each, 18) if many else fill(shortened(each, 36), 14) for each in classes]

    def draw(axes: Axes) -> None:
        edges = np.arange(len(classes) + 1) - 0.5
        shades = colour_scale("#f3f6f8", BLUE)
        axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
        if len(classes) <= _MOST_LABELLED_CLASSES:
            for truth, call in np.argwhere(counts >= (0.5 if many else 0)):
                count, share = f"{counts[truth, call]:,.0f}", shares[truth, call]
                count = "<1" if count == "0" and share else count
                text = count if many else f"{count}\n{percent(share)}"
                axes.text(call, truth, text, ha="center", va="center", color="white" if share > 0.6 else INK)
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right"}
            if many or (len(classes) > 2 and sum(map(len, names)) > 30)
            else {}
        )
        axes.set_xticks(range(len(classes)), names, **slant)
        axes.set_yticks(range(len(classes)), names)
        axes.set(xlabel="Called", ylabel="Truly", ylim=edges[[-1, 0]])
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    cells = [cell for row in confusion for cell in row]
    data = {
        "truth": np.repeat(classes, len(classes)),
        "called": np.tile(classes, len(classes)),
        "samples": counts.ravel(),
        "low": [cell.low for cell in cells],
        "high": [cell.high for cell in cells],
    }
    return figure(name, caption, data, draw, size=(HALF[0] - 0.5, HALF[1]))


def _columns(estimates: Sequence[Estimate]) -> list[list[float]]:
    return [[getattr(each, field) for each in estimates] for field in ("value", "low", "high")]
