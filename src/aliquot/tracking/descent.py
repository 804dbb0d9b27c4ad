"""Where a recalibrated version comes from. Its model folder holds this record, which names no patient."""

from typing import Any

import msgspec

from aliquot.evidence.intervals import Estimate
from aliquot.tracking.registry import PARENT_TAG, RESULT_TAG, Registry, Version
from aliquot_scorer.errors import InputError

FILE, FORMAT = "recalibration.json", 1
PARENT_NUMBER_TAG = "aliquot.parent_version"  # for people; a number holds in one registry only
TRAINED_TAG = "aliquot.trained"  # the result of the version whose model it is


class Descent(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    source: str  # what it was fitted on, in words
    adjustment: dict[str, Any]  # from the scores of the version that was trained
    gains: dict[str, Estimate]  # its figures less its parent's, out of sample
    validated: dict[str, Any]  # the metrics of the version that was trained
    since: float | None = None  # it was fitted on the ledger from then on, and suits no earlier patient


def descent_of(registry: Registry, version: Version) -> Descent | None:
    if PARENT_TAG not in version.tags:
        return None
    fields = msgspec.json.decode(registry.fetch(version.number, FILE).read_bytes())
    if fields["format"] > FORMAT:
        raise InputError(f"Version {version.number} was recalibrated by a later release. Upgrade Aliquot.")
    return msgspec.convert(fields, Descent)


def trained_result(version: Version) -> str:
    """The same for all calibrations of one model."""
    return version.tags.get(TRAINED_TAG) or version.tags.get(RESULT_TAG) or version.number


def is_parent(version: Version, child: Version) -> bool:
    return PARENT_TAG in child.tags and child.tags[PARENT_TAG] == version.tags.get(RESULT_TAG)


def with_result(registry: Registry, result: str) -> Version | None:
    return next((each for each in registry.versions() if each.tags.get(RESULT_TAG) == result), None)
