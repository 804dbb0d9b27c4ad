"""The spectra of each class before and after preparation, and their faults."""

from typing import Any

import numpy as np

from aliquot.kinds.spectra.analyses.charts import SHIFT, broken, draw_classes, typeset
from aliquot.kinds.spectra.details import SpectraDetails
from aliquot.report.blocks import Block, Figure, Heading, Paragraph, Section, TableBlock
from aliquot.report.charts import legend
from aliquot.report.crowds import is_crowd
from aliquot.report.drawing import INK, WIDE, Axes, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, aggregates, shared_as
from aliquot.report.wording import joined, quoted, shortened
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.quality import Fault

_BASELINES = {
    "poly": "a least-squares polynomial baseline",
    "modpoly": "a modified polynomial (ModPoly) baseline",
    "imodpoly": "an improved modified polynomial (I-ModPoly) baseline",
    "asls": "an asymmetric least squares baseline",
    "arpls": "an arPLS baseline",
    "airpls": "an airPLS baseline",
}
_SCALINGS = {
    "sum": "normalisation to a sum of one",
    "vector": "normalisation to unit length",
    "snv": "standard normal variate scaling",
    "min-max": "min-max scaling",
}
_SIGNS = {
    Fault.EMPTY: "Zero or blank throughout",
    Fault.FLAT: "One value throughout",
    Fault.SATURATED: "Three neighbouring points share the maximum",
    Fault.SPIKED: "One or two points far above noise and neighbours",
}


def render(facts: Facts) -> Section | None:
    cohort = facts.cohort
    view = cohort.views[facts.winner.view]
    if not isinstance(preparation := view.preparation, SpectraPreparation):
        return None
    from aliquot.kinds.spectra.samples import class_moments

    grid, names = preparation.grid, facts.class_names
    methods = (
        f"Spectra were {'despiked and ' if preparation.despike else ''}interpolated linearly to a grid of "
        f"{grid.step:g} cm⁻¹ from {typeset(grid.ranges)}. {_sentence(preparation)}"
    )
    after = class_moments(view.matrix, cohort.strata, len(names))
    spread = f"the mean of each {facts.account.stratum}, with one standard deviation."
    blocks: list[Block] = [
        Paragraph(f"{methods} Every step looks at one spectrum only."),
    ]
    crowded = [
        code for code, rows in enumerate(facts.class_members.values()) if is_crowd(cohort.groups[rows])
    ]
    for name, caption, moments in (
        ("spectra-before", f"Before preparation: {spread}", _details(facts).as_measured),
        ("spectra-after", f"As the winner reads them: {spread}", after),
    ):
        drawn = _class_figure(name, caption, grid, moments, names)
        if len(crowded) < len(names):
            kept = [names[code] for code in crowded]
            drawn = shared_as(
                drawn, _class_figure(name, caption, grid, moments[crowded], kept) if kept else None
            )
        blocks.append(drawn)
    if len(cohort.views) > 1:
        rows = [
            (name, _sentence(each.preparation))
            for name, each in cohort.views.items()
            if isinstance(each.preparation, SpectraPreparation)
        ]
        caption = f"The preparations that were searched. The winner reads {quoted(facts.winner.view)}."
        blocks.append(
            TableBlock(
                ("View", "Steps"), rows, caption, "spectra-views", list(cohort.views).index(facts.winner.view)
            )
        )
    return Section("The spectra", [*aggregates(blocks), *_quality(facts, preparation)], methods=methods)


def _sentence(preparation: SpectraPreparation) -> str:
    steps, parts = preparation.steps, []
    if steps.baseline != "none":
        degree = f" of degree {steps.baseline_order}" if steps.baseline.endswith("poly") else ""
        parts.append(f"subtraction of {_BASELINES[steps.baseline]}{degree}")
    if steps.smoothing == "spline":
        parts.append(f"a cubic smoothing spline (λ = {steps.spline_lam:g})")
    if steps.smoothing == "savgol":
        parts.append(f"Savitzky-Golay smoothing over {steps.window:g} cm⁻¹")
    if steps.derivative:
        parts.append(f"the {'first' if steps.derivative == 1 else 'second'} derivative")
    if steps.subtract_minimum:
        parts.append("subtraction of the minimum")
    if steps.normalise != "none":
        parts.append(_SCALINGS[steps.normalise])
    return f"Each was prepared by {joined(parts)}." if parts else "No other step was applied."


def _class_figure(name: str, caption: str, grid: Grid, moments: FloatArray, names: list[str]) -> Figure:
    def draw(axes: Axes) -> None:
        draw_classes(axes, grid, moments, names)
        axes.set(ylabel="Intensity")
        legend(axes)

    data: dict[str, Any] = {"wavenumber": grid.axis}
    for label, (mean, deviation) in zip(names, moments, strict=True):
        data |= {f"mean: {label}": mean, f"sd: {label}": deviation}
    return figure(name, caption, data, draw, size=WIDE)


def _quality(facts: Facts, preparation: SpectraPreparation) -> list[Block]:
    counts = _details(facts).fault_counts
    if not counts.any():
        return [aggregate(Paragraph("Quality control found no empty, flat, saturated or spiked spectrum."))]
    dropped = ("empty", "flat", *facts.settings.prepare.spectra.drop)
    rows = []
    for (fault, sign), by_class in zip(_SIGNS.items(), counts.tolist(), strict=True):
        name = str(fault.name).lower()
        kept = "Repaired" if fault is Fault.SPIKED and preparation.despike else "Kept"
        rows.append((name.capitalize(), sign, *by_class, "Left out" if name in dropped else kept))
    header = ("Fault", "Sign", *facts.class_names, "Outcome")
    table = TableBlock(
        header, rows, f"Spectra with each fault, by {facts.account.stratum}.", name="spectra-quality"
    )
    return [Heading("Quality control"), table, _examples(facts, preparation.grid)]


def _examples(facts: Facts, grid: Grid) -> Figure:
    details = _details(facts)
    examples, faults, ids = details.examples, details.example_faults, details.example_ids
    kinds = np.unique(faults)

    def draw(*panels: Axes) -> None:
        for axes, kind in zip(panels, kinds, strict=True):
            for row in np.flatnonzero(faults == kind):
                label = shortened(ids[row][::-1], 30)[::-1]  # paths differ at their ends
                axes.plot(broken(grid, grid.axis), broken(grid, examples[row]), linewidth=0.8, label=label)
            axes.set_title(str(Fault(int(kind)).name).capitalize(), color=INK)
            labels = [str(line.get_label()) for line in axes.lines]
            axes.legend(axes.lines, labels, loc="upper left", bbox_to_anchor=(1, 1))
        panels[-1].set(xlabel=SHIFT)

    data = {"wavenumber": grid.axis} | {
        f"{str(Fault(int(fault)).name).lower()}: {name}": values
        for fault, name, values in zip(faults, ids, examples, strict=True)
    }
    caption = "The first spectra with each fault, as measured."
    return figure("spectra-faults", caption, data, draw, (WIDE[0] - 1.5, 2.2 * len(kinds)), (len(kinds), 1))


def _details(facts: Facts) -> SpectraDetails:
    details = facts.cohort.details_as(SpectraDetails)
    assert details
    return details
