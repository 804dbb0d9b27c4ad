"""Keeps the patients that a version has learnt from out of the evidence on it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from aliquot.cohort.members import Members
from aliquot.study.folder import StudyFolder
from aliquot_scorer.arrays import BoolArray
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.ledger.counting import Screen
from aliquot_scorer.scorer import Scorer

log = logging.getLogger("aliquot")


@dataclass(frozen=True)
class MemberScreen(Screen):
    members: Members

    def sift(self, cases: Sequence[Case]) -> tuple[BoolArray, list[str]]:
        identities = list(map(self.members.naming.of_case, cases))
        return self.members.include(identities), [each.patient for each in identities]


@dataclass(frozen=True)
class StudyScreens:
    """For a server, the screen of each version that it comes to serve."""

    study: StudyFolder

    def __call__(self, scorer: Scorer) -> Screen:
        # Imported late: the process that reads the outcomes imports this module, and needs no MLflow.
        from aliquot.tracking.members import members_of
        from aliquot.tracking.registry import Registry

        registry = Registry(self.study)
        if members := members_of(registry, registry.resolve(scorer.version)):
            return MemberScreen(members)
        log.warning(
            "The training patients of version %s are unknown, so the alarm counts all.", scorer.version
        )
        return Screen()
