from functools import partial
from types import SimpleNamespace

import numpy as np

from aliquot.models.tracked import TrackedClassifier
from aliquot.tracking.model_folder import save_model
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.targets.classes import ClassRule
from tests.processes import serving


def test_mlflows_server_keeps_a_category_called_none(tmp_path):
    """The model answers with its prepared values, and -1 for a gap."""
    preparation = TablePreparation((Input("pain", ("Mild", "None")), Input("age")))
    ensemble = SimpleNamespace(scores=partial(np.nan_to_num, nan=-1))
    calibration = SimpleNamespace(apply=np.asarray)
    rule = ClassRule(("a", "b"), 0.5, (0, 0))
    model = TrackedClassifier.of(preparation, np.arange(2), 2, ensemble, calibration, rule, None)
    save_model(model, tmp_path / "model")
    server = ["mlflow", "models", "serve", "--model-uri", tmp_path / "model", "--env-manager", "local"]
    with serving(*server, health="/ping") as client:
        text = "pain,age\nNone,50\n,NA\nMild,61.5\n"
        answer = client.post("/invocations", content=text, headers={"Content-Type": "text/csv"}).json()
    assert answer["predictions"] == [[1, 50], [-1, -1], [0, 61.5]]
