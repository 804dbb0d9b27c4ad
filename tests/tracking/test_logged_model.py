import mlflow.pyfunc
import numpy as np
import pytest

from aliquot.models.tracked import TrackedClassifier
from aliquot.models.tracked_steps import Prepare
from aliquot.tracking.logged_model import write_logged_model
from aliquot.tracking.model_folder import save_model
from aliquot_scorer import Scorer
from tests.scorer.bundles import omics_bundle, spectra_bundle, tile_bundle


@pytest.mark.parametrize("make", [omics_bundle, spectra_bundle, tile_bundle])
def test_each_kinds_example_is_scored(make, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # so that the path is put back, without the model's code
    make(tmp_path / "bundle")
    scorer = Scorer.load(tmp_path / "bundle")
    save_model(TrackedClassifier.of(scorer.preparation, [], 0, None, None, scorer.rule, None), tmp_path / "t")
    write_logged_model(tmp_path / "t", tmp_path / "bundle", tmp_path / "logged")
    model = mlflow.pyfunc.load_model(tmp_path / "logged")

    results = model.predict(model.input_example, params={"output": "results"})

    assert model.metadata.get_input_schema().input_names() == list(model.input_example.columns)
    assert results.filter(like="p_").sum(axis=1).tolist() == [pytest.approx(1)]


def test_an_array_of_spectra_lies_on_the_examples_wavenumbers(tmp_path):
    spectra_bundle(tmp_path / "bundle")
    preparation = Scorer.load(tmp_path / "bundle").preparation
    example, prepare = preparation.request_schema().example([]), Prepare(preparation)

    from_array = prepare.transform(np.array([example["intensities"]]))

    np.testing.assert_allclose(from_array, prepare.transform([example]), atol=1e-9)
