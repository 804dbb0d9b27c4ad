"""Label columns and out-of-fold scores of any target, made in memory."""

import numpy as np

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.study.data import Data
from aliquot.targets.recalibration import Observed
from aliquot_scorer.io.table import read_table


def read(target, folder, cells, known=None, separator=",", **data):
    lines = [f"id{separator}outcome", *(f"s{row}{separator}{cell}" for row, cell in enumerate(cells))]
    (file := folder / "cohort.csv").write_text("\n".join(lines), encoding="utf-8")
    return target.read(read_table(file, file.name), Data(path=file.name, label="outcome", **data), known)


def choice_among(target, candidates, labels, groups, draws=100):
    """Each candidate is samples x columns."""
    names, eligible = tuple(map(str, range(len(candidates)))), np.ones(len(candidates), bool)
    scores = Scores(names, np.array(candidates)[:, None], groups[None] % 4, target, labels, groups, eligible)
    return ModelChoice.of(scores, 0, draws)


def observed(scores, labels):
    return Observed(scores, labels, np.arange(len(labels)), np.zeros(len(labels), bool))
