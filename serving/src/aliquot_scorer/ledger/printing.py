"""What `audit` and `outcomes` print, in both commands."""

from collections import defaultdict
from typing import TYPE_CHECKING

import click
import msgspec

from aliquot_scorer.errors import listing
from aliquot_scorer.ledger.audit import Audited, PastOutcome

if TYPE_CHECKING:
    from aliquot_scorer.ledger.outcomes import Receipt

_HEADER = ("TIME (UTC)", "ID", "VERSION", "PREDICTION", "STATUS", "SCORES", "ROUTE", "REQUEST")


def _print_json(message: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(message)))


def print_audit(name: str, answers: list[Audited], as_json: bool) -> None:
    if as_json:
        _print_json(answers)
        return
    if not answers:
        click.echo(f"The ledger has no answer for {name!r}.")
        return
    rows = [_HEADER, *map(_row, answers)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    for each in {(each.model, each.id): each for each in answers if each.outcomes}.values():
        history = ", then ".join(f"{_outcome(past)} ({_clock(past.time)})" for past in each.outcomes)
        click.echo(f"Outcome of {_shown(each.id)}: {history}.")


def print_receipt(receipt: "Receipt", as_json: bool) -> None:
    if as_json:
        _print_json(receipt)
        return
    counts = {
        "new": receipt.new,
        **({} if receipt.updated is msgspec.UNSET else {"updated": receipt.updated}),
        "repeated": receipt.repeated,
        "corrected": len(receipt.corrected),
        "unmatched": len(receipt.unmatched),
        "left out": len(receipt.left_out),
    }
    click.echo(f"Outcomes: {', '.join(f'{count:,} {name}' for name, count in counts.items())}.")
    groups = defaultdict(list, {"Corrected": receipt.corrected, "No answer has the id": receipt.unmatched})
    for each in receipt.left_out:
        groups[f"Left out, as {each.reason}"].append(each.id)
    for title, names in groups.items():
        if names:
            click.echo(f"{title}: {listing(names, len(names))}.")


def _outcome(past: PastOutcome) -> str:
    if past.value is None:
        return "taken back"
    return _shown(past.label if isinstance(past.value, list) else past.value)


def _row(answer: Audited) -> tuple[str, ...]:
    scores = ", ".join(f"{name} {score:.3f}" for name, score in answer.scores.items() if score is not None)
    route = "shadow: told to nobody" if answer.shadow else answer.route
    cells = answer.id, answer.version, answer.prediction, answer.status, scores, route, answer.request_id
    return _clock(answer.time), *map(_shown, cells)


def _clock(moment: str) -> str:
    return moment[:19].replace("T", " ")


def _shown(value: object) -> str:
    """A line break or an escape code in an id must not pass for a line of the audit."""
    text = f"{value:.6g}" if isinstance(value, float) else "-" if value in (None, "") else str(value)
    return text if text.isprintable() else repr(text)
