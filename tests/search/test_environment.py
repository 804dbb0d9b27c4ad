import sys

import pytest

from aliquot.cohort.folds import patient_folds
from aliquot.models.bayes import NaiveBayes
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot_scorer.errors import InputError
from tests.cohorts import gaussian_cohort, study_at

UNLOADABLE = (
    'raise ValueError("XGBoost Library could not be loaded.\\nLikely causes:\\n * no OpenMP runtime")'
)


def searched(root, *models):
    cohort, study = gaussian_cohort(), study_at(root, candidates={"families": [{"models": list(models)}]})
    folds = patient_folds(cohort.labels, cohort.groups, 3, 1, 0)
    return search(Engine(cohort, study), plan(cohort, study.settings.candidates), folds)


def test_a_library_that_will_not_load_stops_the_search_until_it_is_mended(tmp_path, monkeypatch):
    models = "lda", {"xgboost": {"n_estimators": 2, "max_depth": {"try": [1, 2]}}}
    (tmp_path / "xgboost.py").write_text(UNLOADABLE)
    with monkeypatch.context() as broken:
        broken.syspath_prepend(tmp_path)
        for name in [name for name in sys.modules if name.partition(".")[0] == "xgboost"]:
            broken.delitem(sys.modules, name)
        with pytest.raises(InputError, match=r"no OpenMP runtime.*brew install libomp"):
            searched(tmp_path / "study", *models)

    assert searched(tmp_path / "study", *models).failures == {}


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("std::bad_alloc")])
def test_a_lack_of_memory_stops_the_search(tmp_path, monkeypatch, error):
    def fit(self, X, y):
        raise error

    monkeypatch.setattr(NaiveBayes, "fit", fit)
    with pytest.raises(InputError, match=r"lower `compute\.jobs`"):
        searched(tmp_path, "lda", "naive-bayes")
