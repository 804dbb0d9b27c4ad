"""What the scorer asks of a target."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import msgspec

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import listing
from aliquot_scorer.io.cells import level_key
from aliquot_scorer.io.table import Table

Status = Literal["ok", "uncertain", "unfamiliar", "refused"]


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    status: Status
    prediction: str = ""  # a refused sample has none, and no probabilities
    probabilities: dict[str, float] = {}
    reason: str | None = None  # why the sample is unfamiliar or refused
    identified: bool = True  # false if `id` only says where the sample stood, as `row 269` does
    unit: str | None = None  # of a sample: the unit that it was declared to be of
    samples: int | None = None  # of a unit: how many familiar samples it has
    left_out: int | None = None  # and how many unfamiliar or refused ones
    missing: tuple[str, ...] = ()  # the model's blocks that it lacks
    drivers: list[str] | None = None  # of a unit of pictures: the samples that did most for its answer


def own_fields(result: type[Result]) -> dict[str, Any]:
    """The types of the fields that a target's results add or change."""
    usual = {each.name: each.type for each in msgspec.structs.fields(Result)}
    return {
        each.name: each.type for each in msgspec.structs.fields(result) if usual.get(each.name) != each.type
    }


class AnswerText(NamedTuple):
    """The words of a result, which many samples share, and by which `/metrics` counts them."""

    prediction: str
    status: Status
    reason: str | None = None


class DecisionRule(msgspec.Struct, frozen=True, dict=True, tag_field="type"):
    """What a graph's output means. It is stored in the manifest, and `/model` shows its fields."""

    result_type: ClassVar[type[Result]] = Result
    has_follow_up: ClassVar[bool] = False  # an outcome holds for the time being, and later ones extend it

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the graph's output columns."""
        raise NotImplementedError

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of a table of results that lie between `prediction` and `status`."""
        return self.outputs

    @property
    def answers(self) -> list[AnswerText]:
        """Every answer that a familiar sample can get."""
        raise NotImplementedError

    def decide(self, scores: FloatArray) -> list[int]:
        """For samples x outputs, each sample's position in `answers`."""
        raise NotImplementedError

    def result(self, name: str, answer: AnswerText, scores: list[float], identified: bool) -> Result:
        """Of a sample that was not refused. A target with other fields returns a subclass."""
        raise NotImplementedError

    def results(
        self,
        names: Sequence[str],
        answers: Sequence[AnswerText],
        scores: FloatArray,
        identified: Sequence[bool],
    ) -> list[Result]:
        """Each one's `result`. A target may have a quicker way for many."""
        return list(map(self.result, names, answers, scores.tolist(), identified))

    def cells(self, result: Result) -> Iterable[float]:
        """Such a result's values for `columns`."""
        raise NotImplementedError

    def numbers(self, scores: FloatArray) -> dict[str, FloatArray]:
        """The fields of the results that are numbers, for the routes that give columns and no `Result`."""
        return {}

    def fault(self, scores: FloatArray) -> str | None:
        """What a graph that gives these scores fails to give, if anything."""
        return None if scores.shape[1:] == (len(self.outputs),) else "one score for each output"

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        """Those that held the outcome in training, the label's first, as far as the rule knows them."""
        return ()

    @property
    def outcome_wanted(self) -> str:
        """What a label must be, and what to do if none is."""
        return f"one of the model's classes, {listing(getattr(self, 'classes', ()))}. Spell them alike"

    def read_outcomes(self, table: Table, position: int) -> list[Any]:
        """Each row's as the ledger holds it, or None. `position` is the label's column."""
        classes = {level_key(name): name for name in getattr(self, "classes", ())}
        return [classes.get(level_key(cell)) for cell in table.text(position)]

    def outcome_text(self, outcome: Any, label: str) -> str:
        """How a row gave its outcome."""
        return label

    def why_unread(self, label: str) -> str:
        """Of a row that has a label, and yet no outcome."""
        return f"{label!r} is no known label"

    def extends(self, later: Any, earlier: Any) -> bool:
        """Whether one outcome is another, followed up for longer."""
        return False

    def in_step(self, outcomes: Sequence[Any], recorded: FloatArray) -> Sequence[Any]:
        """The outcomes of patients who were scored together, as far as they are a fair sample.

        None stands for one that is not known, or must wait. `recorded` says when each was.
        """
        return outcomes

    def foresees(self, outcome: Any) -> bool:
        """Whether an outcome, as the ledger holds it, is one that this rule answers about."""
        raise NotImplementedError

    def departures(self, scores: FloatArray, outcomes: Sequence[Any]) -> dict[str, FloatArray]:
        """For the alarm: each way in which the scores may be wrong, as a clause, and each outcome's log
        likelihood ratio for that against their being right."""
        raise NotImplementedError
