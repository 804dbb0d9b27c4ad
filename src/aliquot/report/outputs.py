"""The files beside the page: figures with their numbers, and DVC's plots."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aliquot.report.blocks import Figure, Section, TableBlock
from aliquot.report.wording import slugs
from aliquot.targets.classes.assessment import Assessment
from aliquot_scorer.io.csv_output import write_csv


def save_figures(sections: Sequence[Section], folder: Path) -> None:
    _empty(folder)
    named = [
        block
        for section in sections
        for block in section.blocks
        if isinstance(block, Figure | TableBlock) and block.name
    ]
    for block, stem in zip(named, slugs(block.name or "" for block in named), strict=True):
        if isinstance(block, TableBlock):
            write_csv(folder / f"{stem}.csv", block.header, block.rows)
            continue
        (folder / f"{stem}.svg").write_bytes(block.svg.encode())
        write_csv(folder / f"{stem}.csv", list(block.data), zip(*block.data.values(), strict=True))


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
