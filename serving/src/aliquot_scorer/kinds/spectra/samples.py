"""Spectra as JSON gives them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Sample
from aliquot_scorer.kinds.named import cell_text, sample_ids, samples_as_table
from aliquot_scorer.kinds.spectra.readers.spectra import FEWEST_POINTS, Spectra
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, wide_spectra
from aliquot_scorer.names import row_name

_FORM = 'A spectrum is {"wavenumbers": [...], "intensities": [...]}, two lists of numbers of equal length.'


def sample_spectra(samples: Sequence[Sample], id_column: str | None) -> Iterator[Spectra]:
    """The samples in order. They are pairs of lists, or all are rows of a wide table."""
    if samples and "intensities" not in samples[0]:
        header = [str(name) for name in samples[0]]
        if len(positions := axis_columns(header).positions) >= FEWEST_POINTS:
            table = samples_as_table(samples, [header[position] for position in positions], id_column)
            yield wide_spectra(table, sample_ids(table, id_column or "id"))
            return
    each = (_spectrum(sample, number) for number, sample in enumerate(samples, start=1))
    for _, group in groupby(each, key=lambda spectrum: spectrum.axis.tobytes()):
        alike = list(group)
        values = np.concatenate([spectrum.intensities for spectrum in alike])
        ids = tuple(spectrum.ids[0] for spectrum in alike)
        yield Spectra(alike[0].axis, values, "The request", ids)


def _spectrum(sample: Sample, number: int) -> Spectra:
    name = f"Sample {number}"
    axis, values = (_numbers(sample, key, name) for key in ("wavenumbers", "intensities"))
    return Spectra.checked(axis, values, name, ids=[cell_text(sample.get("id")) or row_name(number)])


def _numbers(sample: Sample, key: str, name: str) -> FloatArray:
    if key not in sample:
        raise InputError(f"{name} has no {key!r}. {_FORM}")
    try:
        values = np.asarray(sample[key], dtype=np.float64)
        if values.ndim == 1:
            return values
    except (ValueError, TypeError, OverflowError):
        pass
    raise InputError(f"{name}: {key!r} is not a list of numbers. {_FORM}")
