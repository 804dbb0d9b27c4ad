"""The bands on the mean spectrum, over the folds, and in the winner."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from aliquot.explain.explanation import OUT_OF_FOLD, Explanation
from aliquot.features.band_names import SAME_BAND, matches, molecule_title, molecules
from aliquot.kinds.spectra.analyses.bands.compute import BandStability
from aliquot.kinds.spectra.analyses.charts import SHIFT, draw_backdrop
from aliquot.report.blocks import Block, Figure, Paragraph, Section, TableBlock
from aliquot.report.drawing import BLUE, GREY, INK, ORANGE, PALE, WIDE, Axes, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import counted, percent, quoted, shortened
from aliquot.runtime import packing
from aliquot_scorer.kinds.spectra import SpectraPreparation

LABELLED = 5
STABLE_SHARE = 0.75  # of the bands, found again in the average fold


def render(facts: Facts, found: BandStability) -> Section:
    bands, folds = found.bands, len(found.fold_bands)
    assigned = molecules(bands, facts.settings.report.lines)
    refound, share = found.refound, found.share
    is_shipped = any(member.name == found.candidate for member in facts.winner.pipelines)
    features = _importance(facts, found) if is_shipped else {}
    importance = dict.fromkeys(bands, 0.0)
    for feature, value in features.items():
        parts = [part for part in feature.split("/") if part in bands]
        importance |= {part: importance[part] + value / len(parts) for part in parts}

    are_given = all(fold == bands for fold in found.fold_bands)
    sizes = [len(fold) for fold in found.fold_bands]
    count = f"{min(sizes)} to {max(sizes)}" if len(set(sizes)) > 1 else f"always {sizes[0]}"
    summary = (
        f"The {counted(len(bands), 'band')} are the same in every fold."
        if are_given
        else f"The whole cohort gives {counted(len(bands), 'band')}. Found afresh from each fold's training "
        f"spectra, there were {count}, and the average fold had {percent(share)} of the "
        f"cohort's bands within {SAME_BAND:g} cm⁻¹ or half a band's width."
    )
    if not is_shipped:
        summary += f" These are the bands of {quoted(found.candidate)}; the winner uses none."
    if assigned:
        summary += " Molecules are looked up by position in report.lines; the data do not establish them."
    blocks: list[Block] = [Paragraph(summary), *_on_the_axis(facts, found, importance, assigned)]
    if not are_given:
        blocks.append(_over_folds(found))
    rows = [
        (
            name,
            f"{low:.1f} to {high:.1f}",
            assigned.get(name, ""),
            f"{refound[name]} of {folds}",
            importance[name] or None,
        )
        for name, (low, high) in bands.items()
    ]
    header = ("Band", "Limits (cm⁻¹)", "Molecule", "Folds that found it", "Importance")
    blocks.append(TableBlock(header, rows, "The bands of the whole cohort.", name="bands"))
    if features:
        blocks.append(_feature_table(found, features, assigned))
    moving = f"The bands move: the average fold finds only {percent(share)} of them again."
    section = Section(
        "Spectral bands",
        blocks,
        concerns=[moving] if is_shipped and share < STABLE_SHARE else [],
        methods=""
        if are_given
        else "Bands were found in the training spectra by fitting Gaussian mixtures to their "
        "peaks' positions, choosing one by BIC, and merging overlapping intervals of mean ± sigma.",
    )
    return all_aggregate(section)


def _importance(facts: Facts, found: BandStability) -> dict[str, float]:
    """The features that are bands or their ratios, strongest first, as the SHAP section ranks them."""
    explanation = packing.load(facts.study.explanations / OUT_OF_FOLD, Explanation)
    pairs = sorted(
        zip(explanation.columns.names, explanation.importance.tolist(), strict=True),
        key=lambda pair: -pair[1],
    )
    return {name: value for name, value in pairs if set(name.split("/")) <= found.bands.keys()}


def _on_the_axis(
    facts: Facts, found: BandStability, importance: Mapping[str, float], assigned: Mapping[str, str]
) -> list[Figure]:
    view = facts.cohort.views[found.view]
    if not isinstance(preparation := view.preparation, SpectraPreparation):
        return []
    low, high = np.array(list(found.bands.values())).T
    heights, names = np.array(list(importance.values())), list(importance)

    def draw(axes: Axes) -> None:
        for start, stop in zip(low, high, strict=True):
            axes.axvspan(start, stop, color=PALE, linewidth=0.5)
        draw_backdrop(axes, preparation.grid, view.matrix.mean(axis=0))
        axes.grid(False, axis="y")
        if not heights.any():
            axes.set(yticks=[])
            return
        centres = (low + high) / 2
        axes.bar(centres, heights, high - low, color=BLUE, edgecolor=BLUE, zorder=3)
        strongest = np.argsort(-heights, kind="stable")[: min(LABELLED, np.count_nonzero(heights))]
        # In a row above the axes, each in a place of its own and with a line to its bar.
        for place, band in enumerate(sorted(strongest, key=lambda each: centres[each])):
            axes.annotate(
                f"{names[band]}\n{shortened(assigned.get(names[band], ''), 24)}".strip(),
                (centres[band], heights[band]),
                ((place + 0.5) / len(strongest), 1.04),
                textcoords="axes fraction",
                ha="center",
                va="bottom",
                size=8,
                color=INK,
                arrowprops={"arrowstyle": "-", "color": INK, "lw": 0.5, "relpos": (0.5, 0)},
            )
        axes.set(ylabel="Importance", ylim=(0, 1.3 * heights.max()))

    caption = "The bands (shaded) on the mean spectrum."
    if heights.any():
        caption += " A bar is the band's mean absolute SHAP value; a ratio gives half to each of its bands."
    data = {"band": names, "low": low, "high": high, "importance": heights}
    return [figure("bands-on-axis", caption, data, draw, WIDE)]


def _over_folds(found: BandStability) -> Figure:
    rows = [
        (fold, low, high, fold == 0 or name in shared)
        for fold, bands in enumerate([found.bands, *found.fold_bands])
        for shared in [matches(bands, found.bands)]
        for name, (low, high) in bands.items()
    ]
    fold, low, high, is_shared = map(np.array, zip(*rows, strict=True))

    def draw(axes: Axes) -> None:
        colours = np.where(fold == 0, BLUE, np.where(is_shared, GREY, ORANGE))
        axes.hlines(fold, low, high, colors=colours.tolist(), linewidth=min(6, 110 / (fold.max() + 1)))
        axes.set(xlabel=SHIFT, ylabel="Fold", ylim=(fold.max() + 0.8, -0.8))
        axes.set_yticks([0, fold.max()], ["all", str(fold.max())])

    caption = "The bands of the whole cohort (blue) and of each fold. Orange ones have no counterpart above."
    data = {"fold": fold, "low": low, "high": high, "has counterpart": is_shared}
    return figure("bands-over-folds", caption, data, draw, (WIDE[0], 2.6))


def _feature_table(
    found: BandStability, features: Mapping[str, float], assigned: Mapping[str, str]
) -> TableBlock:
    def either_way(name: str) -> frozenset[str]:
        return frozenset(name.split("/"))

    chosen = Counter(pair for fold in found.fold_features for pair in set(map(either_way, fold)))
    rows = [
        (
            name,
            molecule_title(name, assigned),
            value,
            f"{chosen[either_way(name)]} of {len(found.fold_features)}",
        )
        for name, value in features.items()
    ]
    header = ("Feature (cm⁻¹)", "Molecules", "Mean absolute SHAP", "Folds that chose it or its inverse")
    return TableBlock(
        header,
        rows,
        "What the winner makes of the bands, by its out-of-fold SHAP values.",
        name="band-features",
        shown=20,
    )
