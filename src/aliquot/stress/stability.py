"""Selection stability: whether the winner picks the same features in every fold."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from aliquot.cohort.folds import splits_of
from aliquot.evidence.stability import nogueira
from aliquot.explain.lineage import makes_features
from aliquot.features.band_names import bands_of, matches, renamed
from aliquot.models.ensemble import columns_after
from aliquot.search.candidates import Candidate, Step
from aliquot.stress.results import Selection, Stability
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.models.pipeline import StudyPipeline
    from aliquot.stress.probe import Probe


def selects(step: Step) -> bool:
    """Whether the step picks features from the data. Only a user's own step is imported to find out."""
    if step.is_users:
        return hasattr(step.build(), "get_support")
    return step.entry.path.startswith("aliquot.selection.") and step.name != "named"


def run(probe: "Probe") -> Stability | None:
    selections: dict[str, Selection] = {}
    for pipeline in probe.winner.pipelines:
        depths = [depth for depth, step in enumerate(pipeline.steps, 1) if selects(step)]
        # The members of an average may share one selection.
        if depths and (key := repr(steps := pipeline.steps[: depths[-1]])) not in selections:
            selections[key] = _selection(probe, pipeline, steps)
    return Stability(list(selections.values())) if selections else None


def _selection(probe: "Probe", pipeline: Candidate, steps: Sequence[Step]) -> Selection:
    """Read from what the search stored: nothing costly is fitted again."""
    splits = splits_of(probe.search.folds)
    columns = probe.cohort.views[pipeline.view].preparation.columns()
    picks = [set(outcome.selected or ()) for outcome in probe.engine.score([pipeline], splits)[0]]
    offered = len(columns.names)
    if any(step.name == "bands" for step in steps) or not set().union(*picks) <= set(columns.names):
        everyone = np.arange(len(probe.cohort.labels))
        final, *folds = probe.fit_steps(pipeline.view, steps, [everyone, *(split.train for split in splits)])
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
