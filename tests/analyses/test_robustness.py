from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from aliquot.analyses import robustness
from aliquot.cohort.build import read_cohort
from aliquot.cohort.cohort import View
from aliquot.cohort.kind import Origin, kind_named
from aliquot.search.candidates import Step
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.kinds.omics.preparation import Analyte, OmicsPreparation, Scale
from aliquot_scorer.targets.classes import ClassRule
from tests import spectra_files
from tests.cohorts import cohort_of
from tests.kinds.tiles.test_samples import images, listed
from tests.probes import knowing, pipeline, probe_of, section_of


def probe_with(root, cohort, cutoff=0.5, **stress):
    name, view = next(iter(cohort.views.items()))
    single = SimpleNamespace(
        calibration=Calibration(1.0, (0.0, 0.0)), rule=ClassRule(cohort.classes, 0.5, (cutoff, cutoff))
    )
    return knowing(
        probe_of(root, cohort, pipeline(Step("impute"), view=name), **stress),
        assessment=SimpleNamespace(of_samples=single),
        bundle=SimpleNamespace(manifest=SimpleNamespace(inputs=view.preparation.columns().names)),
    )


def proteome(signs):
    """The disease moves ten proteins, in these directions, by about as much as a factor of 1.5 does."""
    labels = np.arange(120) % 2
    logs = np.random.default_rng(0).normal(10, 0.6, (120, 10)) + 0.7 * np.outer(labels, signs)
    preparation = OmicsPreparation(tuple(Analyte(f"p{at}", 5, 15, 1) for at in range(10)), Scale(False, True))
    return replace(cohort_of(logs, labels, kind="omics"), views={"omics": View(preparation, logs)})


def test_a_model_that_a_common_factor_misleads_is_on_the_first_screen(tmp_path):
    probe = probe_with(tmp_path, proteome(np.ones(10)))
    (concern,) = section_of(robustness, probe).concerns
    assert "fragile: with all abundances off by a factor of 1.5" in concern
    assert robustness.run(probe).metrics()["fragility"] > 0.1


def test_a_model_of_contrasts_is_not(tmp_path):
    assert not section_of(robustness, probe_with(tmp_path, proteome(np.tile([1, -1], 5)))).concerns


def test_a_change_that_is_flagged_is_no_fragility(tmp_path):
    result = robustness.run(probe_with(tmp_path, proteome(np.ones(10)), cutoff=0))  # every call is uncertain
    assert result.effects[0].flagged == result.effects[0].changed > 12
    assert result.metrics() == {"fragility": 0}


def test_it_can_be_switched_off(tmp_path):
    assert section_of(robustness, probe_with(tmp_path, proteome(np.ones(10)), perturbations=False)) is None


def test_shifted_spectra_are_unfamiliar(tmp_path):
    spectra = spectra_files.simulated(60, marker=np.tile([1, 1.5], 30))
    rows = [["ab"[row % 2], *values] for row, values in enumerate(spectra)]
    (tmp_path / "spectra.csv").write_text(spectra_files.text([["class", *spectra_files.AXIS], *rows]))
    cohort = spectra_files.cohort_of(tmp_path, views={"scaled": {"normalise": "snv"}})
    result = robustness.run(probe_with(tmp_path, cohort))
    assert result.unfamiliar <= 6 and [each.unfamiliar for each in result.effects[:2]] == [60, 60]


def test_each_perturbation_of_tiles_changes_what_it_should(tmp_path):
    cohort = read_cohort(study := listed(tmp_path, images(tmp_path)))
    ((name, view),), rows = cohort.views.items(), np.arange(3)
    stain, jpeg, blur, zoom = (
        dict(zip(view.preparation.columns().names, (each.matrix / view.matrix[rows]).T, strict=True))
        for _, each in kind_named("tiles").perturbed(view.take(rows), Origin(study, cohort, name, rows))
    )
    assert (stain["EOSIN_mean"] > 1.01).all() and (stain["RED_sd"] > 1.01).all()
    assert jpeg["8b_mean"] == pytest.approx(1, abs=0.01) and (jpeg["8b_contrast"] != 1).all()
    assert (blur["8b_contrast"] < 0.7).all() and (zoom["8b_contrast"] < 0.7).all()
