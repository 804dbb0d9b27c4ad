"""The panel that the genetic search chose, and its features in every sample."""

from typing import Any

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Figure, Paragraph, Section, TableBlock
from aliquot.report.drawing import INK, PALE, colour, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import counted, percent, shortened
from aliquot_scorer.arrays import FloatArray

_SHARED = 6  # features whose class means stand in for the heat map
_LIMIT = 2.5  # standard deviations at the ends of the colour scale


class ChosenPanel(AnalysisResult):
    places: list[int]  # of its features, in the winner's view
    votes: FloatArray  # the share of searches that chose each
    offered: int
    methods: str

    def metrics(self) -> Metrics:
        return {"panel_size": len(self.places)}


def run(probe: Probe) -> ChosenPanel | None:
    if not any(step.name == "genetic-panel" for step in probe.winner.steps):
        return None
    from aliquot.models.ensemble import columns_after

    view = probe.cohort.views[probe.winner.view]
    everything = columns = view.preparation.columns()
    for name, step in probe.model.ensemble.pipelines[0].transformers:
        offered, columns = len(columns.names), columns_after(step, columns)
        if name == "genetic-panel":
            break
    place = {name: position for position, name in enumerate(everything.names)}
    if not set(columns.names) <= place.keys():  # a panel of components or ratios is not in the view
        return None
    if not step.votes_.any():  # no search ran: there was nothing to choose, or no patient to hold out
        return None
    noun = probe.cohort.traits.feature
    methods = (
        f"The genetic search for at most {step.max_features} {noun}s (DEAP; {step.population} panels, "
        f"{step.generations} generations) scored a ridge classifier by three-fold "
        f"{step.fitness.replace('-', ' ')}, and a held-out third of the training patients picked among its "
        "panels" + (f"; {step.searches} such searches voted." if step.searches > 1 else ".")
    )
    return ChosenPanel([place[name] for name in columns.names], step.votes_[step.support_], offered, methods)


def render(facts: Facts, panel: ChosenPanel) -> Section:
    view = facts.cohort.views[facts.winner.view]
    columns = view.preparation.columns().take(np.array(panel.places))
    values, votes = view.matrix[:, panel.places], panel.votes
    titles = [columns.title(name) for name in columns.names]
    rows = [
        [
            columns.names[each],
            *([titles[each]] if columns.titles else []),
            percent(votes[each].round(9)),
            percent(np.isnan(values[:, each]).mean()),
        ]
        for each in np.argsort(-votes, kind="stable")
    ]
    noun = facts.cohort.traits.feature
    text = (
        f"On the whole cohort, the search chose {counted(len(titles), noun)} of the {panel.offered:,} that "
        "reached it. The model needs no others. The performance above comes from panels chosen anew in "
        "each fold. The figure shows the samples that chose this panel, so it would show some pattern "
        "even for noise."
    )
    header = [noun.capitalize(), *(["Gene"] if columns.titles else []), "Searches that chose it", "Missing"]
    table = TableBlock(header, rows, f"The {noun}s of the panel that ships.", "panel")
    strongest = {titles[each]: values[:, each] for each in np.argsort(-votes, kind="stable")[:_SHARED]}
    caption = f"The most often chosen {noun}s by class, as prepared."
    means = group_means("panel-means", caption, strongest, facts.class_members, facts.cohort.groups)
    blocks = Paragraph(text), table, shared_as(_heat_map(facts, values, titles), means)
    return all_aggregate(Section(f"The {noun} panel", blocks, methods=panel.methods))


def _heat_map(facts: Facts, values: FloatArray, titles: list[str]) -> Figure:
    from matplotlib import colormaps
    from scipy.cluster.hierarchy import leaves_list, linkage

    measured = np.ma.masked_invalid(values)
    scores = ((measured - measured.mean(axis=0)) / np.ma.maximum(measured.std(axis=0), 1e-12)).filled(np.nan)
    features = leaves_list(linkage(np.nan_to_num(scores).T, "average")) if len(titles) > 1 else np.array([0])
    labels = facts.cohort.labels
    samples = np.lexsort((facts.out_of_fold[..., -1].mean(axis=0), labels))
    shown, edges = scores[np.ix_(samples, features)], np.cumsum([0, *np.bincount(labels)]) - 0.5

    def draw(axes: Any) -> None:
        scale = colormaps["RdBu_r"].with_extremes(bad="#9aa3ab")
        image = axes.imshow(
            shown.T, cmap=scale, vmin=-_LIMIT, vmax=_LIMIT, aspect="auto", interpolation="none"
        )
        axes.set_yticks(range(len(features)), [shortened(titles[each], 22) for each in features], size=8.5)
        axes.set_xticks((edges[:-1] + edges[1:]) / 2, [shortened(name, 24) for name in facts.class_names])
        for label, tick in enumerate(axes.get_xticklabels()):
            tick.set_color(colour(label))
        for edge in edges[1:-1]:
            axes.axvline(edge, color=INK, lw=2.5)
        axes.tick_params(length=0)
        axes.spines[:].set_color(PALE)
        axes.figure.colorbar(image, ax=axes, fraction=0.03, pad=0.02, label="z-score")

    data = {
        "id": np.repeat(facts.cohort.ids[samples], len(features)),
        facts.cohort.traits.feature: np.tile(np.array(titles)[features], len(samples)),
        "z_score": shown.ravel(),
    }
    caption = (
        "The panel in every sample; grey is missing. Rows are clustered, and the samples of a class are "
        f"ordered by their out-of-fold probability of {facts.class_names[-1]}."
    )
    return figure("panel-heat-map", caption, data, draw, (9.0, 1.0 + 0.21 * len(titles)))
