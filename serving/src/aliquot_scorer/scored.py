"""The results of a batch of samples, and of the units that they are pooled into."""

from collections.abc import Sequence
from operator import itemgetter
from typing import TypeVar

import msgspec

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.names import Place
from aliquot_scorer.targets.base import AnswerText, DecisionRule, Result

Item = TypeVar("Item")


def picked(items: Sequence[Item], picks: Sequence[int]) -> Sequence[Item]:
    return itemgetter(*picks)(items) if len(picks) > 1 else [items[pick] for pick in picks]


def _named(ids: list[str]) -> tuple[list[str], list[bool]]:
    """As plain texts, and whether each identifies its sample. Mostly all do, or none."""
    kinds = set(map(type, ids))
    names = ids if kinds == {str} else list(map(str, ids))
    if len(kinds) == 1:
        return names, [Place not in kinds] * len(ids)
    return names, [type(name) is not Place for name in ids]


class ScoredBatch(msgspec.Struct, gc=False):
    """A batch's results. Most samples share a few answers, which is quicker than one `Result` a sample."""

    rule: DecisionRule
    ids: list[str]
    scores: FloatArray
    answers: list[AnswerText]
    picks: list[int]  # each sample's position in `answers`
    units: "ScoredUnits | None" = None  # of a whole request that declares any
    unit_names: list[str | None] | None = None  # then each sample's
    missing: dict[int, tuple[str, ...]] = {}  # the blocks that samples lack

    def part(self, start: int, stop: int) -> "ScoredBatch":
        rows = slice(start, stop)
        missing = {row - start: names for row, names in self.missing.items() if start <= row < stop}
        return ScoredBatch(
            self.rule, self.ids[rows], self.scores[rows], self.answers, self.picks[rows], missing=missing
        )

    def results(self) -> list[Result]:
        names, identified = _named(self.ids)
        answers = picked(self.answers, self.picks)
        results = self.rule.results(names, answers, self.scores, identified)
        if any(answer.status == "refused" for answer in self.answers):
            for row, (_, status, reason) in enumerate(answers):
                if status == "refused":
                    results[row] = Result(names[row], status, reason=reason, identified=identified[row])
        for row, blocks in self.missing.items():
            if results[row].status != "refused":
                results[row].missing = blocks
        if self.unit_names:
            for each, unit in zip(results, self.unit_names, strict=True):
                each.unit = unit
        return results


class ScoredUnits(msgspec.Struct, gc=False):
    batch: Batch  # a row for each unit: the mean of its prepared samples
    scored: ScoredBatch
    samples: list[int]  # how many familiar ones each has
    left_out: list[int]  # and how many unfamiliar or refused ones
    pooled_rows: list[IntArray]  # the samples that its score is the mean of
    drivers: list[list[str]] | None = None  # the ids of those that did most for its answer

    def results(self) -> list[Result]:
        results = self.scored.results()
        for each, samples, left_out in zip(results, self.samples, self.left_out, strict=True):
            each.samples, each.left_out = samples, left_out
        for each, names in zip(results, self.drivers or (), strict=False):
            each.drivers = names or None
        return results
