"""Tile sizes, colour channels and models side by side."""

from typing import TYPE_CHECKING

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Omission
from aliquot.report.blocks import Block, Figure, Paragraph, Section, TableBlock
from aliquot.report.drawing import Axes
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import shortened
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.tiles.definition import CHANNELS, FEATURES

if TYPE_CHECKING:
    from aliquot.evidence.intervals import Estimate
_MOST_MODELS = 20


class TileScores(AnalysisResult):
    fisher: FloatArray  # tile sizes x features
    f1: dict[str, FloatArray]  # repeats x classes, of each candidate on the winner's size


def left_out(facts: Facts) -> Omission | None:
    reason = "Its Fisher and F1 scores are those of classes. The leaderboard has every size and model."
    return None if facts.cohort.target.has_classes else Omission("Tile sizes, channels and models", reason)


def run(probe: Probe) -> TileScores:
    from aliquot.targets.classes.class_differences import Anova

    cohort, scores, f1 = probe.cohort, probe.scores, {}
    features = [view.matrix[:, : len(FEATURES)] for view in cohort.views.values()]
    fisher = np.array([Anova.of(matrix, cohort.labels).fisher_scores for matrix in features])
    truth = np.eye(len(cohort.classes), dtype=bool)[cohort.labels]
    for each, own in zip(probe.search.candidates, scores.raw, strict=True):
        if each.view == probe.winner.view:
            called = own.argmax(axis=2)[..., None] == np.arange(len(cohort.classes))
            f1[each.name] = 2 * (called & truth).sum(axis=1) / (called.sum(axis=1) + truth.sum(axis=0))
    return TileScores(fisher, f1)


def render(facts: Facts, scores: TileScores) -> Section:
    introduction = Paragraph(
        "Every size is a centre crop of the same tiles, and all models share the same patient folds. "
        "None of these figures is corrected for picking the best: the headline is."
    )
    blocks: list[Block] = [
        introduction,
        _aucs(facts),
        _fisher_counts(facts, scores.fisher),
        _f1_scores(facts, scores.f1),
    ]
    return all_aggregate(Section("Tile sizes, channels and models", blocks))


def _title(name: str, view: str) -> str:
    return name.removesuffix(f" on {view}")


def _aucs(facts: Facts) -> Figure:
    from aliquot.report.drawing import PALE, colour, figure

    estimates = {entry.name: entry.estimate for entry in facts.assessment.leaderboard}
    models: dict[str, dict[str, Estimate]] = {}
    for each in facts.search.candidates:
        if each.name in estimates:
            models.setdefault(_title(each.name, each.view), {})[each.view] = estimates[each.name]
    best = sorted(models, key=lambda title: -max(auc.value for auc in models[title].values()))
    titles, views = [title for title in models if title in best[:_MOST_MODELS]], list(facts.cohort.views)
    unit = facts.unit if facts.assessment.unit else "tile"

    def draw(axes: Axes) -> None:
        for number, view in enumerate(views):
            rows = [row for row, title in enumerate(titles) if view in models[title]]
            aucs = [models[titles[row]][view] for row in rows]
            heights = np.array(rows) + 0.7 * (number - (len(views) - 1) / 2) / len(views)
            lows, highs = [auc.low for auc in aucs], [auc.high for auc in aucs]
            axes.hlines(heights, lows, highs, colour(number), linewidth=1)
            axes.plot([auc.value for auc in aucs], heights, "o", color=colour(number), label=view)
        axes.hlines(np.arange(1, len(titles)) - 0.5, 0, 1, PALE, lw=0.6, transform=axes.get_yaxis_transform())
        axes.set_yticks(range(len(titles)), [shortened(title, 40) for title in titles])
        axes.set(xlabel=f"AUC per {unit}", ylim=(len(titles) - 0.5, -0.5))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(views))

    records = [
        (title, view, auc.value, auc.low, auc.high) for title in models for view, auc in models[title].items()
    ]
    data = dict(zip(("model", "view", "auc", "low", "high"), zip(*records, strict=True), strict=True))
    size = 7.0, 0.8 + (0.2 + 0.06 * len(views)) * len(titles)
    return figure("tile-sizes", "Each model at each tile size, with 95% intervals.", data, draw, size)


def _fisher_counts(facts: Facts, scores: FloatArray) -> TableBlock:
    counts = (scores > scores.mean()).reshape(len(scores), len(CHANNELS), -1).sum(axis=2)
    return TableBlock(
        ["Tile size", *CHANNELS, "All channels"],
        [[view, *row, sum(row)] for view, row in zip(facts.cohort.views, counts.tolist(), strict=True)],
        f"Features whose Fisher score lies above the mean over all sizes ({scores.mean():.3f}), "
        "of 14 in each channel.",
        name="tile-channels",
    )


def _f1_scores(facts: Facts, by_name: dict[str, FloatArray]) -> TableBlock:
    classes, view, rows = facts.cohort.classes, facts.winner.view, []
    for name, f1 in by_name.items():
        spreads = [f" ± {sd:.2f}" for sd in f1.std(axis=0, ddof=1)] if len(f1) > 1 else [""] * len(classes)
        cells = [f"{mean:.2f}{spread}" for mean, spread in zip(f1.mean(axis=0), spreads, strict=True)]
        rows.append([_title(name, view), *cells])
    return TableBlock(
        ["Model", *classes],
        rows,
        f"F1 score of each class on {view} tiles, calling the likeliest class before calibration: the mean "
        "and standard deviation over the repeats, which is no confidence interval.",
        name="tile-f1",
        marked=list(by_name).index(facts.winner.name),
    )
