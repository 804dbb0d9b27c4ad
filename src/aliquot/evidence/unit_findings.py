"""What validation found about pooling, as it is saved."""

import msgspec

from aliquot.evidence.intervals import Estimate
from aliquot_scorer.units import PATIENT, UnitRule

OF_SAMPLES = "sample_"  # before the keys of `metrics.json` that are of single samples, beside those of units


class SizePoint(msgspec.Struct, frozen=True):
    samples: int  # drawn from each unit; one that has fewer gives all
    estimate: Estimate  # of the criterion, not corrected for the choice
    agreement: float  # the share of units that are called as they are with all their samples


class UnitFindings(msgspec.Struct, frozen=True):
    rule: UnitRule
    wins: dict[str, float]  # each pooling's phrase: the share of bootstrap draws whose winner used it
    set_aside: int  # unfamiliar samples
    too_few: int  # units that were left with fewer than `rule.least_samples`
    by_size: list[SizePoint]  # the last is of all samples
    is_capped: bool  # more than `least_samples` would be better, but too few units had them


def beside_units(found: UnitFindings, units: dict[str, float], samples: dict[str, float]) -> dict[str, float]:
    """What `metrics.json` holds beside the figures of `units`, given those of single `samples`."""
    own = {key: value for key, value in samples.items() if not key.startswith("patient") and key != "samples"}
    per_patient = {key: units[key] for key in own if key in units and found.rule.name == PATIENT}
    return {
        "samples": samples["samples"],
        "units": units["samples"],
        "least_samples": found.rule.least_samples,
        **{f"{OF_SAMPLES}{key}": value for key, value in own.items()},
        **{f"patient_{key}": value for key, value in per_patient.items()},
    }
