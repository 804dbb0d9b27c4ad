"""`evaluate`: registered versions on a labelled file, side by side. Nothing is stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aliquot.cohort.answers import LabelledAnswers, answering_rule, new_to_all
from aliquot.cohort.build import unit_of
from aliquot.evidence.intervals import Estimate, flat
from aliquot.monitoring.labelled import LabelledFile
from aliquot.report.account import Account, account_of
from aliquot.targets import target_of
from aliquot.tracking.members import require_members
from aliquot.tracking.registry import Registry, Version
from aliquot_scorer.errors import InputError, listing


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, dict[str, Any]]  # version: the keys of metrics.json
    changes: dict[str, dict[str, Estimate]]  # each later version's figures less the first's, paired
    set_aside: list[str]  # the patients that some version has learnt from
    set_aside_samples: int
    left_out: dict[str, int]  # a cause: its number of rows
    account: Account

    def as_dict(self) -> dict[str, Any]:
        """Flat for one version; for several, the same under `versions`, with `change_auc` and so on."""
        counts = {
            "set_aside": self.set_aside_samples,
            "set_aside_patients": len(self.set_aside),
            "left_out": sum(self.left_out.values()),
        }
        versions = {
            number: {"version": number, **figures, **flat(self.changes.get(number, {}), "change_")}
            for number, figures in self.figures.items()
        }
        return (next(iter(versions.values())) if len(versions) == 1 else {"versions": versions}) | counts


def evaluate(registry: Registry, versions: Sequence[Version], file: LabelledFile) -> Evaluation:
    study, scorers = registry.study, [registry.scorer(version.number) for version in versions]
    target, *others = (target_of(scorer.rule) for scorer in scorers)
    for version, other in zip(versions[1:], others, strict=True):
        if other != target:
            raise InputError(
                f"Version {versions[0].number} {target.purpose}, and version {version.number} "
                f"{other.purpose}. Evaluate each by itself."
            )
    if len(units := sorted(set(map(unit_of, scorers)))) > 1:
        raise InputError(
            f"These versions answer for different units ({listing(units)}). Evaluate each by itself."
        )
    answers: list[LabelledAnswers] = []
    left_out: dict[tuple[int, str], str] = {}
    for version, scorer in zip(versions, scorers, strict=True):
        own, exclusions = file.answered_by(study, scorer, require_members(registry, version))
        answers.append(own)
        left_out |= {(each.row, each.id): each.reason for each in exclusions}
    new, old = new_to_all(answers)
    set_aside = sorted(set(old.patients.tolist()))
    if not len(new[0].keys):
        raise InputError(
            f"No patient of {file.path.name} is new: {len(old.keys):,} samples are of patients that were "
            f"used in training or recalibration, or are copies of theirs ({listing(set_aside)}). If they are "
            "other people, give them other names."
        )
    decision, seed = study.settings.decision, study.settings.validation.seed
    rules = list(map(answering_rule, scorers))
    figures, changes = {}, {}
    for version, rule, own in zip(versions, rules, new, strict=True):
        figures[version.number] = target.frozen_metrics(rule, own.observed, decision, seed)
        if version is not versions[0]:
            paired = target.paired([rule, rules[0]], [own.scores, new[0].scores], own.labels, own.groups)
            changes[version.number] = paired.changes
    causes = dict(Counter(left_out.values()))
    return Evaluation(figures, changes, set_aside, len(old.keys), causes, account_of(target, study.settings))
