"""The files beside the page: figures with their numbers, and DVC's plots."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from aliquot.report.account import Account
from aliquot.report.blocks import Figure, Section, TableBlock
from aliquot.report.exhibits import numbered
from aliquot.report.wording import ABSENT
from aliquot.targets.base import Assessed
from aliquot_scorer.io.csv_output import write_csv

_NEGATIVE = re.compile(r"−[\d.]+")


def save_figures(sections: Sequence[Section], folder: Path) -> None:
    _empty(folder)
    for block in (block for section in numbered(sections) for block in section.blocks):
        if isinstance(block, TableBlock):
            _for_spreadsheets(folder / f"{block.name}.csv", block.header, block.rows)
        elif isinstance(block, Figure):
            rows = zip(*block.data.values(), strict=True)
            _for_spreadsheets(folder / f"{block.name}.csv", list(block.data), rows)
            if not block.fault:
                (folder / f"{block.name}.svg").write_bytes(block.svg.encode())


def _for_spreadsheets(file: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Excel takes a file for UTF-8 only by its byte order mark."""
    with file.open("w", encoding="utf-8-sig", newline="") as opened:
        write_csv(opened, header, (map(_plain, row) for row in rows))


def _plain(value: object) -> object:
    """A number in the page's typography would be text to a spreadsheet."""
    if not isinstance(value, str):
        return value
    return value.replace("−", "-") if _NEGATIVE.fullmatch(value) else None if value == ABSENT else value


def save_plots(account: Account, assessment: Assessed, folder: Path) -> None:
    """For `dvc plots`."""
    _empty(folder)
    roc, calibration = account.plots(assessment)
    write_csv(folder / "roc.csv", ["fpr", "tpr"], roc)
    write_csv(folder / "calibration.csv", ["predicted", "observed"], calibration)
    ranking = [(each.name, each.estimate.value) for each in assessment.leaderboard]
    write_csv(folder / "leaderboard.csv", ["candidate", "criterion"], ranking)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
