"""True labels as they arrive, matched with the answers that were given."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.manifest import FILE
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds.named import sample_ids
from aliquot_scorer.ledger.records import Answer, Outcome
from aliquot_scorer.ledger.store import Ledger
from aliquot_scorer.names import Place
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.units import PATIENT, UNIT

LABEL, SITE = "label", "site"


@dataclass(frozen=True)
class OutcomeForm:
    """How outcomes are written down. A bundle alone knows no more than its rule does."""

    label: str = LABEL

    def values(self, table: Table, position: int, scorer: Scorer) -> list[Any]:
        """Each label as the model's target has it, or None."""
        return scorer.rule.read_outcomes(table, position)


class LeftOut(msgspec.Struct):
    id: str
    reason: str


class Receipt(msgspec.Struct):
    """What became of the outcomes that were given."""

    new: int = 0
    repeated: int = 0
    corrected: list[str] = []
    unmatched: list[str] = []  # no answer has these ids
    left_out: list[LeftOut] = []
    updated: int | msgspec.UnsetType = msgspec.UNSET  # by longer follow-up, where outcomes have one


@dataclass(frozen=True)
class OutcomeDesk:
    ledger: Ledger
    scorer: Scorer
    form: OutcomeForm
    id_column: str | None = None
    label_column: str | None = None
    retract: bool = False  # the rows' outcomes were recorded in error

    def take_file(self, path: Path, name: str) -> Receipt:
        manifest = self.scorer.manifest
        expect = (
            self.id_column,
            self.label_column,
            self.form.label,
            *self.scorer.rule.outcome_columns,
            manifest.id_column,
            manifest.patient_column,
        )
        return self.take(read_table(path, name, ["id", *filter(None, expect)]))

    def take(self, table: Table) -> Receipt:
        receipt, now, model = Receipt(), time.time(), self.scorer.manifest.name
        (names, is_patient), rule = self._names(table), self.scorer.rule
        labels, values = self._labels(table)
        sites = _column(table, self.scorer.manifest.site_column, SITE)
        patients = _column(table, self.scorer.manifest.patient_column)
        known = _Known(self.ledger, model, names, self.scorer.manifest.id_column is not None)
        given: dict[str, list[Outcome]] = defaultdict(list)
        for row, name in enumerate(names):
            if isinstance(name, Place):
                receipt.left_out.append(LeftOut(str(name), "it has no id"))
            elif values[row] is None and not self.retract:
                reason = "it has no label" if is_gap(labels[row]) else rule.why_unread(labels[row])
                receipt.left_out.append(LeftOut(name, reason))
            elif len(spellings := known.spellings(name, is_patient[row])) > 1:
                receipt.left_out.append(LeftOut(name, f"it could be any of {listing(sorted(spellings))}"))
            elif not spellings:
                receipt.unmatched.append(name)
            else:
                text = "" if self.retract else rule.outcome_text(values[row], labels[row])
                for each in sorted(*spellings.values()):
                    given[each].append(Outcome(now, each, values[row], text, sites[row], patients[row]))
        outcomes, updated = self._one_each(given, receipt), 0
        for new, old in zip(outcomes, self.ledger.add_outcomes(model, outcomes), strict=True):
            if new.value == (old.value if old else None):
                receipt.repeated += 1
            elif old is None or old.value is None:
                receipt.new += 1
            elif rule.extends(new.value, old.value):
                updated += 1
            else:
                receipt.corrected.append(new.id)
        if rule.has_follow_up:
            receipt.updated = updated
        receipt.unmatched = list(dict.fromkeys(receipt.unmatched))
        return receipt

    def _one_each(self, given: dict[str, list[Outcome]], receipt: Receipt) -> list[Outcome]:
        """Of an id's follow-ups the longest holds, so a row for each visit, or an old file, loses nothing."""
        rule, outcomes = self.scorer.rule, []
        held = self.ledger.outcomes(self.scorer.manifest.name, given) if rule.has_follow_up else {}
        for name, own in given.items():
            last = reduce(lambda best, each: each if rule.extends(each.value, best.value) else best, own)
            if not all(each.value == last.value or rule.extends(last.value, each.value) for each in own):
                found = listing(dict.fromkeys(each.label for each in own))
                receipt.left_out.append(LeftOut(name, f"it is given as {found}; keep the right one"))
            elif name in held and rule.extends(held[name][-1].value, last.value):
                reason = "a longer follow-up is recorded; if that is wrong, take it back with --retract first"
                receipt.left_out.append(LeftOut(name, reason))
            else:
                outcomes.append(last)
                receipt.repeated += len(own) - 1
        return outcomes

    def _names(self, table: Table) -> tuple[list[str], list[bool]]:
        """As scoring names a row; and whether that name is a patient's."""
        reading = self.scorer.intake(self.id_column).reading
        found = sample_ids(table, reading.study_id or FILE)
        names = reading.names(table, found)
        units = self.scorer.intake(pools=True).reading.about_rows(table).get(UNIT)
        if units and not self.id_column and self.scorer.manifest.unit:
            is_patient = self.scorer.manifest.unit.name == PATIENT
            return [unit or row for unit, row in zip(units, table.row_names(), strict=True)], [
                is_patient
            ] * len(table)
        if all(isinstance(name, Place) for name in names):
            wanted = listing(dict.fromkeys(filter(None, (reading.study_id, reading.patient, "id"))))
            raise InputError(
                f"{table.name} has no ids, and row numbers are never matched. Give the samples' ids in one "
                f"of the columns {wanted}, or name another as the id."
            )
        if self.id_column:
            return names, [key(self.id_column) == key(reading.patient or "")] * len(names)
        return names, [isinstance(name, Place) for name in found]

    def _labels(self, table: Table) -> tuple[list[str], list[Any]]:
        if self.retract:
            if self.label_column:
                raise InputError(
                    "A column of labels has no effect when outcomes are taken back. Leave it out."
                )
            return [""] * len(table), [None] * len(table)
        rule = self.scorer.rule
        usual = [name for name in (self.form.label, *rule.outcome_columns[:1]) if name != LABEL] + [LABEL]
        found = next((name for name in usual if table.find(name) is not None), usual[0])
        position = table.position(self.label_column or found)
        cells = table.text(position)
        values = self.form.values(table, position, self.scorer)
        if all(value is None for value in values):
            raise InputError(
                f"{table.name}: none of the labels {listing(dict.fromkeys(cells))} is {rule.outcome_wanted}."
            )
        return cells, values


