"""Versions that have learnt from a patient who has since withdrawn."""

from aliquot.cohort.withdrawn import withdrawn
from aliquot.tracking.failures import plain_failures
from aliquot.tracking.members import members_of
from aliquot.tracking.registry import WITHDRAWN_TAG, Registry, Version
from aliquot_scorer.io.cells import key

CAUSE = "has, or may have, learnt from a patient who has withdrawn"


@plain_failures()
def mark_withdrawn(registry: Registry, number: str) -> None:
    """For clones that have not pulled the list. The tag says nothing of who it was."""
    registry.client.set_model_version_tag(registry.name, number, WITHDRAWN_TAG, "true")


def holds_withdrawn(registry: Registry, version: Version) -> bool:
    """By its mark, or by the list: a version may have been made since, in a clone that lacked it."""
    if WITHDRAWN_TAG in version.tags:
        return True
    if not (names := withdrawn(registry.study)) or not (members := members_of(registry, version)):
        return False
    return any(key(each.patient) in names for each in (*members.trained, *members.recalibrated))
