"""The section "Added value"."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple

from aliquot.analyses.added_value.result import AddedValue, Rivalry
from aliquot.analyses.added_value.words import answers, answers_everywhere, signed, title
from aliquot.report import blocks
from aliquot.report.blocks import Block, Bullets, Heading, Paragraph, Section, TableBlock
from aliquot.report.charts import name_rows
from aliquot.report.drawing import BLUE, GREY, ORANGE, PALE, WIDE, Axes, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import joined, quoted, shortened, slugs
from aliquot_scorer.summaries import FEWEST_PATIENTS

TITLE = "Added value"
_COLOURS = {"better": BLUE, "unclear": GREY, "worse": ORANGE}


def render(facts: Facts, found: AddedValue) -> Section:
    content: list[Block] = [
        *_said(answers(found)),
        Paragraph(
            "Each change is the model's figure less the rival's, on the same patients, with its 95% "
            f"interval. The model is called better only where that of the {found.criterion.title} lies above "
            "0. An interval that holds 0 does not show that there is no gain: its upper end says how large a "
            "gain the cohort leaves open."
        ),
        *_exhibits(facts, found, found.internal, "added-value"),
    ]
    for (name, comparisons), slug in zip(found.external.items(), slugs(found.external), strict=True):
        content += [Heading(f"In the external cohort {quoted(name)}"), *_said(answers(found, name))]
        content += _exhibits(facts, found, comparisons, f"added-value-{slug}") if comparisons else []
        present = set(map(title, comparisons))
        if absent := [title(each) for each in found.internal if title(each) not in present]:
            content.append(
                Paragraph(
                    f"There is no comparison with {joined(absent, 'or')}: fewer than {FEWEST_PATIENTS} of "
                    "this cohort's patients of some outcome have all the inputs."
                )
            )
    section = Section(TITLE, content, methods=_methods(found), gain=" ".join(answers_everywhere(found)))
    return all_aggregate(section)


def _said(sentences: list[str]) -> list[Block]:
    return [Bullets(sentences)] if len(sentences) > 1 else list(map(Paragraph, sentences))


def _exhibits(facts: Facts, found: AddedValue, comparisons: Sequence[Rivalry], name: str) -> list[Block]:
    header = [
        "Against",
        "Patients",
        f"Its own {found.criterion.title}",
        *(f"Change in {each.title}" for each in found.figures),
    ]
    rows = [
        [
            _row_name(each),
            each.patients,
            facts.account.interval(each.own),
            *(signed(each.changes[own.key]) for own in found.figures),
        ]
        for each in comparisons
    ]
    partial = " A rival is compared on the patients who have its inputs." * any(
        each.is_partial for each in comparisons
    )
    meanings = " ".join(each.meaning for each in found.figures[1:])
    caption = f"The model against each rival, per {facts.unit}.{partial} {meanings}".strip()
    return [_chart(found, comparisons, name), TableBlock(header, rows, caption, f"{name}-table")]


def _row_name(rival: Rivalry) -> str:
    name = title(rival).removeprefix("the ")
    return f"Comparator {name}" if rival.role == "comparator" else name[0].upper() + name[1:]


def _chart(found: AddedValue, comparisons: Sequence[Rivalry], name: str) -> blocks.Figure:
    names, places = list(map(_row_name, comparisons)), np.arange(len(comparisons))
    colours = [_COLOURS[each.verdict] for each in comparisons]
    changes = {
        own.key: np.array([astuple(each.changes[own.key]) for each in comparisons]).T for own in found.figures
    }

    def draw(*panels: Axes) -> None:
        for axes, own in zip(panels, found.figures, strict=True):
            values, lows, highs = changes[own.key]
            axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
            axes.hlines(places, lows, highs, colors=colours, linewidth=2, alpha=0.55)
            axes.scatter(values, places, c=colours, s=30, zorder=3)
            name_rows(axes, [shortened(text, 40) if axes is panels[0] else "" for text in names])
            axes.set(xlabel=f"Change in {own.title}")
            axes.locator_params(axis="x", nbins=4)
            axes.grid(axis="x", color=PALE, linewidth=0.6)
            axes.set_axisbelow(True)

    data = {
        f"{key}{end}": column
        for key, columns in changes.items()
        for end, column in zip(("", "_low", "_high"), columns, strict=True)
    }
    caption = (
        f"The model less each rival, with 95% intervals. By the {found.criterion.title}, it is better than "
        "those in blue, worse than those in orange, and not clearly either against those in grey."
    )
    size = (WIDE[0] - 1.5, 0.5 + 0.33 * len(names))
    return figure(name, caption, {"against": names, **data}, draw, size, (1, len(found.figures)))


def _methods(found: AddedValue) -> str:
    roles = {each.role for each in found.internal}
    text = (
        f"Added value was estimated as paired differences in {joined(each.title for each in found.figures)}, "
        "from the patients that each bootstrap draw left out, with scores calibrated on the other folds."
    )
    if "block" in roles:
        text += " Each draw chose both the winner and the best model of each block alone."
    if "comparator" in roles:
        text += " Each existing score or call was calibrated within the training folds."
    if any(found.external.values()):
        text += " For external cohorts, both sides were fitted on all training patients and frozen."
    return text