class _Known:
    """The ids of the answers that some names may mean. Samples and patients may be numbered alike."""

    def __init__(self, ledger: Ledger, model: str, names: Sequence[str], has_sample_ids: bool) -> None:
        self._ids: dict[tuple[bool, str], dict[str, set[str]]] = {}
        for answer in ledger.find(model, [name for name in names if not isinstance(name, Place)]):
            self._note(answer, False, answer.id)
            self._note(answer, False, answer.listed_as)
            self._note(answer, True, answer.patient or (None if has_sample_ids else answer.id))

    def _note(self, answer: Answer, is_patient: bool, name: str | None) -> None:
        if name and (known_as := answer.unit or answer.id):  # what proves true of a sample is its unit's
            self._ids.setdefault((is_patient, key(name)), {}).setdefault(name, set()).add(known_as)

    def spellings(self, name: str, is_patient: bool) -> dict[str, set[str]]:
        """The name as the ledger spells it, with its answers' ids. Letter case counts only if it must."""
        found = self._ids.get((is_patient, key(name)), {})
        return {name: found[name]} if name in found else found


def _column(table: Table, *names: str | None) -> list[str | None]:
    for name in filter(None, names):
        if (position := table.find(name)) is not None:
            return [None if is_gap(cell) else cell for cell in table.text(position)]
    return [None] * len(table)
