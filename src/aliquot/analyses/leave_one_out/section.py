"""The thyroid paper's own statistics: leave-one-patient-out over the seeds of the oversampler."""

import numpy as np

from aliquot.analyses.leave_one_out import charts as charts
from aliquot.analyses.leave_one_out.results import Calls, SeedResults, Spread
from aliquot.features.band_names import molecule_title, molecules
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Block, Bullets, Caution, Heading, Paragraph, Section, TableBlock
from aliquot.report.estimates import interval
from aliquot.report.facts import Facts
from aliquot.report.features import FeatureNames
from aliquot.report.sharing import aggregate, aggregates, shared_as
from aliquot.report.wording import counted, percent, quoted, slugs
from aliquot_scorer.arrays import FloatArray

LISTED_FEATURES = 20
CLEAR_TREND = 0.5  # the rank correlation of a feature with its SHAP value from which a direction is stated


def render(facts: Facts, result: SeedResults) -> Section:
    competing = [each for each in result.configurations if each.competes]
    best = competing[0].auc
    methods = (
        f"Following Bellantuono et al. (2023), each of {counted(result.patients, 'patient')} was also "
        f"left out in turn, for each of {counted(result.seeds, 'oversampling seed')}, and "
        f"{counted(len(competing), 'configuration')} were ranked by the median of their pooled AUCs and "
        "then by its interquartile range (IQR)."
    )
    rows = [
        (
            each.name + ("" if each.competes else " (for comparison)"),
            f"{each.auc.median:.4f}",
            f"{each.auc.iqr:.4f}",
        )
        for each in result.configurations
    ]
    blocks: list[Block] = [
        Paragraph(f"{methods} The best was {quoted(result.winner)}, with {_auc(best)}."),
        Caution(
            "This is the paper's statistic, not an estimate for new patients. It is the best of many on "
            "the data that chose it, it pools scores from different models, and its IQR reflects the "
            f"seed alone. Quote the headline instead: {interval(facts.assessment.corrected)}. Everything in "
            "this section uses uncalibrated scores, and none of it decides which model is shipped."
        ),
        TableBlock(
            ("Configuration", "Median AUC", "IQR"), rows, "Over the seeds, best first.",
            "seeds-configurations", marked=result.configurations.index(competing[0]), shown=80,
        ),
    ]  # fmt: skip
    blocks = aggregates(blocks)
    remarks = [f"{note} ({count} of {result.patients} folds)" for note, count in result.notes.items()]
    remarks += [f"{quoted(name)} was left out: {cause}" for name, cause in result.failures.items()]
    blocks += [Bullets(remarks)] if remarks else []
    blocks += [*_calls(facts, result), *_stability(facts, result), *_shap(facts, result)]
    for name, slug in zip(result.externals, slugs(result.externals), strict=True):
        blocks += _external(facts, result, name, slug)
    return Section("The paper's method: leave-one-out over seeds", blocks, methods=methods)


def _auc(auc: Spread | None) -> str:
    return (
        "no AUC, as it holds one class"
        if auc is None
        else f"a median AUC of {auc.median:.4f} (IQR {auc.iqr:.4f})"
    )


def _calls(facts: Facts, result: SeedResults) -> list[Block]:
    rule = ", each at its own G-mean threshold" if result.thresholds else ""
    caption = f"The best configuration's calls, pooled over the seeds{rule}."
    confusion = aggregate(charts.confusion("seeds-confusion", caption, facts.class_names, result.calls))
    if not result.thresholds:
        return [confusion]
    groups = facts.cohort.subgroups or {"class": np.array(facts.class_names)[facts.cohort.labels]}
    blocks: list[Block] = [
        charts.median_roc(result.curves),
        aggregate(charts.thresholds(result.thresholds)),
        confusion,
    ]
    scores = np.array(result.calls.probabilities)[:, 1]
    for (column, values), slug in zip(groups.items(), slugs(groups), strict=True):
        levels = {str(level): scores[values == level] for level in np.unique(values)}
        levels = dict(sorted(levels.items(), key=lambda level: np.median(level[1])))
        spreads = [(level, len(own), Spread.of(own)) for level, own in levels.items()]
        rows = [(level, count, spread.median, spread.iqr) for level, count, spread in spreads]
        means = group_means(
            f"seeds-by-{slug}",
            f"Samples' median probabilities over the seeds, by {column}.",
            {f"Probability of {facts.class_names[1]}": scores},
            {level: values == level for level in levels},
            facts.cohort.groups,
        )
        blocks += [
            shared_as(charts.by_level(f"seeds-by-{slug}", column, facts.class_names[1], levels), means),
            TableBlock(
                (column, "Samples", "Median probability", "IQR"),
                rows,
                f"Probabilities by {column}.",
                f"seeds-levels-{slug}",
            ),
        ]
    return blocks


