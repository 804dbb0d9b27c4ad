from dataclasses import dataclass
from types import SimpleNamespace

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.surrogate.compute import Question, Surrogate, run
from aliquot.cohort.folds import patient_folds, splits_of
from aliquot.models.ensemble import Ensemble
from tests.cohorts import cohort_of, study_at
from tests.probes import knowing, pipeline


@dataclass
class Rule:
    """Stands where a fitted pipeline would."""

    positive: object
    inputs: tuple = ("x0", "x1", "x2")

    def scores(self, matrix):
        return np.where(self.positive(matrix)[:, None], [0.1, 0.9], [0.9, 0.1])


def imitate(rule, tmp_path, depth=2, gaps=False, threshold=0.5):
    rng = np.random.default_rng(0)
    matrix = np.column_stack([rng.integers(20, 80, 400), rng.integers(3, size=400), rng.normal(size=400)])
    if gaps:
        matrix[::5, 0] = np.nan
    cohort = cohort_of(matrix, rng.integers(2, size=400), levels={1: ("cystic", "mixed", "solid")})
    ensemble = Ensemble((rule,))
    shipped = SimpleNamespace(
        ensemble=ensemble, calibration=SimpleNamespace(apply=np.asarray), threshold=threshold
    )
    fits = [(split, ensemble) for split in splits_of(patient_folds(cohort.labels, cohort.groups, 4, 1, 0))]
    probe = Probe(study_at(tmp_path, explain={"surrogate_depth": depth}))
    surrogate = run(knowing(probe, cohort=cohort, winner=pipeline(), fold_fits=fits, model=shipped))
    return msgspec.json.decode(msgspec.json.encode(surrogate), type=Surrogate)


def test_it_finds_the_models_rule_in_the_users_units_and_words(tmp_path):
    surrogate = imitate(Rule(lambda matrix: (matrix[:, 1] == 2) & (matrix[:, 0] > 40)), tmp_path)
    assert surrogate.tree.question == Question("x1", None, "solid", None)
    assert surrogate.tree.yes.question == Question("x0", 40, None, None)
    assert (surrogate.tree.yes.no.call, surrogate.tree.yes.no.agreement) == (1, 1)
    assert sorted(surrogate.rows) == list(range(400))
    assert np.isclose(surrogate.imitation, surrogate.model).mean() > 0.98


def test_fidelity_is_measured_on_rows_that_the_tree_never_saw(tmp_path):
    surrogate = imitate(Rule(lambda matrix: np.sin(1e5 * matrix[:, 2]) > 0), tmp_path, depth=6)
    assert np.mean(np.equal(surrogate.model, surrogate.imitation)) < 0.6


def test_it_says_where_gaps_go(tmp_path):
    young_or_unknown = imitate(Rule(lambda matrix: ~(matrix[:, 0] > 40)), tmp_path, 1, gaps=True)
    assert young_or_unknown.tree.question == Question("x0", 40, None, True)
    unknown = imitate(Rule(lambda matrix: np.isnan(matrix[:, 0])), tmp_path, 1, gaps=True)
    assert unknown.tree.question == Question("x0", None, None, False)


def test_it_asks_only_about_the_models_inputs(tmp_path):
    assert imitate(Rule(lambda matrix: matrix[:, 0] > 40, ("x2",)), tmp_path).tree.question.feature == "x2"


def test_a_threshold_at_the_models_highest_probability_is_imitated(tmp_path):
    rule = Rule(lambda matrix: (matrix[:, 0] > 40) & (np.sin(1e5 * matrix[:, 2]) > -0.9))
    surrogate = imitate(rule, tmp_path, threshold=0.9)
    assert np.mean(np.equal(surrogate.model, surrogate.imitation)) > 0.8
