"""The decision tree that imitates the model, drawn, with its fidelity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from aliquot.analyses.surrogate.compute import Node, Question, Surrogate
from aliquot.report.blocks import Block, Caution, Figure, Paragraph, Section, TableBlock
from aliquot.report.drawing import GREY, INK, colour, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, aggregates
from aliquot.report.wording import percent, shortened
from aliquot_scorer.summaries import FEWEST_PATIENTS

_FAITHFUL = 0.85


@dataclass(frozen=True)
class _Leaf:
    rule: str
    samples: int
    call: int
    agreement: float


def render(facts: Facts, surrogate: Surrogate) -> Section:
    calls, imitated = np.array(surrogate.model), np.array(surrogate.imitation)
    fidelity, trivial = surrogate.fidelity, np.bincount(calls).max() / len(calls)
    truth = facts.cohort.labels[surrogate.rows]
    leaves = list(_leaves(surrogate.tree, ()))
    # A leaf counts samples. It surely has five patients if the four with the most could not fill it.
    is_shared = (
        min(leaf.samples for leaf in leaves)
        > np.sort(np.bincount(facts.cohort.groups))[1 - FEWEST_PATIENTS :].sum()
    )
    blocks: list[Block] = [
        Paragraph(
            "The tree was fitted to the model's calls, not to the truth. Fitted in the same way within "
            f"each fold, it made the model's call for {percent(fidelity)} of held-out samples; always "
            f"making the commonest call would match {percent(trivial)}. The tree was right for "
            f"{percent(np.mean(imitated == truth))} of those samples, and the model for "
            f"{percent(np.mean(calls == truth))}."
        ),
        _drawing(facts, surrogate.tree, leaves),
        TableBlock(
            ["Rule", "Samples", "Call", "The model agrees"],
            [
                [leaf.rule, leaf.samples, facts.class_names[leaf.call], percent(leaf.agreement)]
                for leaf in leaves
            ],
            "The same tree as rules.",
            "surrogate-rules",
        ),
    ]
    blocks = [aggregate(blocks[0]), *aggregates(blocks[1:], is_shared)]
    if fidelity < _FAITHFUL or fidelity <= trivial:
        blocks.insert(
            1, aggregate(Caution("The tree imitates the model poorly. Do not read its rules as the model's."))
        )
    methods = (
        f"A decision tree of depth {facts.settings.explain.surrogate_depth} was fitted to the model's "
        "calls; its fidelity was measured on held-out patients."
    )
    return Section("A tree that imitates the model", blocks, methods=methods)


def _answer(question: Question, yes: bool) -> str:
    if question.level is not None:
        return f"{'is' if yes else 'is not'} {question.level}"
    if question.threshold is None:
        return "is measured" if yes else "is missing"
    gaps = " or missing" if question.if_missing is yes else ""
    return f"{'≤' if yes else '>'} {question.threshold:.15g}{gaps}"


def _branches(node: Node) -> list[tuple[str, str, Node]]:
    """The feature, an answer and where that leads. A leaf has none."""
    if not (node.question and node.yes and node.no):
        return []
    feature = node.question.feature
    return [
        (feature, _answer(node.question, True), node.yes),
        (feature, _answer(node.question, False), node.no),
    ]


def _leaves(node: Node, path: tuple[str, ...]) -> Iterator[_Leaf]:
    for feature, answer, child in _branches(node):
        yield from _leaves(child, (*path, f"{feature} {answer}"))
    if node.question is None:
        yield _Leaf("; ".join(path) or "always", node.samples, node.call, node.agreement)


def _depth(node: Node) -> int:
    return max((1 + _depth(child) for *_, child in _branches(node)), default=0)


def _drawing(facts: Facts, root: Node, leaves: list[_Leaf]) -> Figure:
    """From left to right, so that each leaf has a line to itself however deep the tree is."""
    depth = _depth(root)

    def draw(axes: Any) -> None:
        lines = iter(enumerate(leaves))

        def place(node: Node, level: int) -> tuple[int, float]:
            if not (branches := _branches(node)):
                line, leaf = next(lines)
                call = shortened(facts.class_names[leaf.call], 20)
                text = f"{call} · {percent(leaf.agreement)} · n = {leaf.samples}"
                box = {"boxstyle": "round,pad=0.35", "fc": colour(leaf.call), "ec": "none"}
                axes.text(depth, line, text, va="center", color="white", size=8.5, bbox=box)
                return depth, line
            ends = [place(child, level + 1) for *_, child in branches]
            middle = (ends[0][1] + ends[1][1]) / 2
            for (feature, answer, _), (x, y) in zip(branches, ends, strict=True):
                axes.plot([level, level, x], [middle, y, y], color=GREY, lw=1)
                label = f"{shortened(feature, 22)}\n{shortened(answer, 22)}"
                axes.text(level + 0.05, y, label, va="center", color=INK, size=8.5, linespacing=1.7)
            return level, middle

        place(root, 0)
        axes.set(xlim=(-0.05, depth + 1.2), ylim=(len(leaves) - 0.5, -0.5))
        axes.set_axis_off()

    caption = "Read from the left. A leaf gives its call, how often the model makes it too, and its samples."
    data = {key: [getattr(leaf, key) for leaf in leaves] for key in ("rule", "samples", "agreement")}
    return figure(
        "surrogate-tree", caption, data, draw, (max(9.0, 1.9 * (depth + 1.2)), 0.4 + 0.62 * len(leaves))
    )
