"""The permutation importance of each band, on the wavenumber axis."""

import numpy as np

from aliquot.kinds.spectra.analyses.band_importance.compute import BandImportance
from aliquot.kinds.spectra.analyses.charts import draw_backdrop, molecules_in
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.drawing import BLUE, INK, WIDE, Axes, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot_scorer.kinds.spectra import SpectraPreparation

LISTED = 8


def render(facts: Facts, result: BandImportance) -> Section:
    view = facts.cohort.views[facts.winner.view]
    assert isinstance(view.preparation, SpectraPreparation)
    grid, low, high = view.preparation.grid, np.array(result.low), np.array(result.high)
    falls = {"accuracy": np.array(result.accuracy), "probability": np.array(result.probability)}
    titles = ("Fall in accuracy", "Fall in the true class's probability")
    means = {name: by_fold.mean(axis=0) for name, by_fold in falls.items()}

    def draw(*panels: Axes) -> None:
        for axes, title, by_fold in zip(panels, titles, falls.values(), strict=True):
            draw_backdrop(axes, grid, view.matrix.mean(axis=0))
            centres = (low + high) / 2
            axes.bar(centres, by_fold.mean(axis=0), 0.9 * (high - low + grid.step), color=BLUE, zorder=3)
            axes.vlines(centres, by_fold.min(axis=0), by_fold.max(axis=0), INK, lw=0.6, alpha=0.5, zorder=4)
            axes.set_title(title)
        panels[0].set(xlabel="")

    rows = [
        (
            f"{low[band]:g} to {high[band]:g}",
            molecules_in(low[band], high[band] + 0.999 * grid.step, facts.settings.report.lines),
            float(means["accuracy"][band]),
            float(means["probability"][band]),
            f"{(falls['probability'][:, band] > 0).sum()} of {len(result.accuracy)}",
        )
        for band in np.argsort(-means["probability"], kind="stable")[:LISTED]
    ]
    methods = (
        f"Each of {len(low)} bands was permuted {result.permutations} times among the held-out spectra of "
        "each fold, and its importance was the mean fall in the accuracy of that fold's model."
    )
    caption = "Bars are means over folds and whiskers their range; the grey line is the mean spectrum."
    header = ("Band (cm⁻¹)", "Known lines", titles[0], "Fall in probability", "Folds with a fall")
    blocks: list[Block] = [
        Paragraph(
            f"{methods} Accuracy moves in steps, so the fall in the true class's uncalibrated probability is "
            "shown too. A band looks unimportant if other bands say the same."
        ),
        figure("band-importance", caption, {"low": low, "high": high} | means, draw, (WIDE[0], 5.0), (2, 1)),
        TableBlock(header, rows, "The bands that the winner leans on most.", "bands-leant-on"),
    ]
    return all_aggregate(Section("Band importance", blocks, methods=methods))
