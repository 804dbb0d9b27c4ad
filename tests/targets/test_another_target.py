"""A target that is no class goes through the search, the choice, the export and the scorer unchanged."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.intervals import enclosing, percentiles
from aliquot.export.convert import to_onnx
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.search.study_folds import study_folds
from aliquot.stages.train import tracked_model
from aliquot.targets.base import Target
from aliquot_scorer.batch import predict_to_csv
from aliquot_scorer.bundle import Bundle, Manifest
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.base import AnswerText, DecisionRule, Result
from tests.cohorts import gaussian_cohort, study_at

RIDGE = "sklearn.linear_model.Ridge"


@dataclass(frozen=True)
class Value:
    width = 1

    def scores(self, model, rows):
        return model.predict(rows)[:, None]


class Number(Target, frozen=True):
    baseline = "sklearn.dummy.DummyRegressor", {}
    output = Value()

    def strata(self, labels):
        return 1 * (labels > np.median(labels))

    def portfolio(self, kind, samples, width):
        return {"light": ((RIDGE, {"alpha": 1.0}),), "heavy": ((RIDGE, {"alpha": 1e4}),)}

    def criterion(self, raw, labels, units, weights):
        errors, weights = ((raw[..., 0] - labels) ** 2).mean(axis=0), weights[units].astype(float)
        return 1 - errors @ weights / (labels**2 @ weights - (labels @ weights) ** 2 / weights.sum(axis=0))

    def interval(self, value, draws, patients):
        return enclosing(value, percentiles(draws))


class Uncalibrated:
    def apply(self, raw):
        return raw

    def to_onnx(self, graph, x):
        return x


class NumberResult(Result):
    prediction: float = 0.0
    limits: tuple[float, ...] = ()


class NumberRule(DecisionRule, frozen=True):
    reach: float
    outputs, columns, answers = ("value",), ("low", "high"), (AnswerText("", "ok"),)

    def decide(self, scores):
        return [0] * len(scores)

    def result(self, name, answer, scores, identified):
        limits = scores[0] - self.reach, scores[0] + self.reach
        return NumberResult(name, answer.status, scores[0], {}, answer.reason, identified, limits=limits)

    def cells(self, result):
        return result.limits


def test_a_number_is_searched_chosen_exported_and_answered(tmp_path, capsys):
    cohort, study = gaussian_cohort(width=3), study_at(tmp_path, validation={"repeats": 1, "folds": 4})
    view, rows = cohort.views["table"], np.arange(80)
    truth = view.matrix @ [3, -2, 0] + np.random.default_rng(1).normal(50, 1, 80)
    cohort = replace(cohort, target=Number(), labels=truth)
    engine, folds = Engine(cohort, study), study_folds(cohort, study)

    found = search(engine, plan(cohort, study.settings.candidates), folds)
    choice = ModelChoice.of(found.scores(cohort, allow_training_rows=False), seed=0, draws=200)
    winner = found.candidates[choice.winner]
    held_out = cross_val_predict(Ridge(), view.matrix, truth, cv=PredefinedSplit(folds[0]))
    assert [row.name for row in choice.leaderboard()] == ["light", "average", "heavy", "baseline"]
    assert winner.name == "light"
    assert choice.naive == pytest.approx(r2_score(truth, held_out))
    assert choice.corrected.low < choice.naive < choice.corrected.high

    rule = NumberRule(reach=2.0)
    model = tracked_model(cohort, "table", engine.fit(winner, [rows])[0], Uncalibrated(), rule, 0)
    manifest = Manifest.describe(
        name="dose",
        target=rule,
        preparation=model.preparation,
        matrix=view.matrix,
        groups=cohort.groups,
        scores=held_out[:, None],
        metrics={},
    )
    scorer = Scorer(Bundle(tmp_path, manifest, to_onnx(model).SerializeToString(), "", "0"))
    (expected,) = Ridge().fit(view.matrix, truth).predict([[1, 0, 1]])
    assert model.predict([{"x0": 1, "x1": 0, "x2": 1}])[0, 0] == pytest.approx(expected)

    (file := tmp_path / "new.csv").write_text("id,x0,x1,x2\nusual,1,0,1\nfar,900,0,1\nbad,high,0,1\n")
    predict_to_csv(scorer, [file], keep_going=True)
    header, usual, far, bad = (line.split(",") for line in capsys.readouterr().out.splitlines())
    assert header == ["id", "prediction", "low", "high", "status", "reason"]
    assert list(map(float, usual[1:4])) == pytest.approx([expected, expected - 2, expected + 2])
    assert (usual[4], far[4], bad[1:5]) == ("ok", "unfamiliar", ["", "", "", "refused"])
