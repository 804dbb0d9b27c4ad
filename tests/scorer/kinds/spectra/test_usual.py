import msgspec
import numpy as np
import pytest

from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.steps import Steps
from aliquot_scorer.kinds.spectra.usual import OTHER_MATERIAL
from tests.spectra_files import AXIS, simulated


def trained(steps, ranges=((400.0, 997.5),)):
    preparation = SpectraPreparation(Grid(ranges, 2.5, 10), steps)
    spectra = simulated(120, preparation.grid.axis, marker=np.linspace(0.5, 1.5, 120))
    encoded = msgspec.json.encode(preparation.with_usual(spectra, np.arange(120) // 3 * 7 % 40))
    return msgspec.json.decode(encoded, type=SpectraPreparation)


def reasons(preparation, spectra):
    return preparation.from_samples(
        [{"wavenumbers": AXIS, "intensities": each} for each in spectra]
    ).unfamiliar


@pytest.mark.parametrize("steps", [Steps(), Steps(smoothing="savgol", derivative=2, normalise="vector")])
def test_another_material_is_seen_whatever_the_view(steps):
    preparation, fresh = trained(steps), simulated(200, seed=1)
    assert len(reasons(preparation, fresh)) <= 10
    glass = fresh[:5] + 600 * np.exp(-(((AXIS - 680) / 60) ** 2))
    assert reasons(preparation, glass) == dict.fromkeys(range(5), OTHER_MATERIAL)


@pytest.mark.parametrize("ranges", [((400.0, 997.5),), ((400.0, 600.0), (700.0, 997.5))])
@pytest.mark.parametrize("size", [-7, 3, 12])
def test_a_shift_is_named_with_its_size(size, ranges):
    found = reasons(trained(Steps(), ranges), simulated(5, AXIS - size, seed=1))
    reason = f"the spectrum is shifted by about {size:+} cm-1: calibrate the instrument"
    assert found == dict.fromkeys(range(5), reason)


def test_too_few_patients_leave_nothing_in_the_bundle():
    assert trained(Steps()).with_usual(simulated(140), np.arange(140) // 10).usual is None
