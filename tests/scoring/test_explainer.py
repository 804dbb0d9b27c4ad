"""The explaining process's failures, with a model folder whose carried code is a few lines."""

import numpy as np
import pytest
from starlette.exceptions import HTTPException

from aliquot.scoring import explainer
from aliquot.scoring.held import HeldScorer
from tests.scorer.bundles import table_bundle

ANSWERS = """
for line in open(0):
    print('{"attributions": []}', flush=True)
"""


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise SystemExit", "its process ended"),
        ("import time; time.sleep(600)", "took over"),
        ("""input(); print('{"failure": "ImportError: no shap"}')""", "no shap"),
    ],
)
def test_a_failure_is_an_answer_and_the_next_request_starts_afresh(tmp_path, monkeypatch, code, message):
    table_bundle(tmp_path / "bundle")
    (package := tmp_path / "code/aliquot/scoring").mkdir(parents=True)
    (package.parent / "__init__.py").touch()
    (package / "shap_process.py").write_text(code)
    tracked, rows = explainer.TrackedExplainer(), np.zeros((1, 3))
    with monkeypatch.context() as patch, pytest.raises(HTTPException, match=f"503: Version 7 .*{message}"):
        patch.setattr(explainer, "LONGEST_SECONDS", 0.3 if "sleep" in code else 60)
        tracked.explain(HeldScorer.of(tmp_path, "7"), rows)
    (package / "shap_process.py").write_text(ANSWERS)
    try:
        assert tracked.explain(HeldScorer.of(tmp_path, "7"), rows) == []
    finally:
        tracked.close()
