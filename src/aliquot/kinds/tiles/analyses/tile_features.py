"""How the features of tiles differ between the classes."""

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Omission
from aliquot.cohort.cohort import Cohort
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Block, Figure, Heading, Paragraph, Section, TableBlock
from aliquot.report.drawing import Axes
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import joined, shortened
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.tiles.definition import FEATURES

_LEVEL = 0.05
_DRAWN = 6


class FeatureTests(AnalysisResult):
    means: FloatArray  # one row for each patient and class
    mean_labels: IntArray
    fisher_scores: FloatArray
    tile_p: FloatArray
    patient_p: FloatArray
    pairwise: FloatArray  # p-values, pairs of classes x features
    pairs: list[tuple[int, int]]


def left_out(facts: Facts) -> Omission | None:
    reason = "It compares groups of outcomes, and a censored patient's is not known."
    return Omission("Tile features", reason, _described(facts.cohort)) if facts.is_censored else None


def run(probe: Probe) -> FeatureTests:
    from aliquot.targets.classes.class_differences import Anova, holm, patient_means

    cohort, matrix = probe.cohort, probe.cohort.views[probe.winner.view].matrix[:, : len(FEATURES)]
    means, mean_labels = patient_means(matrix, cohort.strata, cohort.groups)
    by_tile, by_patient = Anova.of(matrix, cohort.strata), Anova.of(means, mean_labels)
    p_values = holm(by_tile.p_values), holm(by_patient.p_values), by_patient.pairwise_p_values
    return FeatureTests(means, mean_labels, by_tile.fisher_scores, *p_values, list(by_patient.pairs))


def render(facts: Facts, tests: FeatureTests) -> Section:
    cohort, view, strata = facts.cohort, facts.winner.view, facts.account.strata
    scores, tile_p, patient_p, pairwise = tests.fisher_scores, tests.tile_p, tests.patient_p, tests.pairwise
    matrix, order = cohort.views[view].matrix, np.argsort(-scores, kind="stable")
    pairs = [
        f"{cohort.target.stratum_names[first]} / {cohort.target.stratum_names[second]}"
        for first, second in tests.pairs
    ]

    blocks: list[Block] = [
        Paragraph(
            f"With the patient as the unit, {(patient_p < _LEVEL).sum()} of the 56 features of the "
            f"{view} tiles differ between the {strata} (one-way ANOVA, Holm-adjusted p < {_LEVEL}). Counting "
            f"every tile as independent would give {(tile_p < _LEVEL).sum()}, but a patient's are alike. "
            "These figures describe the whole cohort; no model was chosen by them."
        ),
        shared_as(
            _distributions(cohort, matrix, tests.means, tests.mean_labels, order[:_DRAWN]),
            group_means(
                "tile-distributions",
                "The tiles' features with the highest Fisher scores.",
                {FEATURES[at]: matrix[:, at] for at in order[:_DRAWN]},
                facts.class_members,
                cohort.groups,
            ),
        ),
        TableBlock(
            ["Feature", "Fisher score", "Above the mean", "p by patient", "p by tile", "Pairs that differ"],
            [
                [
                    FEATURES[at],
                    scores[at],
                    "yes" if scores[at] > scores.mean() else "no",
                    patient_p[at],
                    tile_p[at],
                    f"{(pairwise[:, at] < _LEVEL).sum()} of {len(pairs)}",
                ]
                for at in order
            ],
            f"The Fisher score is the variation between {strata} over that within them; its mean is "
            f"{scores.mean():.3f}. The p-values are Holm-adjusted over the features.",
            name="tile-features",
            shown=15,
        ),
    ]
    if len(pairs) > 1:
        flat = np.argsort(pairwise, axis=None, kind="stable")
        blocks += [
            Heading(f"Pairs of {strata}"),
            TableBlock(
                ["Feature", strata.capitalize(), "p by patient"],
                [
                    [FEATURES[at], pairs[pair], pairwise[pair, at]]
                    for pair, at in zip(*np.unravel_index(flat, pairwise.shape), strict=True)
                ],
                "t-tests on the patients' means, Holm-adjusted over the pairs of one feature only.",
                name="tile-feature-pairs",
                shown=8,
            ),
        ]
    methods = (
        f"{_described(cohort)} Features were compared by one-way ANOVA of the patients' means with Holm's "
        "correction."
    )
    return all_aggregate(Section("Tile features", blocks, methods=methods))


def _described(cohort: Cohort) -> str:
    return (
        f"Tiles of {joined(name.removesuffix('px') for name in cohort.views)} pixels were described by 56 "
        "features: histogram moments, co-occurrence texture, Helmholtz orientation, and the area and "
        "box-counting dimension after a Triangle threshold, in four channels (mean and weighted grey, "
        "red, and deconvolved eosin)."
    )


def _distributions(
    cohort: Cohort, matrix: FloatArray, means: FloatArray, mean_labels: IntArray, columns: IntArray
) -> Figure:
    from aliquot.report.drawing import GREY, colour, figure

    places = range(len(cohort.target.stratum_names))

    def draw(*panels: Axes) -> None:
        for number, (axes, column) in enumerate(zip(panels, columns, strict=True)):
            line = {"color": GREY, "linewidth": 0.9}
            axes.boxplot(
                [matrix[cohort.strata == code, column] for code in places],
                positions=places, orientation="horizontal", widths=0.7, whis=(5, 95), showfliers=False,
                showcaps=False, boxprops=line, whiskerprops=line, medianprops=line, manage_ticks=False,
            )  # fmt: skip
            heights = mean_labels + np.random.default_rng(0).uniform(-0.2, 0.2, len(means))
            colours = [colour(code) for code in mean_labels]
            axes.scatter(means[:, column], heights, 12, colours, lw=0, rasterized=len(means) > 1000, zorder=3)
            names = [shortened(name, 20) for name in cohort.target.stratum_names]
            axes.set_yticks(places, names if number % 3 == 0 else [""] * len(names))
            axes.set(title=FEATURES[column], ylim=(len(names) - 0.4, -0.6))
            axes.locator_params("x", nbins=4)

    data = {"class": np.array(cohort.target.stratum_names)[mean_labels]} | {
        FEATURES[at]: means[:, at] for at in columns
    }
    caption = (
        "The features with the highest Fisher scores. Boxes show the tiles' quartiles and whiskers their 5th "
        "and 95th percentiles; each dot is one patient's mean."
    )
    return figure("tile-distributions", caption, data, draw, (9.0, 2.8 + 0.4 * len(places)), (2, 3))
