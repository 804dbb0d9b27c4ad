"""Figures under the keys of `metrics.json`, as rows for a terminal or a card."""

from collections.abc import Mapping
from typing import Any

from aliquot.evidence.intervals import Estimate
from aliquot.report.estimates import NAMES, interval
from aliquot.report.wording import decimal

_STATUSES = {"uncertain": "Uncertain", "unfamiliar": "Unfamiliar"}


def figure_rows(metrics: Mapping[str, Any], changes: Mapping[str, Estimate]) -> list[list[str]]:
    """Each figure's name, its estimate, and its change from another version."""
    rows = []
    for key, name in (NAMES | _STATUSES).items():
        values = [metrics[key + end] for end in ("", "_low", "_high") if key + end in metrics]
        estimate = Estimate(*values) if len(values) == 3 else None
        if estimate or key in changes:
            form = "accuracy" if key in _STATUSES else key  # as a percentage
            rows.append([name, interval(estimate, form), _change(changes[key]) if key in changes else ""])
    return rows


def _change(change: Estimate) -> str:
    values = change.value, change.low, change.high
    return "{} ({} to {})".format(*(decimal(each, 3, "+") for each in values)) if any(values) else "none"
