"""A pipeline of a study of blocks."""

from typing import Any

import numpy as np

from aliquot.features.block_columns import BlockColumns
from aliquot.models.pipeline import StudyPipeline
from aliquot_scorer.arrays import BoolArray, FloatArray


class BlockPipeline(StudyPipeline):
    """Its first step takes its blocks' columns. Covariates go round the steps, and so round a slice too."""

    usual: FloatArray  # its mean score in training, which a row gets that has nothing that it reads

    @property
    def blocks(self) -> BlockColumns:
        return self.steps[0][1]

    def informs(self, matrix: FloatArray) -> BoolArray:
        return self.blocks.has_any(matrix) | bool(self.covariates)

    def scores(self, matrix: FloatArray) -> FloatArray:
        return np.where(self.informs(matrix)[:, None], super().scores(matrix), self.usual)

    def predict_proba(self, X: Any) -> FloatArray:
        return self.scores(np.asarray(X, dtype=np.float64))

    def predict(self, X: Any) -> Any:
        return self.model.predict(self.model_input(np.asarray(X, dtype=np.float64)))
