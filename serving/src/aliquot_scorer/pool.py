"""Scored samples, gathered into the units that their input declares."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.drivers import drivers
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.names import Place, called
from aliquot_scorer.scored import ScoredBatch, ScoredUnits
from aliquot_scorer.targets.base import AnswerText
from aliquot_scorer.units import PATIENT, UNIT, UnitRule, pooled

if TYPE_CHECKING:
    from aliquot_scorer.scorer import Scorer

CUT_SHORT = "cut_short"  # in `Batch.about`: the rest of this sample's file could not be read


@dataclass
class _Unit:
    number: int
    name: str
    total: FloatArray  # of its prepared rows
    patient: str | None = None
    site: str | None = None
    scored: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    example: str | None = None  # why the first of those was left out
    fault: str | None = None  # why it gets no score at all


class Pool:
    """Takes batches one at a time, and keeps a few numbers of each sample."""

    def __init__(self, scorer: "Scorer") -> None:
        if scorer.manifest.unit is None:
            raise without_units("A unit")
        self._scorer, self._rule = scorer, scorer.manifest.unit
        self._units: dict[str | int, _Unit] = {}
        self._raw = [np.empty((0, len(scorer.rule.outputs)))]
        self._members: list[tuple[int, int, bool]] = []  # a scored sample's position, unit and unfamiliarity
        self._seen = 0
        self._ids: list[str] | None = [] if scorer.preparation.traits.has_pictures else None  # of the scored

    def require_units(self, batch: Batch) -> None:
        """For a caller who gets nothing but the units' answers."""
        for row, name in enumerate(batch.about.get(UNIT) or [None] * len(batch.ids)):
            if not name and row not in batch.refusals and not (batch.keeps_going and UNIT in batch.about):
                raise InputError(undeclared(self._rule, batch.ids[row]))

    def add(self, batch: Batch, scored: ScoredBatch, refuse_strays: bool = False) -> None:
        """A sample of no unit is passed over or, with `refuse_strays`, gets a refusal among the units."""
        nothing, rows = [None] * len(batch.ids), []
        about = (batch.about.get(topic) or nothing for topic in (UNIT, "patient", "site", CUT_SHORT))
        for row, (name, patient, site, is_cut) in enumerate(zip(*about, strict=True)):
            _, status, reason = scored.answers[scored.picks[row]]
            if not name:
                if refuse_strays:
                    stray = self._unit(self._seen + row, Place(batch.ids[row]))
                    stray.fault = reason if status == "refused" else undeclared(self._rule, batch.ids[row])
                    stray.left_out["refused"] += 1
                continue
            unit = self._unit(key(name), name)
            self._note_patient(unit, patient)
            unit.site = unit.site or site
            if is_cut:  # what was not read could hold the lesion
                unit.fault = reason
            if status in ("unfamiliar", "refused"):
                unit.left_out[status] += 1
                unit.example = unit.example or reason
            if status != "refused":
                unit.scored += 1
                unit.total += batch.matrix[row]
                rows.append(row)
                self._members.append((self._seen + row, unit.number, status == "unfamiliar"))
        if rows:
            self._raw.append(self._scorer.raw(batch.matrix[rows]))
        if self._ids is not None:
            self._ids += [str(batch.ids[row]) for row in rows]
        self._seen += len(batch.ids)

    def answers(self) -> ScoredUnits:
        rule, units = self._rule, list(self._units.values())
        positions, owners, unfamiliar = np.array(self._members, dtype=np.int64).reshape(-1, 3).T
        raw = np.concatenate(self._raw)
        found = pooled(rule.pooling, raw, owners, unfamiliar == 1, len(units))
        scores = rule.calibration.apply(found.raw)
        picks, answers = rule.target.decide(scores), list(rule.target.answers)
        for unit, familiar in zip(units, found.familiar.tolist(), strict=True):
            if unit.fault or not unit.scored:
                answer, scores[unit.number] = AnswerText("", "refused", unit.fault or unit.example), np.nan
            elif familiar < rule.least_samples:
                reason = rule.too_few(familiar, unit.left_out, unit.example)
                answer = AnswerText(answers[picks[unit.number]].prediction, "unfamiliar", reason)
            else:
                continue
            picks[unit.number] = len(answers)
            answers.append(answer)
        ids = [unit.name for unit in units]
        means = np.array([unit.total / (unit.scored or np.nan) for unit in units])
        patients = [
            unit.patient or (unit.name if rule.name == PATIENT and type(unit.name) is not Place else None)
            for unit in units
        ]
        about = {"patient": patients, "site": [unit.site for unit in units]}
        means = means.reshape(len(units), len(self._scorer.columns.names))
        return ScoredUnits(
            Batch(ids, means, about=about),
            ScoredBatch(
                rule.target, ids, scores, answers, picks, missing=self._scorer.preparation.lacking(means)
            ),
            found.familiar.tolist(),
            [unit.left_out.total() for unit in units],
            _split(positions[found.rows], owners[found.rows], len(units)),
            self._drivers(raw, found.rows, owners, [answers[pick] for pick in picks]),
        )

    def _drivers(
        self, raw: FloatArray, rows: IntArray, owners: IntArray, answers: list[AnswerText]
    ) -> list[list[str]] | None:
        if (ids := self._ids) is None:
            return None
        return [
            []
            if status == "refused"
            else [ids[row] for row in own[drivers(self._rule.target, prediction, raw[own])]]
            for own, (prediction, status, _) in zip(
                _split(rows, owners[rows], len(answers)), answers, strict=True
            )
        ]

    def _unit(self, known_by: str | int, name: str) -> _Unit:
        if known_by not in self._units:
            self._units[known_by] = _Unit(len(self._units), name, np.zeros(len(self._scorer.columns.names)))
        return self._units[known_by]

    def _note_patient(self, unit: _Unit, cell: str | None) -> None:
        if not (patient := self._rule.patients.in_cell(cell)):
            return
        if unit.patient and key(unit.patient) != key(patient):
            raise InputError(
                f"The {self._rule.name} {unit.name!r} would pool samples of the patients "
                f"{listing([unit.patient, patient])}. Give each {self._rule.name} a name of its own."
            )
        unit.patient = patient


