"""Which features differ between the classes and between subtypes, for studies with a differential screen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.cohort import View
from aliquot.report.blocks import Block, Caution, Figure, Heading, Paragraph, Section, TableBlock
from aliquot.report.drawing import BLUE, GREY, HALF, ORANGE, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import counted, quoted, shortened
from aliquot_scorer.arrays import BoolArray, FloatArray, StrArray
from aliquot_scorer.errors import listing
from aliquot_scorer.summaries import FEWEST_PATIENTS, patients_with

_MOST_LEVELS, _MOST_DRAWN, _NAMED = 8, 6, 6
_LEAST_PATIENTS = 3
_LARGE_CHANGE = 2  # log2: fourfold


@dataclass(frozen=True)
class Contrast:
    title: str
    change: FloatArray
    p_adjusted: FloatArray
    crowded: BoolArray  # for each feature: whether five patients on each side have a value


@dataclass(frozen=True)
class Screened:
    """What the pipeline's own screen did on the whole cohort."""

    offered: int
    passed: int
    kept: int


class Volcanoes(AnalysisResult):
    view: str
    alpha: float
    known: int  # features that skip the test
    unmatched: list[str]  # known names that are no feature
    screened: Screened
    by_class: list[Contrast]
    by_subgroup: dict[str, list[Contrast]]

    @property
    def differing(self) -> int:
        return int(np.count_nonzero(np.any([each.p_adjusted < self.alpha for each in self.by_class], axis=0)))

    def metrics(self) -> Metrics:
        return {"differential_features": self.differing}


def run(probe: Probe) -> Volcanoes | None:
    if (pipeline := probe.pipeline_with("differential")) is None:
        return None
    from aliquot.selection.differential import match_known

    cohort, view = probe.cohort, probe.cohort.views[pipeline.view]
    steps = pipeline.steps[: [step.name for step in pipeline.steps].index("differential") + 1]
    (fitted,) = probe.fit_steps(pipeline.scope, steps, [np.arange(len(cohort.labels))])
    screen = dict(fitted.transformers)["differential"]
    passed = int(np.count_nonzero(screen.p_adjusted_ < screen.alpha))
    screened = Screened(len(screen.support_), passed, int(screen.support_.sum()))
    matched, absent = match_known(screen.known, view.preparation.columns())
    by_class = _contrasts(probe, view, np.array(probe.class_names)[cohort.labels], probe.class_names)
    by_subgroup = {
        column: _contrasts(probe, view, levels, np.unique(levels).tolist())
        for column, levels in cohort.subgroups.items()
    }
    return Volcanoes(
        pipeline.view, screen.alpha, int(matched.sum()), list(absent), screened, by_class, by_subgroup
    )


def render(facts: Facts, result: Volcanoes) -> Section:
    view, noun = facts.cohort.views[result.view], facts.cohort.traits.feature
    blocks: list[Block] = [
        Paragraph(
            f"Each {noun} was tested on its measured values, with each patient counted once, "
            "and p-values were adjusted for the false discovery rate within each comparison."
        ),
        Paragraph(_two_counts(result, noun)),
        *_known(result, noun),
        *_blocks(facts, view, "classes", result.by_class, result.alpha),
    ]
    for column, contrasts in result.by_subgroup.items():
        if contrasts and column != facts.settings.report.prior_category:
            blocks += [
                Heading(f"By {quoted(column)}"),
                *_blocks(facts, view, column, contrasts, result.alpha),
            ]
    noun = facts.cohort.traits.feature
    concern = f"No {noun} differs between the classes once p-values are adjusted, so the panel may be noise."
    methods = (
        f"{noun.capitalize()}s were screened by t-tests on patients' means (Welch's, or paired where a "
        f"patient had both classes) at a Benjamini–Hochberg false discovery rate of {result.alpha:g}."
    )
    section = Section(
        f"Differential {noun}s",
        blocks,
        [] if result.differing else [concern],
        methods=methods,
    )
    return all_aggregate(section)


def _two_counts(result: Volcanoes, noun: str) -> str:
    screened = result.screened
    return (
        f"By that test, the classes differ in {counted(result.differing, noun)}. The model's screen is "
        f"another test: it takes the {screened.offered:,} that the steps before it hand on, with any gaps "
        f"that they filled. On the whole cohort {screened.passed:,} pass it, and it keeps "
        f"{screened.kept:,}"
        + (", as it tops up with the next best and any known ones" if screened.kept > screened.passed else "")
        + ". For the estimates, it ran anew on each fold's training rows."
    )


def _known(result: Volcanoes, noun: str) -> list[Block]:
    blocks: list[Block] = []
    if result.known:
        blocks.append(
            Paragraph(f"Known {noun}s that skip the test, unless too often missing: {result.known}.")
        )
    if absent := result.unmatched:
        blocks.append(
            Caution(f"These known {noun}s match no name, accession or gene: {listing(absent, 30)}.")
        )
    return blocks


