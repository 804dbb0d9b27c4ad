import numpy as np
import pytest
from scipy.stats import ttest_ind

from aliquot.analyses.probe import Probe
from aliquot.kinds.spectra.analyses import contrasts
from aliquot.report.sharing import shareable
from tests.cohorts import study_at
from tests.probes import knowing, pipeline, section_of
from tests.report.made_up import named
from tests.spectra_files import AXIS, cohort_of, simulated, text


def section(folder, spectra, classes="ab"):
    """Two spectra a patient."""
    rows = [[classes[row // 2 % len(classes)], f"P{row // 2}", *each] for row, each in enumerate(spectra)]
    (folder / "spectra.csv").write_text(text([["class", "who", *AXIS], *rows]))
    cohort = cohort_of(folder, data={"patient": "who", "positive": ["b"] * (len(classes) == 2)})
    probe = knowing(Probe(study_at(folder)), cohort=cohort, winner=pipeline(view="plain"))
    return section_of(contrasts, probe), cohort.views["plain"].matrix


def test_the_band_is_welchs_on_patients_and_the_components_are_the_svds(tmp_path):
    found, matrix = section(tmp_path, simulated(48, marker=np.tile([1, 1, 1.5, 1.5], 12)))
    means = matrix.reshape(24, 2, -1).mean(axis=1)
    data = named(found, "difference-spectrum").data
    expected = ttest_ind(means[1::2], means[::2], equal_var=False).confidence_interval()
    np.testing.assert_allclose([each for key, each in data.items() if key[:3] in ("low", "hig")], expected)
    centred = matrix - matrix.mean(axis=0)
    loading = named(found, "pca-loadings").data["pc1"]
    assert abs(loading @ np.linalg.svd(centred)[2][0]) == pytest.approx(1)
    np.testing.assert_allclose(named(found, "pca-scores").data["pc1"], centred @ loading, atol=1e-6)


def shared(found):
    return [block.name for block in shareable(found).blocks[1:]]


def test_no_patients_spectrum_is_shared(tmp_path):
    spectra = simulated(120, marker=np.tile([1, 1, 1.5, 1.5], 30))
    assert shared(section(tmp_path, spectra)[0]) == ["difference-spectrum", "pca-means", "pca-loadings"]
    assert shared(section(tmp_path, spectra[:16])[0])[:1] != ["difference-spectrum"]
    spectra[:2] *= 1 + 3 * np.sin(AXIS / 30) ** 2
    assert shared(section(tmp_path, spectra)[0]) == ["difference-spectrum"]


def test_each_of_three_classes_is_set_against_the_rest(tmp_path):
    data = named(section(tmp_path, simulated(36), "abc")[0], "difference-spectrum").data
    assert [key[-1] for key in data if key.startswith("difference")] == list("abc")
