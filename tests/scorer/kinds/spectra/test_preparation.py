import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot.kinds.spectra.settings import SpectraOptions
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.steps import Steps
from tests.spectra_files import AXIS, simulated, text

GRID = Grid(((420.0, 700.0), (760.0, 980.0)), 2.0, 20.0)
STEPS = [
    *(Steps(**view.model_dump()) for view in SpectraOptions().views.values()),
    Steps(smoothing="spline", normalise="sum"),
    Steps(baseline="modpoly", subtract_minimum=True),
    Steps(baseline="airpls", derivative=2, normalise="min-max"),
]


def samples(spectra, axis=AXIS):
    return [{"wavenumbers": axis.tolist(), "intensities": each.tolist()} for each in spectra]


@pytest.mark.parametrize("steps", STEPS)
def test_a_result_does_not_depend_on_its_batch(steps):
    spectra = simulated(300) * np.geomspace(1e-3, 1e3, 300)[:, None]
    spectra[5], spectra[6], spectra[7] = 0, 3, np.nan
    batch = samples(spectra) + samples(simulated(2), AXIS + 0.7)
    preparation = SpectraPreparation(GRID, steps)
    together = preparation.from_samples(batch)
    assert np.isfinite(together.matrix).all()
    assert together.unfamiliar == {
        5: "the spectrum is empty",
        6: "the spectrum is flat",
        7: "the spectrum is empty",
    }
    for row in (0, 4, 8, 255, 256, 301):
        alone = preparation.from_samples([batch[row]]).matrix[0]
        np.testing.assert_allclose(together.matrix[row], alone, rtol=0, atol=1e-12 * np.abs(alone).max())


def test_what_lies_outside_the_ranges_changes_nothing():
    spectra = simulated(2)
    spectra[1] = np.where((AXIS < 415) | ((AXIS > 705) & (AXIS < 755)), 65535, spectra[0])
    batch = SpectraPreparation(GRID, STEPS[0]).from_samples(samples(spectra))
    np.testing.assert_allclose(*batch.matrix, atol=1e-14)
    assert not batch.unfamiliar


def test_a_spike_is_a_doubt_unless_it_is_repaired():
    spectra = simulated(2)
    spectra[0, 80] += 9000
    spectra[1] = np.minimum(spectra[1], 4200)
    saturated = {1: "the spectrum saturates the detector"}
    assert SpectraPreparation(GRID).from_samples(samples(spectra)).unfamiliar == saturated
    unrepaired = SpectraPreparation(GRID, despike=False).from_samples(samples(spectra))
    assert unrepaired.unfamiliar == saturated | {0: "the spectrum has a cosmic-ray spike"}


def test_lists_wide_objects_and_files_give_the_same_rows_after_a_round_trip(tmp_path):
    stored = msgspec.json.encode(SpectraPreparation(GRID, STEPS[0], id_column="name"))
    preparation, spectra = msgspec.json.decode(stored, type=SpectraPreparation), simulated(2)
    (tmp_path / "a").write_text(text([["name", *AXIS], ["007", *spectra[0]], ["b", *spectra[1]]]))
    (from_file,) = preparation.from_file(tmp_path / "a", "a.csv")
    wide = [
        {"name": name} | dict(zip(map(str, AXIS), row, strict=True))
        for name, row in zip(["007", "b"], spectra.tolist(), strict=True)
    ]
    assert from_file.ids == preparation.from_samples(wide).ids == ["007", "b"]
    assert np.array_equal(from_file.matrix, preparation.from_samples(wide).matrix)
    assert np.array_equal(from_file.matrix, preparation.from_samples(samples(spectra)).matrix)


JSON = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=12)


@given(st.sampled_from(["wavenumbers", "intensities"]), JSON, st.booleans())
def test_any_json_gives_finite_rows_or_an_input_error(key, value, is_inside):
    (sample,) = samples(simulated(1))
    sample[key] = [*sample[key][:99], value, *sample[key][100:]] if is_inside else value
    try:
        assert np.isfinite(SpectraPreparation(GRID, STEPS[0]).from_samples([sample]).matrix).all()
    except InputError as error:
        assert "Sample 1" in str(error)
