"""SHAP values as bars, swarms and waterfalls."""

import numpy as np

from aliquot.analyses.shap.compute import REQUESTED, Explained
from aliquot.explain.explanation import OUT_OF_FOLD, Explanation
from aliquot.report.binned_figures import BinnedShap
from aliquot.report.blocks import Block, Caution, Figure, Heading, Paragraph, Section, TableBlock
from aliquot.report.charts import bar_figure
from aliquot.report.crowds import is_crowd
from aliquot.report.facts import Facts
from aliquot.report.features import FeatureNames, in_windows
from aliquot.report.shap_figures import OutputWords, beeswarm, dependence, strongest
from aliquot.report.sharing import aggregates, shared_as
from aliquot.report.waterfall import Waterfall
from aliquot.report.wording import counted, feature_label, joined, quoted
from aliquot.runtime import packing

_NO_SIGNAL = "There is no evidence of signal, so these features may be no more than the noise that it fitted."
_SHOWN = 14
_MOST_CLASSES = 3
_LISTED = 500  # features in the CSV file


def render(facts: Facts, explained: Explained) -> Section:
    explanation, names = (
        in_windows(packing.load(facts.study.explanations / OUT_OF_FOLD, Explanation)),
        FeatureNames(facts),
    )
    samples, how = counted(len(explanation.rows), "sample"), joined(explanation.methods)
    output = "each probability" if explanation.is_of_classes else f"the {explanation.scale}"
    text = (
        f"SHAP shares {output} out among the features. These values are for {samples}, each from a "
        f"model that never saw its patient ({how}). They show what the model uses, not what causes disease, "
        "and correlated features share the credit."
    )
    quantity = facts.cohort.target.explained
    text = " ".join(filter(None, [text, quantity.note if quantity else "", facts.cohort.traits.values_note]))
    for whole in sorted(names.wholes.intersection(explanation.columns.names)):
        text += (
            f" The entry {quoted(whole)} sums many columns that mean nothing singly, so look at the tiles."
        )
    blocks: list[Block] = [
        *aggregates(
            [
                Paragraph(text),
                *([] if facts.account.has_signal(facts.assessment.corrected) else [Caution(_NO_SIGNAL)]),
                *_over_the_cohort(facts, names, explanation),
                *_by_class(facts, names, explanation),
            ],
            is_crowd(facts.cohort.groups[explanation.rows]),
        ),
        Heading("Single samples"),
        Paragraph(
            "Read upwards from the dashed line, where that fold's model starts before it sees the sample. "
            "“aliquot explain ID” draws any other."
        ),
        *_waterfalls(facts, names, explanation, explained.further),
    ]
    methods = f"Predictions were explained by SHAP values ({how}), computed out of fold for {samples}."
    return Section("What the model goes by", blocks, methods=methods)


def _over_the_cohort(facts: Facts, names: FeatureNames, explanation: Explanation) -> list[Figure]:
    classes = facts.class_names if explanation.is_of_classes else [explanation.scale]
    importance, output = explanation.importance, OutputWords.of(explanation, classes[0]).bare
    order = np.argsort(-importance, kind="stable")[:_LISTED]
    bars = [(names.title(explanation.columns.names[each]), float(importance[each])) for each in order]
    is_long = any(len(feature_label(title)) > 36 for title, _ in bars[:_SHOWN])
    size = 6.0 if is_long else 3.4, 1.0 + 0.22 * min(len(bars), _SHOWN)
    caption = f"How far each feature moves the {output}, on average over samples"
    caption += "." if len(classes) <= 2 else " and classes."
    figures = [bar_figure("shap-importance", caption, "Mean absolute SHAP value", bars, _SHOWN, size)]
    commonest = np.argsort(-np.bincount(facts.cohort.strata), kind="stable")[:_MOST_CLASSES].tolist()
    targets = [len(classes) - 1] if len(classes) <= 2 else commonest
    patients = facts.cohort.groups[explanation.rows]
    binned = {target: BinnedShap(explanation, names, patients, target, classes[target]) for target in targets}
    for target in targets:
        name = "shap-beeswarm" if len(classes) <= 2 else f"shap-beeswarm-{classes[target]}"
        dots = beeswarm(name, explanation, names, target, classes[target], size, _SHOWN)
        figures.append(
            shared_as(dots, binned[target].summary(name.replace("beeswarm", "bins", 1), size, _SHOWN))
        )
    panels = dependence(explanation, names, targets[0], classes[targets[0]])
    return [*figures, shared_as(panels, binned[targets[0]].dependence())] if panels else figures


def _by_class(facts: Facts, names: FeatureNames, explanation: Explanation) -> list[TableBlock]:
    if explanation.values.shape[2] <= _MOST_CLASSES:
        return []
    rows = [
        [
            name,
            "; ".join(
                names.title(explanation.columns.names[each]) for each in strongest(explanation, code, 5)
            ),
        ]
        for code, name in enumerate(facts.class_names)
    ]
    caption = (
        f"The figures show the {_MOST_CLASSES} commonest classes. These are the strongest features of each."
    )
    return [TableBlock(["Class", "Features"], rows, caption, "shap-by-class")]


def _waterfalls(
    facts: Facts, names: FeatureNames, explanation: Explanation, further: list[str]
) -> list[Figure]:
    figures = [
        Waterfall(facts, names, explanation, place).figure(f"waterfall-{what}", what)
        for what, place in (
            _typical(facts, explanation) if explanation.is_of_classes else _spread(explanation)
        ).items()
    ]
    requested = (
        in_windows(packing.load(facts.study.explanations / REQUESTED, Explanation))
        if further
        else explanation
    )
    for sample in dict.fromkeys(facts.study.waterfall_ids()):
        source = requested if sample in further else explanation
        place = facts.cohort.ids[source.rows].tolist().index(sample)
        figures.append(
            Waterfall(facts, names, source, place).figure(f"waterfall-sample-{sample}", "As requested")
        )
    return figures


def _spread(explanation: Explanation) -> dict[str, int]:
    """Places of the samples at the tenth, the middle and the ninth tenth of the quantity."""
    order = np.argsort(explanation.output[:, 0], kind="stable")
    shares = {"low": 0.1, "middling": 0.5, "high": 0.9}
    return {f"A {word} {explanation.scale}": order[int(share * len(order))] for word, share in shares.items()}


def _typical(facts: Facts, explanation: Explanation) -> dict[str, int]:
    """Places of the median sample of a few classes, and of the surest mistakes."""
    labels, output = facts.cohort.labels[explanation.rows], explanation.output
    order = np.argsort(output[np.arange(len(labels)), labels], kind="stable")
    is_right = facts.cohort.target.is_right(facts.assessment.of_samples.rule, output, labels)
    assert is_right is not None
    is_binary, chosen = len(facts.class_names) == 2, {}
    for code in np.unique(labels)[::-1] if is_binary else np.unique(labels)[:_MOST_CLASSES]:
        members = order[labels[order] == code]
        chosen[f"A typical {quoted(facts.class_names[code])}"] = members[len(members) // 2]
    mistakes = (
        {"The worst miss": labels == 1, "The worst false alarm": labels == 0}
        if is_binary
        else {"The worst mistake": True}
    )
    for what, among in mistakes.items():
        if len(wrong := order[(~is_right & among)[order]]):
            chosen[what] = wrong[0]
    return chosen
