"""Samples in the forms that scikit-learn's and MLflow's users give, as the plain ones that a scorer takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aliquot_scorer.errors import InputError, listing


def as_samples(given: Any, names: Sequence[str]) -> list[dict[str, Any]]:
    """From a DataFrame, mappings, or rows without names, whose values are the inputs `names` in order."""
    if hasattr(given, "columns"):
        is_unnamed = list(given.columns) == list(range(len(given.columns)))
        given = given.to_numpy(dtype=object) if is_unnamed else given.to_dict("records")
    elif isinstance(given, Mapping):  # MLflow turns `instances` into one array for each key
        given = [dict(zip(given, values, strict=True)) for values in zip(*given.values(), strict=True)]
    return [
        {str(key): _plain(value) for key, value in _named(sample, names, number).items()}
        for number, sample in enumerate(given, start=1)
    ]


def _named(sample: Any, names: Sequence[str], number: int) -> Mapping[Any, Any]:
    if isinstance(sample, Mapping):
        return sample
    if (shape := np.shape(sample)) != (len(names),):
        raise InputError(
            f"Sample {number} has the shape {shape}, but a row without names holds the model's "
            f"{len(names)} inputs in order: {listing(names)}."
        )
    return dict(zip(names, sample, strict=True))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
