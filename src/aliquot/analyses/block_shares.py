"""What the winner takes from each block: a fusion's weights, and SHAP values summed by block."""

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult
from aliquot.cohort.blocks import blocks_of
from aliquot.explain.explanation import BY_BLOCK, Explanation
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.charts import bar_figure
from aliquot.report.crowds import is_crowd
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, all_aggregate
from aliquot.report.wording import joined, percent, quoted
from aliquot.runtime import packing
from aliquot.search.fusion import INNER_FOLDS


class BlockShares(AnalysisResult):
    unused: list[str]  # blocks that the final model does not read
    weights: dict[str, list[float]]  # of a fusion's arms: in the final model, then in each explained fold


def applies(facts: Facts) -> bool:
    return len(blocks_of(facts.cohort)) > 1


def run(probe: Probe) -> BlockShares:
    columns, final = probe.cohort.views[probe.winner.view].preparation.columns(), probe.model.ensemble
    is_read = np.isin(columns.names, [name for each in final.pipelines for name in each.inputs])
    unused = [block for block, positions in columns.by_block().items() if not is_read[positions].any()]
    if not probe.winner.fused:
        return BlockShares(unused, {})
    fits = [final, *(ensemble for _, ensemble in probe.fold_fits)]
    arms = dict.fromkeys(member.arm for member in probe.winner.members)
    return BlockShares(unused, {arm: [fit.weight_of(arm) for fit in fits] for arm in arms})


def render(facts: Facts, shares: BlockShares) -> Section:
    explanation = packing.load(facts.study.explanations / BY_BLOCK, Explanation)
    bars = sorted(
        zip(explanation.columns.names, explanation.importance.tolist(), strict=True), key=lambda bar: -bar[1]
    )
    caption = "How far each block moves the answer, on average over samples, out of fold."
    chart = bar_figure(
        "shap-blocks",
        caption,
        "Mean absolute sum of SHAP values",
        bars,
        len(bars),
        (5.0, 0.7 + 0.3 * len(bars)),
    )
    text = (
        "Each sample's SHAP values are summed by block. This shows what the model uses, not what a block "
        "adds: blocks that tell the same share the credit."
    )
    if shares.unused:
        text += f" The final model reads nothing of {joined(map(quoted, shares.unused))}."
    blocks: list[Block] = [Paragraph(text), aggregate(chart, is_crowd(facts.cohort.groups[explanation.rows]))]
    methods = ""
    if any(each.fused for each in facts.search.candidates):
        methods = (
            "Each block was modelled alone and beside the others. A fusion averaged the blocks' models, with "
            f"weights that were learnt on {INNER_FOLDS} inner folds of the training patients and "
            "renormalised over the blocks that a patient had."
        )
    if shares.weights:
        rows = [
            [arm, percent(final), f"{percent(min(folds))} to {percent(max(folds))}"]
            for arm, (final, *folds) in shares.weights.items()
        ]
        caption = (
            "The fusion's weights. Those of a block that a patient lacks go to the others, in proportion."
        )
        blocks.append(
            TableBlock(["Part", "In the final model", "Over the folds"], rows, caption, "fusion-weights")
        )
    return all_aggregate(Section("What each block contributes", blocks, methods=methods))
