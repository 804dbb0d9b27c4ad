"""How the features go with each other and with the label, for studies that screen by correlation."""

from typing import Any

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Omission
from aliquot.report.blocks import Paragraph, Section
from aliquot.report.crowds import hides_each
from aliquot.report.drawing import figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import shortened
from aliquot_scorer.arrays import FloatArray

_MOST_DRAWN = 24
_NOTABLE = 0.2


class Correlations(AnalysisResult):
    names: list[str]  # the classes, then the features in the screen's order
    matrix: FloatArray
    drawn: int  # features
    offered: int
    may_be_shared: bool


def applies(facts: Facts) -> bool:
    return not facts.settings.candidates.portfolio and facts.pipeline_with("screen") is not None


def left_out(facts: Facts) -> Omission | None:
    reason = "It sets each feature against each class."
    return None if facts.cohort.target.has_classes else Omission("Correlations", reason)


def run(probe: Probe) -> Correlations | None:
    if (screening := probe.pipeline_with("screen")) is None:
        return None
    from aliquot.features.impute import Imputer
    from aliquot.features.one_hot import OneHot
    from aliquot.selection.screen import UnivariateScreen

    view, labels = probe.cohort.views[screening.view], probe.cohort.labels
    columns = view.preparation.columns()
    best = UnivariateScreen(_MOST_DRAWN).fit(view.matrix, labels, columns).chosen_
    drawn = columns.take(best)
    one_hot = OneHot().fit(view.matrix[:, best], columns=drawn)
    design = one_hot.transform(Imputer().fit_transform(view.matrix[:, best], columns=drawn))
    shown_classes = [1] if len(probe.class_names) == 2 else list(range(len(probe.class_names)))
    correlations = _correlations(np.column_stack([labels[:, None] == shown_classes, design]))

    # A category is shown by the level that goes most with a class.
    first, levels = len(shown_classes), view.preparation.levels()
    strength = np.abs(correlations[:first, first:]).max(axis=0).round(12)
    kept, names = list(range(first)), [probe.class_names[label] for label in shown_classes]
    for source, name in enumerate(drawn.names):
        column = max(np.flatnonzero(one_hot.sources_ == source)[::-1], key=strength.__getitem__)
        code = one_hot.levels_[column]
        kept.append(first + column)
        names.append(drawn.title(name) + (f" = {levels[name][int(code)]}" if code >= 0 else ""))
    sources = [*view.matrix[:, best].T, *design[:, np.array(kept[first:]) - first].T]
    is_hidden = all(hides_each(column, probe.cohort.groups) for column in sources)
    return Correlations(names, correlations[np.ix_(kept, kept)], len(best), len(columns.names), is_hidden)


def render(facts: Facts, result: Correlations) -> Section:
    names, correlations = result.names, result.matrix

    def draw(axes: Any) -> None:
        image = axes.imshow(correlations, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
        ticks = [shortened(name, 26) for name in names]
        axes.set_xticks(range(len(names)), ticks, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), ticks)
        for row, column in np.argwhere(np.abs(correlations) >= _NOTABLE):
            if row != column:
                value = correlations[row, column]
                text, shade = f"{value:.2f}".replace("0.", "."), "white" if abs(value) > 0.6 else None
                axes.text(column, row, text, ha="center", va="center", size=6.5, color=shade)
        axes.figure.colorbar(image, ax=axes, shrink=0.6, label="Pearson's r")

    data = {
        "first": np.repeat(names, len(names)),
        "second": np.tile(names, len(names)),
        "r": correlations.ravel(),
    }
    caption = f"Features are in the screen's order. Correlations from ±{_NOTABLE} on are written out."
    which = "All features" if result.drawn == result.offered else f"The {result.drawn} strongest features"
    text = (
        f"{which} against the label and each other, with gaps filled by the median. This describes the "
        "whole cohort; the screen itself ran anew on each fold's training rows."
    )
    section = Section(
        "Correlations", [Paragraph(text), figure("correlations", caption, data, draw, (8.0, 7.0))]
    )
    return all_aggregate(section, result.may_be_shared)


def _correlations(matrix: FloatArray) -> FloatArray:
    """A constant column correlates with nothing."""
    centred = matrix - matrix.mean(axis=0)
    unit = centred / np.where(np.ptp(matrix, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
    return unit.T @ unit
