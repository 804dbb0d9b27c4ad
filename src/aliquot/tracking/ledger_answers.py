"""What a version answered, or would have, for the ledger's patients whose outcome is known."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress

import numpy as np

from aliquot.cohort.answers import LabelledAnswers
from aliquot.cohort.members import Members
from aliquot.cohort.withdrawn import withdrawn
from aliquot.targets import target_of
from aliquot.tracking.descent import descent_of, trained_result
from aliquot.tracking.registry import Registry, Version
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.ledger.follow_up import differs_by_call, in_step
from aliquot_scorer.scorer import Scorer

Scored = list[tuple[Case, FloatArray]]


class LedgerAnswers:
    """A version's own answer counts first, then another calibration's of its model, then kept inputs."""

    def __init__(self, registry: Registry, cases: Sequence[Case], load: Callable[[Version], Scorer]) -> None:
        self._registry, self._load = registry, load
        self._cases: dict[tuple[str, str], list[Case]] = defaultdict(list)
        for case in cases:
            self._cases[case.answer.origin.version, case.answer.origin.bundle].append(case)

    def of(self, version: Version, members: Members, since: float = -np.inf) -> LabelledAnswers | None:
        target, is_pooled = target_of(self._load(version).rule), bool(self._load(version).manifest.unit)
        chosen: dict[str, tuple[Case, FloatArray]] = {}
        is_selected = False
        for given, score in self._sources(version):
            cases = [
                case
                for case in given
                if bool(case.answer.samples) == is_pooled and case.answer.origin.time >= since
            ]
            cases = _in_step(self._load(version), cases, members)
            known = [case for case in cases if case.outcome and case.answer.id not in chosen]
            scored = score(known) if known else []
            chosen |= {str(case.answer.id): (case, scores) for case, scores in scored}
            is_selected |= bool(scored) and _is_selected(cases, members)
        values = [case.outcome.value for case, _ in chosen.values() if case.outcome]
        labels, is_read = target.labels_of(values)
        if not is_read.any():
            return None
        cases = [case for case, _ in chosen.values()]
        samples = [members.naming.of_case(case) for case in cases]
        answers = LabelledAnswers(
            keys=np.array(list(chosen)),
            patients=np.array([each.patient or f"sample {each.id}" for each in samples]),
            labels=labels,
            scores=np.array([scores for _, scores in chosen.values()]),
            unfamiliar=np.array([case.answer.status == "unfamiliar" for case in cases]),
            is_member=members.include(samples),
            samples=[[sample] for sample in samples],
            is_selected=is_selected,
        )
        gone = withdrawn(self._registry.study)  # they may have been scored since
        consents = np.array([key(each.patient) not in gone for each in samples])
        return answers.take(np.flatnonzero(is_read & consents))

    def _sources(self, version: Version) -> Iterator[tuple[list[Case], Callable[[list[Case]], Scored]]]:
        scorer, versions = self._load(version), {each.number: each for each in self._registry.versions()}
        others = []
        for (number, bundle), cases in self._cases.items():
            if bundle == scorer.bundle.digest:  # under whatever name, as the light scorer knows no number
                yield cases, lambda known: list(zip(known, _scores(known), strict=True))
            elif any(case.outcome for case in cases):
                givers = [versions[number]] if number in versions else versions.values()
                others += [(each, cases) for each in givers if self._is_bundle_of(each, bundle)][:1]
        for other, cases in others:
            if trained_result(other) == trained_result(version):
                yield cases, partial(self._recalibrated, giver=other, version=version)
        for other, cases in others:
            yield cases, partial(_rescored, giver=self._load(other), scorer=scorer)

    def _is_bundle_of(self, version: Version, bundle: str) -> bool:
        try:
            return self._load(version).bundle.digest == bundle
        except InputError:  # a version that no longer loads has no bearing on the others
            return False

    def _recalibrated(self, cases: list[Case], giver: Version, version: Version) -> Scored:
        recalibrator = target_of(self._load(version).rule).recalibrator()
        descents = (descent_of(self._registry, each) for each in (giver, version))
        old, new = (recalibrator.adjustment(each.adjustment if each else None) for each in descents)
        return list(zip(cases, new.after(old.undone()).apply(_scores(cases)), strict=True))


def _in_step(scorer: Scorer, cases: list[Case], members: Members) -> list[Case]:
    """Nobody follows up the patients of training again, so they must not hold the others back."""
    if not scorer.rule.has_follow_up:
        return cases
    is_old = members.among(cases)
    return [*compress(cases, is_old), *in_step(scorer.rule, list(compress(cases, ~is_old)))]


def _is_selected(cases: list[Case], members: Members) -> bool:
    """Among new patients with an id: no other could have an outcome that counts."""
    named = [case for case in cases if case.answer.id]
    return differs_by_call([case for case, old in zip(named, members.among(named), strict=True) if not old])


def _scores(cases: list[Case]) -> FloatArray:
    return np.array([case.answer.scores for case in cases], dtype=float)


def _rescored(cases: list[Case], giver: Scorer, scorer: Scorer) -> Scored:
    """The ledger keeps inputs as they were prepared, which is of use to a model that prepares them alike."""
    cases = [case for case in cases if case.answer.inputs is not None and not case.answer.samples]
    if not cases or not {*scorer.columns.names} <= {*giver.columns.names}:
        return []
    example = giver.preparation.request_schema().example(giver.manifest.novelty.high)
    try:
        theirs, ours = (each.preparation.from_samples([example]).matrix for each in (giver, scorer))
    except InputError:
        return []
    if not np.allclose(_translated(theirs, giver, scorer), ours, rtol=1e-9, atol=0, equal_nan=True):
        return []
    scores = scorer.outputs(_translated(np.array([case.answer.inputs for case in cases]), giver, scorer))
    return [(case, own) for case, own in zip(cases, scores, strict=True) if np.isfinite(own).all()]


def _translated(matrix: FloatArray, giver: Scorer, scorer: Scorer) -> FloatArray:
    """In the scorer's columns, and with its codes for the levels."""
    positions = {name: position for position, name in enumerate(giver.columns.names)}
    matrix = np.ascontiguousarray(matrix[:, [positions[name] for name in scorer.columns.names]])
    theirs = giver.preparation.levels()
    for name, levels in scorer.preparation.levels().items():
        column = matrix[:, scorer.columns.names.index(name)]
        codes = [levels.index(level) if level in levels else np.nan for level in theirs.get(name, ())]
        is_known = (column >= 0) & (column < len(codes))
        column[:] = np.array([*codes, np.nan])[np.where(is_known, column, -1).astype(int)]
    return matrix
