"""Selection stability: whether the winner picks the same features in every fold."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult
from aliquot.cohort.folds import splits_of
from aliquot.evidence.stability import nogueira
from aliquot.explain.lineage import makes_features
from aliquot.features.band_names import bands_of, matches, renamed
from aliquot.models.ensemble import columns_after
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.charts import bar_figure
from aliquot.report.facts import Facts
from aliquot.report.features import FeatureNames
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import quoted
from aliquot.search.candidates import Candidate, Step
from aliquot_scorer.kinds.base import COVARIATES, Columns

if TYPE_CHECKING:
    from aliquot.models.pipeline import StudyPipeline
_SHOWN = 20
_UNSTABLE = 0.4


class Selection(msgspec.Struct, frozen=True):
    """What one of the winner's pipelines selected in the search's folds."""

    pipeline: str
    folds: int
    offered: int  # the features that it selected from
    sizes: list[int]  # how many it selected, by fold
    stability: float | None  # Nogueira's: 1 is identical selections, 0 is chance
    shares: dict[str, float]  # feature: the share of folds that selected it; the most often first


class Stability(AnalysisResult):
    selections: list[Selection]


def selects(step: Step) -> bool:
    """Whether the step picks features from the data. Only a user's own step is imported to find out."""
    if step.is_users:
        return hasattr(step.build(), "get_support")
    return step.entry.path.startswith("aliquot.selection.") and step.name != "named"


def run(probe: Probe) -> Stability | None:
    selections: dict[str, Selection] = {}
    for pipeline in probe.winner.pipelines:
        depths = [depth for depth, step in enumerate(pipeline.steps, 1) if selects(step)]
        # The members of an average may share one selection.
        if (
            depths
            and (key := repr((pipeline.blocks, steps := pipeline.steps[: depths[-1]]))) not in selections
        ):
            selections[key] = _selection(probe, pipeline, steps)
    return Stability(list(selections.values())) if selections else None


def _selection(probe: Probe, pipeline: Candidate, steps: Sequence[Step]) -> Selection:
    """Read from what the search stored: nothing costly is fitted again."""
    splits = splits_of(probe.search.folds)
    columns = probe.cohort.views[pipeline.view].preparation.columns()
    picks = [set(outcome.selected or ()) for outcome in probe.engine.score([pipeline], splits)[0]]
    sizes = {block: len(own) for block, own in columns.by_block().items()}
    stepped = set(pipeline.blocks) - {COVARIATES} or pipeline.blocks
    offered = sum(sizes[block] for block in stepped) or len(columns.names)
    if any(step.name == "bands" for step in steps) or not set().union(*picks) <= set(columns.names):
        everyone = np.arange(len(probe.cohort.labels))
        final, *folds = probe.fit_steps(pipeline.scope, steps, [everyone, *(split.train for split in splits)])
        offered = _offered(final, columns)
        for position, fit in enumerate(folds):  # a band moves a little from fold to fold
            names = matches(bands_of(fit), bands_of(final))
            picks[position] = {renamed(feature, names) for feature in picks[position]}
    times = Counter(feature for pick in picks for feature in sorted(pick))
    offered = max(offered, len(times))
    return Selection(
        pipeline=pipeline.name,
        folds=len(picks),
        offered=offered,
        sizes=[len(pick) for pick in picks],
        stability=nogueira(np.array(list(times.values())), len(picks), offered),
        shares={feature: count / len(picks) for feature, count in times.most_common()},
    )


def _offered(pipeline: "StudyPipeline", columns: Columns) -> int:
    """How many features the last step that makes new ones made."""
    offered = len(columns.names)
    for _, step in pipeline.transformers:
        columns = columns_after(step, columns)
        if makes_features(step):
            offered = len(set(columns.names))
    return offered


def render(facts: Facts, stability: Stability) -> Section:
    selections, names = stability.selections, FeatureNames(facts)
    rows = [
        [each.pipeline, each.folds, f"{each.offered:,}", _span(each.sizes), each.stability]
        for each in selections
    ]
    first = selections[0]
    shares = [(names.title(name), share) for name, share in first.shares.items()]
    caption = f"The features that {quoted(first.pipeline)} selected most often."
    if (always := sum(share == 1 for _, share in shares)) > _SHOWN:
        caption += f" These are {_SHOWN} of the {always:,} that every fold selected."
    size = 7.0, 0.5 + 0.22 * min(len(shares), _SHOWN)
    blocks: list[Block] = [
        Paragraph(
            "Each training fold selected its own features. Nogueira's index is 1 where all chose the same, "
            "and about 0 where they agree only by chance. Folds share most of their patients, so new "
            "cohorts would agree less. A model can predict well although its features are interchangeable."
        ),
        TableBlock(
            ["Pipeline", "Folds", "Offered", "Selected", "Stability"], rows, "The selections.", "stability"
        ),
        bar_figure("selection-shares", caption, "Share of folds", shares, _SHOWN, size, most=1),
    ]
    indices = [each.stability for each in selections if each.stability is not None]
    # Beside members that use every feature, one's screen is no list that anyone would take to the bench.
    all_select = all(any(map(selects, each.steps)) for each in facts.winner.pipelines)
    is_unstable = all_select and indices and max(indices) < _UNSTABLE
    concerns = ["The selected features change from fold to fold, so the list is no set of biomarkers."]
    methods = "The stability of feature selection over the folds was measured by Nogueira's index."
    section = Section("Stability of the selection", blocks, concerns if is_unstable else [], methods=methods)
    return all_aggregate(section)


def _span(sizes: list[int]) -> str:
    return f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