def with_units(
    scorer: "Scorer", batch: Batch, scored: ScoredBatch, among: Batch | None = None
) -> ScoredBatch:
    """A request's answers, with those of the units that it declares.

    If the batch was chosen from `among` others, a unit that lost a sample by that gets no answer.
    """
    if UNIT not in batch.about:
        return scored
    pool, names = Pool(scorer), batch.about[UNIT]
    split = _sizes(among) - _sizes(batch) if among else Counter()
    whole = [None if name and key(name) in split else name for name in names]
    pool.add(replace(batch, about={**batch.about, UNIT: whole}), scored)
    return msgspec.structs.replace(scored, units=pool.answers(), unit_names=names)


def _sizes(batch: Batch) -> Counter[str]:
    return Counter(
        key(name) for row, name in enumerate(batch.about[UNIT]) if name and row not in batch.refusals
    )


def without_units(option: str) -> InputError:
    return InputError(
        f"{option} has no effect: this model was validated on single samples, so it pools none. "
        "Leave it out, or set `decision.unit` in params.yaml and run the study again."
    )


def undeclared(rule: UnitRule, sample: str) -> str:
    ways = [f"If all that you give is one {rule.name}, add --unit NAME (in Python, unit=NAME)."]
    if rule.names.column:
        ways.append(f"If not, give a table or a manifest with the column {rule.names.column!r}.")
    else:
        ways.append(f"If not, give a manifest with a `file` and an `id` for each {rule.name}.")
    if rule.names.by_folder:
        ways.append(f"Or give a folder for each {rule.name}.")
    return (
        f"This model answers for each {rule.name}, and nothing says which {rule.name} {called(sample)} is "
        f"from. {' '.join(ways)} For the answers of single samples, add --each (each=True)."
    )


def _split(values: IntArray, owners: IntArray, count: int) -> list[IntArray]:
    order = np.argsort(owners, kind="stable")
    return np.split(values[order], np.cumsum(np.bincount(owners, minlength=count)))[:count]
