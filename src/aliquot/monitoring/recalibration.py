"""`recalibrate`: a challenger with a version's model, and a new calibration, threshold and cut-offs."""

import json
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from aliquot.cohort.answers import LabelledAnswers, answering_rule, new_to_all
from aliquot.cohort.build import unit_of
from aliquot.cohort.members import Members
from aliquot.estimators.parity import PARITY
from aliquot.evidence.intervals import flat
from aliquot.monitoring.labelled import LabelledFile
from aliquot.monitoring.ledger import open_ledger
from aliquot.report.account import Account, account_of
from aliquot.report.recalibrated_card import recalibrated_card
from aliquot.runtime.store import digest
from aliquot.targets import target_of
from aliquot.targets.recalibration import ProposedRule
from aliquot.tracking import descent
from aliquot.tracking.ledger_answers import LedgerAnswers
from aliquot.tracking.members import members_of, record_members, require_members
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.recalibrated_model import change_tracked_model, copy_model, describe_anew
from aliquot.tracking.registration import register
from aliquot.tracking.registry import METRICS_FILE, RESULT_TAG, Registry, Version
from aliquot.tracking.runs import log_recalibration
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.bundle import Bundle, Manifest, write_bundle
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.trial import DECIMALS, trial_rows


@dataclass(frozen=True)
class FromLedger:
    since: datetime | None = None  # of the answer
    site: str | None = None


@dataclass(frozen=True)
class Recalibration:
    version: str | None  # the challenger; None if the data support no change
    parent: str
    source: str
    proposal: ProposedRule
    account: Account
    set_aside: list[str] = field(default_factory=list)  # patients that the parent has learnt from
    left_out: dict[str, int] = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, Any]:
        return self.proposal.metrics | flat(self.proposal.gains, "change_")


def recalibrate(
    registry: Registry, parent: Version, given: LabelledFile | FromLedger | float
) -> Recalibration:
    """`given` is labelled patients, or a prevalence."""
    settings, scorer = registry.study.settings, registry.scorer(parent.number)
    recalibrator, promised = target_of(scorer.rule).recalibrator(), registry.metrics(parent.number)
    rule, earlier = answering_rule(scorer), descent.descent_of(registry, parent)
    account = account_of(target_of(scorer.rule), settings)
    set_aside, left_out, scores = [], dict[str, int](), None
    if isinstance(given, float):
        if not 0 < given < 1:
            raise InputError(f"A prevalence is a share between 0 and 1, such as 0.05, and not {given:g}.")
        card = "" if earlier else scorer.bundle.card  # a recalibration's counts are those of training
        proposal = recalibrator.from_prevalence(rule, promised, card, given, unit_of(scorer))
        members, source = members_of(registry, parent), f"a stated prevalence of {given:g}"
    else:
        members = require_members(registry, parent)
        answers, left_out = _answers(registry, parent, scorer, members, given)
        (new,), old = new_to_all([answers])
        set_aside, scores = sorted(set(old.patients.tolist())), new.scores
        try:
            seed = settings.validation.seed
            proposal = recalibrator.from_outcomes(rule, promised, new.observed, settings.decision, seed)
        except InputError as error:
            note = f" {len(set_aside):,} more are set aside, as version {parent.number} has learnt from them."
            raise InputError(f"{error}{note * bool(set_aside)}") from None
        members = members.also_recalibrated_on(sample for row in new.samples for sample in row)
        place = "the ledger" if isinstance(given, FromLedger) else "a labelled file"
        source = f"{new.patient_count:,} patients of {place}"
    if not proposal.changes:
        return Recalibration(None, parent.number, source, proposal, account, set_aside, left_out)
    before = recalibrator.adjustment(earlier.adjustment if earlier else None)
    record = descent.Descent(
        source=source,
        adjustment=msgspec.to_builtins(proposal.adjustment.after(before)),
        gains=proposal.gains,
        validated=earlier.validated if earlier else promised,
        since=given.since.timestamp() if isinstance(given, FromLedger) and given.since else None,
    )
    with tempfile.TemporaryDirectory(dir=registry.study.private) as scratch:
        copy_model(registry.fetch(parent.number), folder := Path(scratch, "model"))
        metrics = _write_model(folder, scorer, promised, proposal, record, scores, account)
        run = log_recalibration(registry, parent, folder, source)
    if members:
        record_members(registry.study, run.data.tags[RESULT_TAG], members)
    number, _ = register(registry, run, metrics)
    return Recalibration(number, parent.number, source, proposal, account, set_aside, left_out)


