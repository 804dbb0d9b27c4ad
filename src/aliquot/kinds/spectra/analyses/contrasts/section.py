"""The difference spectra with their bands, and the principal components' scores and loadings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aliquot.kinds.spectra.analyses.charts import SHIFT, broken
from aliquot.kinds.spectra.analyses.contrasts.compute import Components, Contrasts, Difference
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Block, Figure, Paragraph, Section
from aliquot.report.charts import legend
from aliquot.report.crowds import is_crowd
from aliquot.report.drawing import BLUE, GREY, HALF, WIDE, Axes, colour, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, shared_as
from aliquot.report.wording import percent, quoted, shortened
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.summaries import FEWEST_PATIENTS

_MOST_DRAWN = 8


def render(facts: Facts, found: Contrasts) -> Section:
    cohort, components = facts.cohort, found.components
    preparation = cohort.views[facts.winner.view].preparation
    assert isinstance(preparation, SpectraPreparation)
    grid, patients = preparation.grid, cohort.groups[components.rows]
    crowded = [
        each
        for each in found.differences
        if all(is_crowd(cohort.groups[(cohort.strata == each.code) == side]) for side in (True, False))
    ]
    differences = _differences(facts, grid, found.differences)
    if len(crowded) < len(found.differences):
        differences = shared_as(differences, _differences(facts, grid, crowded) if crowded else None)
    else:
        differences = aggregate(differences)
    is_spread = _is_spread(components, patients)
    means = group_means(
        "pca-means",
        f"The scores on the first principal components, by {facts.account.stratum}.",
        dict(zip(_titles(components), components.scores.T, strict=True)),
        {name: members[components.rows] for name, members in facts.class_members.items()},
        patients,
    )
    strata = facts.account.strata
    text = (
        "These figures describe the whole cohort's spectra, as the winner reads them; the model took nothing "
        f"from them. The principal components ignore the {strata}, so {strata} that overlap there may still "
        "be told apart, and clusters that cut across them point to patients, days or instruments."
    )
    blocks: list[Block] = [
        aggregate(Paragraph(text)),
        differences,
        shared_as(_scores(facts, components), means if is_spread else None),
        aggregate(_loadings(grid, components), is_spread),
    ]
    methods = (
        "Difference spectra were taken between patients' mean spectra, with pointwise 95% intervals from "
        f"Welch's t (paired where a patient had both {strata}). The prepared spectra were centred, not "
        "scaled, for a descriptive principal component analysis."
    )
    return Section("How the spectra differ", blocks, methods=methods)


def _is_spread(components: Components, patients: IntArray) -> bool:
    """Whether, in effect, a crowd makes each component. One that an outlier makes is its spectrum."""
    weights = [np.bincount(patients, np.square(scores)) for scores in components.scores.T]
    return all(each.sum() ** 2 >= FEWEST_PATIENTS * np.square(each).sum() > 0 for each in weights)


def _differences(facts: Facts, grid: Grid, differences: Sequence[Difference]) -> Figure:
    names, axis, drawn = facts.class_names, broken(grid, grid.axis), differences[:_MOST_DRAWN]
    rest = quoted(shortened(names[0])) if len(names) == 2 else "the rest"

    def draw(*panels: Axes) -> None:
        for axes, each in zip(panels, drawn, strict=True):
            low, high = broken(grid, each.value - each.margin), broken(grid, each.value + each.margin)
            axes.axhline(0, color=GREY, linewidth=0.8)
            axes.fill_between(axis, low, high, color=colour(each.code), alpha=0.2, lw=0, rasterized=True)
            axes.plot(axis, broken(grid, each.value), color=colour(each.code), linewidth=1)
            axes.set(xlim=grid.axis[[0, -1]], ylabel="Difference")
            axes.set_title(f"{quoted(shortened(names[each.code]))} less {rest}")
        panels[-1].set(xlabel=SHIFT)

    data: dict[str, Any] = {"wavenumber": grid.axis}
    for each in differences:
        ends = {"difference": each.value, "low": each.value - each.margin, "high": each.value + each.margin}
        data |= {f"{column}: {names[each.code]}": values for column, values in ends.items()}
    caption = (
        "The difference of the mean spectra, with each patient counted once. The band is a pointwise 95% "
        "interval: by chance alone, it leaves 0 at about one point in twenty."
    )
    if len(drawn) < len(differences):
        caption += f" The first {len(drawn)} are drawn."
    size = WIDE[0], 0.6 + 2.0 * len(drawn)
    return figure("difference-spectrum", caption, data, draw, size, (len(drawn), 1))


def _titles(components: Components) -> list[str]:
    return [
        f"PC {number} ({percent(share)} of the variance)"
        for number, share in enumerate(components.explained, 1)
    ]


def _scores(facts: Facts, components: Components) -> Figure:
    labels, (first, second) = facts.cohort.strata[components.rows], components.scores.T

    def draw(axes: Axes) -> None:
        for code, name in enumerate(facts.class_names):
            own, label = labels == code, shortened(name, 28)
            axes.plot(
                first[own], second[own], "o", c=colour(code), alpha=0.6, mew=0, label=label, rasterized=True
            )
        axes.set(**dict(zip(("xlabel", "ylabel"), _titles(components), strict=True)))
        axes.locator_params(nbins=5)
        legend(axes)

    data = {
        "id": facts.cohort.ids[components.rows],
        "patient": facts.cohort.patients[components.rows],
        "class": np.array(facts.class_names)[labels],
        "pc1": first,
        "pc2": second,
    }
    which = "Each spectrum" if len(labels) == len(facts.cohort.labels) else f"{len(labels):,} of the spectra"
    return figure("pca-scores", f"{which} on the first two principal components.", data, draw)


def _loadings(grid: Grid, components: Components) -> Figure:
    def draw(*panels: Axes) -> None:
        for number, (axes, loading) in enumerate(zip(panels, components.loadings, strict=True), 1):
            axes.axhline(0, color=GREY, linewidth=0.8)
            axes.plot(broken(grid, grid.axis), broken(grid, loading), color=BLUE, linewidth=0.9)
            axes.set(xlim=grid.axis[[0, -1]], ylabel=f"PC {number}")
            axes.locator_params(nbins=6)
        panels[-1].set(xlabel=SHIFT)

    data = {"wavenumber": grid.axis, "pc1": components.loadings[0], "pc2": components.loadings[1]}
    caption = "The components' loadings. The sign of each is arbitrary."
    return figure("pca-loadings", caption, data, draw, (HALF[0] - 0.2, HALF[1]), (2, 1))
