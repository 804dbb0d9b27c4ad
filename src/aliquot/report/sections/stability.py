"""Whether different folds select the same features."""

from aliquot.report.blocks import Block, Paragraph, Section, Table
from aliquot.report.charts import bar_figure
from aliquot.report.facts import Facts
from aliquot.report.features import FeatureNames
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import quoted
from aliquot.stress.results import Stability
from aliquot.stress.stability import selects

ORDER = 55

_SHOWN = 20
_UNSTABLE = 0.4


def build(facts: Facts) -> Section | None:
    stability = facts.stress("stability", Stability)
    if stability is None or not stability.selections:
        return None
    selections, names = stability.selections, FeatureNames(facts)
    rows = [
        [each.pipeline, each.folds, f"{each.offered:,}", _span(each.sizes), each.stability]
        for each in selections
    ]
    first = selections[0]
    shares = [(names.title(name), share) for name, share in first.shares.items()]
    caption = f"The features that {quoted(first.pipeline)} selected most often."
    size = 7.0, 0.5 + 0.22 * min(len(shares), _SHOWN)
    blocks: list[Block] = [
        Paragraph(
            "Each training fold selected its own features. Nogueira's index is 1 where all chose the same, "
            "and about 0 where they agree only by chance. Folds share most of their patients, so new "
            "cohorts would agree less. A model can predict well although its features are interchangeable."
        ),
        Table(["Pipeline", "Folds", "Offered", "Selected", "Stability"], rows, name="stability"),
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