def _stability(facts: Facts, result: SeedResults) -> list[Block]:
    dissent = 1 - np.max(result.calls.shares, axis=1)
    at = f"At the median threshold, {np.median(result.thresholds):.3g}, " if result.thresholds else "In all, "
    rare = np.count_nonzero((dissent > 1e-9) & (dissent < 0.1 - 1e-9))
    often = np.count_nonzero(dissent >= 0.1 - 1e-9)
    text = (
        f"{at}{len(dissent) - rare - often} of {counted(len(dissent), 'sample')} got the same call "
        f"from every seed. For {rare}, fewer than 10% of the seeds disagreed, and for {often} more did."
    )
    order = np.argsort(-dissent.round(9), kind="stable")
    table = _samples(
        facts, result.calls, order.tolist(), "The least stable samples first.", "seeds-samples", 10
    )
    return [*aggregates([Heading("Stability over seeds"), Paragraph(text)]), table]


def _samples(facts: Facts, calls: Calls, order: list[int], caption: str, name: str, shown: int) -> TableBlock:
    names, rows = facts.class_names, []
    for row in order:
        truth, shares = calls.labels[row], calls.shares[row]
        call = names[int(np.argmax(shares))]
        own = calls.probabilities[row][truth]
        rows.append(
            (calls.ids[row], names[truth], own, call, percent(max(shares)), percent(1 - shares[truth]))
        )
    header = (
        "Sample",
        "Class",
        "Median probability of it",
        "Usual call",
        "Seeds that agree",
        "Seeds that err",
    )
    return TableBlock(header, rows, caption, name, shown=shown)


def _shap(facts: Facts, result: SeedResults) -> list[Block]:
    assigned = molecules(result.shap.bands, facts.settings.report.lines)
    shap, names = result.shap, facts.class_names
    values, data = np.array(shap.values), np.array(shap.data, dtype=float)
    rows = []
    for name, own, seen in zip(shap.names, values, data, strict=True):
        trend = _trend(seen, own) if len(names) == 2 else 0
        towards = names[trend > 0] if abs(trend) >= CLEAR_TREND else None
        selected = percent(float(np.isfinite(seen).mean()))
        rows.append((name, molecule_title(name, assigned), float(np.abs(own).mean()), selected, towards))
    target = names[1] if len(names) == 2 else "its own class"
    header = (
        "Feature",
        "Molecules",
        "Mean absolute SHAP over seeds",
        "Selected for",
        "Higher values point to",
    )
    blocks: list[Block] = [
        Heading("SHAP averaged over seeds"),
        Paragraph(
            "Each sample is explained by the best configuration as fitted without its patient. A feature "
            "that was not selected there counts as 0. These values are of that configuration's uncalibrated "
            "scores, so they and their order can differ from the winner's under “What the model goes by”."
        ),
        charts.mean_shap(shap, FeatureNames(facts), facts.cohort.groups, target, LISTED_FEATURES),
        TableBlock(header, rows, "The strongest features first.", "seeds-features", shown=LISTED_FEATURES),
    ]
    return aggregates(blocks)


def _trend(seen: FloatArray, values: FloatArray) -> float:
    from scipy.stats import spearmanr

    known = np.isfinite(seen)
    varies = known.sum() >= 5 and np.ptp(seen[known]) and np.ptp(values[known])
    return float(spearmanr(seen[known], values[known]).statistic) if varies else 0.0


def _external(facts: Facts, result: SeedResults, name: str, slug: str) -> list[Block]:
    apart, pooled = result.externals[name].apart, result.externals[name].pooled
    right = np.array(apart.shares)[np.arange(len(apart.ids)), apart.labels]
    text = (
        f"Its {counted(len(right), 'sample')} were scored by each seed's fit on the whole cohort, and "
        f"{np.count_nonzero(right == 0)} were called wrongly by every seed. On its own it has "
        f"{_auc(apart.auc)}. Pooled with the cohort's held-out scores, the {len(pooled.ids):,} samples have "
        f"{_auc(pooled.auc)}."
    )
    order = np.argsort(right, kind="stable").tolist()
    return [
        Heading(f"The set {quoted(name)}, apart and pooled"),
        Paragraph(text),
        charts.confusion(f"seeds-{slug}-apart", "Apart, summed over the seeds.", facts.class_names, apart),
        charts.confusion(f"seeds-{slug}-pooled", "Pooled with the cohort.", facts.class_names, pooled),
        _samples(facts, apart, order, "The most often wrong first.", f"seeds-{slug}-samples", 20),
    ]
