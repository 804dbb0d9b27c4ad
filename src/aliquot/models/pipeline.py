"""A candidate's steps and model, as imbalanced-learn's pipeline."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from imblearn.pipeline import Pipeline

from aliquot.models.protocols import Sampler
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.features.covariates import Covariates
    from aliquot.targets.base import ModelOutput


class StudyPipeline(Pipeline):
    """Put together from steps that the search has fitted, which other candidates may share.

    A step has its name in `params.yaml`, followed by `#2` if that is its second use. Samplers are unfitted,
    as a fitted one may hold training rows. The attributes below are not kept by a slice or a clone.
    """

    columns: Columns  # of the model's input
    inputs: tuple[str, ...]  # the view's columns that can reach the model
    output: "ModelOutput"
    covariates: "Covariates | None" = None  # which go round the steps, in a study of blocks

    @classmethod
    def of(
        cls,
        steps: Sequence[tuple[str, Any]],
        columns: Columns,
        inputs: tuple[str, ...],
        output: "ModelOutput",
    ) -> Self:
        uses: Counter[str] = Counter()
        named = []
        for name, step in steps:
            uses[name] += 1
            named.append((name if uses[name] == 1 else f"{name}#{uses[name]}", step))
        pipeline = cls(named)
        pipeline.columns, pipeline.inputs, pipeline.output = columns, inputs, output
        return pipeline

    @property
    def model(self) -> Any:
        return self.steps[-1][1]

    @property
    def transformers(self) -> list[tuple[str, Any]]:
        """The steps that a new sample passes, each with its name in `params.yaml`."""
        return [
            (name.partition("#")[0], step) for name, step in self.steps[:-1] if not isinstance(step, Sampler)
        ]

    def model_input(self, matrix: FloatArray) -> FloatArray:
        """`self[:-1].transform`, which fails where no step, or a sampler, comes before the model."""
        rows = matrix
        for _, step in self.transformers:
            rows = step.transform(rows)
        return self.with_covariates(rows, matrix)

    def informs(self, matrix: FloatArray) -> BoolArray:
        """Whether each row has anything that it reads."""
        return np.ones(len(matrix), dtype=bool)

    def with_covariates(self, rows: FloatArray, matrix: FloatArray) -> FloatArray:
        """What the steps made of these rows of the view, followed by their covariates."""
        return np.hstack([rows, self.covariates.transform(matrix)]) if self.covariates else rows

    def scores(self, matrix: FloatArray) -> FloatArray:
        """As the search scored it: rows x the target's columns."""
        return self.output.scores(self.model, self.model_input(matrix))
