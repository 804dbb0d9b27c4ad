"""The files beside the page: figures with their numbers, and DVC's plots."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from aliquot.report.blocks import Figure, Section, TableBlock
from aliquot.report.exhibits import numbered
from aliquot.report.wording import ABSENT
from aliquot.targets.classes.assessment import Assessment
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


def save_plots(assessment: Assessment, folder: Path) -> None:
    """For `dvc plots`, which draws one line a file: of several classes, the mean ROC curve and all bins."""
    _empty(folder)
    curves = assessment.evidence.curves.values()
    mean_roc = np.mean([(each.roc.x, each.roc.y) for each in curves], axis=0).round(6)
    write_csv(folder / "roc.csv", ["fpr", "tpr"], mean_roc.T.tolist())
    bins = [point for each in curves for point in zip(each.calibration.x, each.calibration.y, strict=True)]
    write_csv(folder / "calibration.csv", ["predicted", "observed"], sorted(bins))
    ranking = [(each.name, each.estimate.value) for each in assessment.leaderboard]
    write_csv(folder / "leaderboard.csv", ["candidate", "auc"], ranking)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