def _answers(
    registry: Registry, parent: Version, scorer: Scorer, members: Members, given: LabelledFile | FromLedger
) -> tuple[LabelledAnswers, dict[str, int]]:
    if isinstance(given, LabelledFile):
        answers, exclusions = given.answered_by(registry.study, scorer, members)
        return answers, dict(Counter(each.reason for each in exclusions))
    with open_ledger(registry.study) as ledger:
        found = cases(ledger, registry.name)
    start = given.since.timestamp() if given.since else -np.inf
    found = [
        case
        for case in found
        if case.answer.origin.time >= start and (not given.site or key(case.site or "") == key(given.site))
    ]
    load = cache(lambda number: scorer if number == parent.number else registry.scorer(number))
    ledgers = LedgerAnswers(registry, found, lambda version: load(version.number))
    if (recorded := ledgers.of(parent, members)) is None:
        chosen = " from that time or site" * (given != FromLedger())
        other = " or --prevalence" * (len(scorer.classes) == 2)
        lacking = " that counts: those without the event need follow-up too" * scorer.rule.has_follow_up
        raise InputError(
            f"The ledger has no answer of version {parent.number}{chosen} with an outcome{lacking}. "
            f"Record some with `aliquot outcomes`, or give a labelled file{other}."
        )
    return recorded, {}


def _write_model(
    folder: Path,
    parent: Scorer,
    promised: dict[str, Any],
    proposal: ProposedRule,
    record: descent.Descent,
    scores: FloatArray | None,
    account: Account,
) -> dict[str, Any]:
    """The bundle, the tracked model and the metrics, which are returned. `scores` are the parent's."""
    manifest, graph, changes = _changed(parent.bundle, proposal, scores)
    rows = trial_rows(manifest.novelty)
    outputs = Scorer(Bundle(folder, manifest, graph, card="", digest="")).outputs(rows)
    # The rest of the graph is the parent's, which was tried on harder rows.
    error = float(np.nanmax(np.abs(change_tracked_model(folder, changes, rows) - outputs)))
    if not error <= PARITY:
        raise InputError(f"The recalibrated graph is off by {error:.1e}, where {PARITY:g} is allowed.")
    metrics = {
        "winner": promised["winner"],
        **proposal.metrics,
        **flat(proposal.gains, "change_"),
        "onnx_max_error": max(error, promised["onnx_max_error"]),
    }
    provenance = {"parent": parent.bundle.digest, "recalibration": digest(record.source, scores)}
    manifest = replace(
        manifest,
        metrics=metrics,
        answers=outputs.round(DECIMALS).tolist(),
        provenance=manifest.provenance | provenance,
    )
    unit = manifest.unit.name if manifest.unit else None
    card = recalibrated_card(
        account, parent.bundle.card, parent.bundle.digest[:12], record.source, proposal, unit
    )
    write_bundle(folder / BUNDLE, manifest, graph, card)
    (folder / METRICS_FILE).write_bytes(json.dumps(metrics, indent=2).encode() + b"\n")
    (folder / descent.FILE).write_bytes(msgspec.json.encode(record) + b"\n")
    describe_anew(folder)
    return metrics


def _changed(
    parent: Bundle, proposal: ProposedRule, scores: FloatArray | None
) -> tuple[Manifest, bytes, dict[str, Any]]:
    """The manifest, the graph, and the same changes as fields of the tracked model."""
    manifest, adjustment, rule = parent.manifest, proposal.adjustment, msgspec.structs.asdict(proposal.rule)
    if unit := manifest.unit:  # its calibration follows the pooling, and so is not in the graph
        fields = adjustment.of_calibration(msgspec.structs.asdict(unit.calibration))
        unit = replace(unit, calibration=replace(unit.calibration, **fields), target=proposal.rule)
        return replace(manifest, unit=unit), parent.graph, {"unit": {"calibration": fields, "target": rule}}
    graph, fields = adjustment.of_graph(parent.graph)
    reference = target_of(manifest.target).recalibrator().reference(manifest.reference, adjustment, scores)
    manifest = replace(manifest, target=proposal.rule, reference=reference)
    return manifest, graph, {"calibration": fields, "rule": rule}
