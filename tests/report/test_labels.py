"""No label is printed over another, where labels crowd."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text

from aliquot.cohort.cohort import View
from aliquot.evidence.intervals import Estimate
from aliquot.kinds.spectra.analyses.bands import section as bands
from aliquot.report.charts import trend_figure
from aliquot.report.drawing import figure
from aliquot.targets.classes.analyses import calibration, performance
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.steps import Steps
from tests.report.made_up import made_up


@pytest.fixture
def overprinted(monkeypatch):
    """The pairs of upright labels that overlap, in every figure that the test draws."""
    boxes, found, draw, save = {}, [], Text.draw, Canvas.savefig

    def note(text, renderer):
        if text.get_visible() and text.get_text().strip() and text.get_rotation() % 90 == 0:
            boxes[text] = Text.get_window_extent(text, renderer).padded(-1)
        draw(text, renderer)

    def check(canvas, *arguments, **options):
        boxes.clear()
        save(canvas, *arguments, **options)
        pairs = combinations(boxes, 2)
        found.extend((a.get_text(), b.get_text()) for a, b in pairs if boxes[a].overlaps(boxes[b]))

    monkeypatch.setattr(Text, "draw", note)
    monkeypatch.setattr(Canvas, "savefig", check)
    return found


def test_the_check_sees_an_overlap(overprinted):
    figure("", "", {}, lambda axes: [axes.text(0.5, 0.5, "one"), axes.text(0.52, 0.5, "two")])
    assert overprinted == [("one", "two")]


@pytest.mark.parametrize("log", [False, True])
def test_counts_that_lie_close(overprinted, log):
    trend_figure("", "", "Samples", [(n, Estimate(0.8, 0.7, 0.9)) for n in (1, 2, 3, 500, 1000, 1024)], log)
    assert not overprinted


def test_neighbouring_bands_of_like_importance(overprinted):
    grid = Grid(((400.0, 1800.0),), 2.0, 4.0)
    view = View(SpectraPreparation(grid, Steps(), True, None), np.sin(grid.axis / 50)[None])
    found = {str(centre): (centre - 2, centre + 2) for centre in range(1100, 1200, 20)}
    bands._on_the_axis(
        SimpleNamespace(cohort=SimpleNamespace(views={"v": view})),
        SimpleNamespace(view="v", bands=found),
        dict.fromkeys(found, 0.1),
        dict.fromkeys(found, "oxidised cytochrome c and more"),
    )
    assert not overprinted


@pytest.mark.parametrize("count", [2, 4, 8])
def test_many_classes_with_long_names(overprinted, count):
    facts = made_up(tuple(f"follicular variant of papillary {n}" for n in range(count)), (2.0,) * 4)
    performance.render(facts), calibration.render(facts)
    assert not overprinted
