"""Figures under the keys of `metrics.json`, as rows for a terminal or a card."""

from collections.abc import Mapping
from typing import Any

from aliquot.evidence.intervals import Estimate
from aliquot.report.account import Account, Term
from aliquot.report.estimates import MEASURED, SHARE, interval
from aliquot.report.wording import decimal, measured

_STATUSES = {"uncertain": Term("Uncertain", form=SHARE), "unfamiliar": Term("Unfamiliar", form=SHARE)}


def figure_rows(
    account: Account, metrics: Mapping[str, Any], changes: Mapping[str, Estimate]
) -> list[list[str]]:
    """Each figure's name, its estimate, and its change from another version."""
    rows = []
    for key, term in (account.terms | _STATUSES).items():
        values = [metrics[key + end] for end in ("", "_low", "_high") if key + end in metrics]
        estimate = Estimate(*values) if len(values) == 3 else None
        if (estimate or key in changes) and (account.doubt or key != "uncertain"):
            change = _change(changes[key], term.form) if key in changes else ""
            rows.append([term.title, interval(estimate, term.form or key), change])
    return rows


def _change(change: Estimate, form: str) -> str:
    values = change.value, change.low, change.high
    texts = (
        ("−" if each < 0 else "+") + measured(abs(each)) if form == MEASURED else decimal(each, 3, "+")
        for each in values
    )
    return "{} ({} to {})".format(*texts) if any(values) else "none"
