"""The winner's AUC beside what the same search finds in shuffled labels."""

from matplotlib.axes import Axes

from aliquot.report.blocks import Paragraph, Section
from aliquot.report.drawing import GREY, ORANGE, WIDE, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import counted
from aliquot.stress.results import Permutation

ORDER = 60

_LEVEL = 0.05


def build(facts: Facts) -> Section | None:
    if (test := facts.stress("permutation", Permutation)) is None:
        return None
    shuffles, least = counted(len(test.null), "time"), 1 / (len(test.null) + 1)
    how = (
        f"Labels were shuffled between patients{' within each site' if test.within_sites else ''} {shuffles}"
    )
    text = (
        f"{how}, and the whole search was run again each time. The shuffles' winners reached an AUC of up "
        f"to {max(test.null):.2f}, and the real one {test.observed:.2f}, all uncorrected: p = "
        f"{test.p_value:.2g}. With this many shuffles, p cannot fall below {least:.2g}."
    )

    def draw(axes: Axes) -> None:
        axes.hist(test.null, bins=min(20, len(test.null)), color=GREY, edgecolor="white")
        axes.axvline(test.observed, color=ORANGE, linewidth=2)
        axes.set(
            xlabel="The winner's AUC",
            ylabel="Shuffles",
            xlim=(min(0.4, *test.null, test.observed) - 0.02, 1.01),
        )
        axes.locator_params(axis="y", integer=True)

    data = {"labels": ["real", *["shuffled"] * len(test.null)], "auc": [test.observed, *test.null]}
    caption = "Shuffled labels in grey, the real ones in orange."
    concern = f"Shuffled labels often score as well as the real ones (p = {test.p_value:.2g})."
    section = Section(
        "Permutation test",
        [Paragraph(text), figure("permutation", caption, data, draw, (WIDE[0], 2.2))],
        [concern] if test.p_value > max(_LEVEL, least) else [],
        methods=f"{how}, and the search was repeated on each, as a permutation test.",
        metrics={"permutation_p": test.p_value},
    )
    return all_aggregate(section)
