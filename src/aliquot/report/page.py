"""Sections to one HTML page that needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from aliquot.evidence.intervals import Estimate
from aliquot.report.blocks import Block, Section, TableBlock
from aliquot.report.exhibits import numbered
from aliquot.report.wording import NOTICE, cell, is_figure


@dataclass(frozen=True)
class Gauge:
    """A main figure, drawn with its interval."""

    label: str
    meaning: str
    shown: str
    interval: str
    estimate: Estimate | None  # as far as it lies between 0 and 1; a figure on another scale is not drawn
    chance: float | None = None


@dataclass(frozen=True)
class FirstScreen:
    subtitle: str
    preface: str | None
    verdict: str
    gauges: Sequence[Gauge]
    how_good: Sequence[str]
    how_sure: Sequence[str]
    concerns: Sequence[str]
    gain: str = ""
    edition: str = ""
    files: str = ""  # where the figures' and tables' files lie


def render(
    title: str,
    sections: Sequence[Section],
    first_screen: FirstScreen | None = None,
    eyebrow: str = "Aliquot validation report",
) -> str:
    environment = Environment(
        loader=PackageLoader("aliquot.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=cell, runs=_runs, numeric_columns=_numeric_columns)
    return environment.get_template("report.html").render(
        title=title, sections=numbered(sections), first=first_screen, notice=NOTICE, eyebrow=eyebrow
    )


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbours of one kind together, so that figures and pictures can share a row."""
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda block: type(block).__name__)]


def _numeric_columns(table: TableBlock) -> list[bool]:
    rows = table.rows[: table.shown]
    return [
        column > 0 and all(is_figure(cell(row[column])) for row in rows)
        for column in range(len(table.header))
    ]
