"""What the estimates and the report must agree on."""

import math

from aliquot_scorer.targets.time import TimeRule

NET_BENEFIT = "net_benefit"  # the kind of curve


def group_key(group: str, figure: str) -> str:
    """Such as `high_risk_observed`."""
    return f"{group.replace(' ', '_')}_{figure}"


def acting_risks(rule: TimeRule) -> list[float]:
    """For each horizon, the risk at which net benefit is quoted: training's own, or the stated threshold."""
    usual = dict(rule.usual)
    risks = [-math.expm1(-usual[time]) for time in rule.times]
    return [*risks[:-1], *rule.cuts] if len(rule.cuts) == 1 else risks