def _contrasts(facts: Facts, view: View, levels: StrArray, order: Sequence[str]) -> list[Contrast]:
    """Every pair of the commonest levels that have patients enough."""
    from scipy.stats import false_discovery_control

    from aliquot.selection.differences import differences

    groups = facts.cohort.groups
    patients = {level: len(np.unique(groups[levels == level])) for level in order if level}
    commonest = sorted(patients, key=lambda level: -patients[level])[:_MOST_LEVELS]
    tested = [level for level in order if level in commonest and patients[level] >= _LEAST_PATIENTS]
    matrix = np.where(view.preparation.columns().categorical, np.nan, view.matrix)
    crowded = {
        level: patients_with(np.isfinite(matrix[levels == level]), groups[levels == level]) >= FEWEST_PATIENTS
        for level in tested
    }
    contrasts = []
    for first, second in combinations(tested, 2):
        change, p_values, *_ = differences(matrix, levels == first, levels == second, groups)
        title = f"{shortened(second, 24)} against {shortened(first, 24)}"
        contrasts.append(
            Contrast(title, change, false_discovery_control(p_values), crowded[first] & crowded[second])
        )
    return contrasts


def _blocks(facts: Facts, view: View, name: str, contrasts: list[Contrast], alpha: float) -> list[Block]:
    if not contrasts:
        return []
    header = ["Comparison", "Higher", "Lower"]
    significant = [each.change[each.p_adjusted < alpha] for each in contrasts]
    rows = [
        [each.title, int((hits > 0).sum()), int((hits < 0).sum())]
        for each, hits in zip(contrasts, significant, strict=True)
    ]
    if is_logged := facts.cohort.traits.is_logged:
        header.append("More than fourfold")
        rows = [
            [*row, int((np.abs(hits) > _LARGE_CHANGE).sum())]
            for row, hits in zip(rows, significant, strict=True)
        ]
    caption = f"{facts.cohort.traits.feature.capitalize()}s with an adjusted p-value under {alpha:g}."
    table = TableBlock(header, rows, caption, f"differential-{name}")
    drawn = sorted(contrasts, key=lambda each: -np.count_nonzero(each.p_adjusted < alpha))[:_MOST_DRAWN]
    shared = [row for row, each in zip(rows, contrasts, strict=True) if each.crowded.any()]
    blocks: list[Block] = [shared_as(table, replace(table, rows=shared) if shared else None)]
    for each in drawn:
        volcano = _volcano(view, name, each, alpha, is_logged)
        if not each.crowded.all():
            thinned = replace(
                each,
                change=np.where(each.crowded, each.change, np.nan),
                p_adjusted=np.where(each.crowded, each.p_adjusted, 1.0),
            )
            volcano = shared_as(
                volcano, _volcano(view, name, thinned, alpha, is_logged) if each.crowded.any() else None
            )
        blocks.append(volcano)
    return blocks


def _volcano(view: View, name: str, contrast: Contrast, alpha: float, is_logged: bool) -> Figure:
    columns = view.preparation.columns()
    titles = [columns.title(each) for each in columns.names]
    data = {
        "feature": columns.names,
        "name": titles,
        "difference": contrast.change,
        "p_adjusted": contrast.p_adjusted,
    }
    draw = partial(_draw, contrast, titles, alpha, "log2 fold change" if is_logged else "Difference of means")
    return figure(
        f"volcano-{name}-{contrast.title}",
        f"The test of {contrast.title}. The dotted line is the false discovery rate; the clearest are named.",
        data,
        draw,
        HALF,
    )


def _draw(contrast: Contrast, titles: Sequence[str], alpha: float, x_label: str, axes: Any) -> None:
    change, height = contrast.change, -np.log10(np.maximum(contrast.p_adjusted, 1e-300))
    hit = contrast.p_adjusted < alpha
    for shown, shade in ((~hit, GREY), (hit & (change < 0), BLUE), (hit & (change > 0), ORANGE)):
        axes.scatter(change[shown], height[shown], s=9, lw=0, alpha=0.7, color=shade, rasterized=True)
    axes.axhline(-np.log10(alpha), color=GREY, ls=":", lw=1)
    named = np.argsort(-height, kind="stable")[: min(_NAMED, hit.sum())]
    # Names stand beyond the outermost point that is high enough to meet them.
    beside = change[hit & (height >= height[named].min(initial=np.inf) - 0.3 * height.max())]
    reach = max(1.1 * np.nanmax(np.abs(change), initial=0.1), 2.2 * np.abs(beside).max(initial=0))
    top = 1.1 * max(height.max(), 1 - np.log10(alpha))
    axes.set(xlim=(-reach, reach), ylim=(0, top), xlabel=x_label, ylabel="−log10 of the adjusted p-value")
    # Each is below the last, so that none covers another.
    room = {-1: top, 1: top}
    for column in named:
        side = 1 if change[column] > 0 else -1
        room[side] = min(height[column], room[side] - 0.06 * top)
        axes.annotate(
            shortened(titles[column].split(";")[0], 12),
            (change[column], height[column]),
            (side * (np.max(side * beside) + 0.07 * reach), room[side]),
            ha="left" if side > 0 else "right",
            va="center",
            size=7.5,
            arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": ((1 - side) / 2, 0.5)},
        )
