import pickle

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import log_loss

from aliquot.estimators.notes import FitNote
from aliquot.models.network import NetworkClassifier
from aliquot.models.network.loss import manifold_divergence
from aliquot.models.network.perceptron import Perceptron


def noise(rows=140, width=10):
    return np.random.default_rng(0).normal(size=(rows, width)), np.arange(rows) % 2


@pytest.fixture
def trained_rows(monkeypatch):
    """The first column of every row that a gradient was taken on."""
    seen, backward = set(), Perceptron.backward

    def recording(self, rows, *rest):
        seen.update(rows[:, 0].tolist())
        return backward(self, rows, *rest)

    monkeypatch.setattr(Perceptron, "backward", recording)
    return seen


@pytest.mark.parametrize("settings", [{}, {"optimiser": "adam", "weight_decay": 0, "dropout": [0.2, 0]}])
def test_it_learns_what_no_line_separates(settings):
    X, y = make_circles(400, noise=0.08, factor=0.4, random_state=0)
    assert NetworkClassifier(**settings).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95


def test_class_weights_set_the_odds_of_an_uninformed_network():
    X, y = np.zeros((100, 2)), np.arange(100) % 2
    network = NetworkClassifier(class_weights=[1.6, 0.4], learning_rate=0.03, weight_decay=0, epochs=200)
    assert network.fit(X, y).predict_proba(X)[0, 1] == pytest.approx(0.2, abs=0.01)
    rare = np.arange(100) < 10
    network.set_params(class_weights="balanced")
    assert network.fit(X, rare).predict_proba(X)[0, 1] == pytest.approx(0.5, abs=0.01)


def test_two_class_weights_for_three_classes_are_set_aside_with_a_note():
    X, y = noise()[0], np.arange(140) % 3
    with pytest.warns(FitNote, match="equally"):
        network = NetworkClassifier(class_weights=[1.6, 0.4], epochs=2).fit(X, y)
    assert np.array_equal(network.predict_proba(X), NetworkClassifier(epochs=2).fit(X, y).predict_proba(X))


def test_the_manifold_loss_keeps_the_inputs_neighbourhoods():
    X, y = noise(width=3)
    free, bound = (NetworkClassifier(manifold=weight).fit(X, y).latent(X) for weight in (0, 0.1))
    assert manifold_divergence(X, bound)[0] < 0.5 * manifold_divergence(X, free)[0]


def test_the_cosine_schedule_ends_in_small_steps():
    X, y = noise()
    constant, cosine = (
        np.diff(
            NetworkClassifier(schedule=name, epochs=30).fit(X, y, watch=[(X, y)]).history_.watched_loss[0]
        )
        for name in ("constant", "cosine")
    )
    assert abs(cosine[-1]) < 0.05 * abs(constant[-1])


def test_early_stopping_holds_out_whole_patients_and_keeps_the_best_epoch(trained_rows):
    X, y = noise()
    patients = np.arange(140) // 4
    network = NetworkClassifier(patience=4, learning_rate=0.01).fit(X, y, patients)
    trained = np.isin(X[:, 0].astype(np.float32), list(trained_rows))
    assert len(set(patients[~trained])) == 5
    assert not set(patients[trained]) & set(patients[~trained])
    history = network.history_
    assert len(history.loss) == history.kept_epoch + 4 < 100
    kept_loss = log_loss(y[~trained], network.predict_proba(X[~trained]))
    assert kept_loss == pytest.approx(min(history.stopping_loss), rel=1e-5)


def test_nothing_is_held_out_after_a_sampler(trained_rows):
    X, y = noise()
    with pytest.warns(FitNote, match="after a sampler"):
        network = NetworkClassifier(patience=1, epochs=20).fit(X, y, np.r_[np.arange(120), [-1] * 20])
    assert len(trained_rows) == 140
    assert len(network.history_.loss) == 20


def test_watched_rows_are_measured_and_change_nothing():
    X, codes = noise()
    y = np.array(["ill", "well"])[codes]
    network = NetworkClassifier(dropout=0.3, epochs=5)
    alone = network.fit(X[:100], y[:100]).predict_proba(X[100:])
    network.fit(X[:100], y[:100], watch=[(X[100:], y[100:])])
    assert np.array_equal(network.predict_proba(X[100:]), alone)
    assert network.history_.watched_loss[0][-1] == pytest.approx(log_loss(y[100:], alone), rel=1e-5)
    assert network.history_.watched_accuracy[0][-1] == network.score(X[100:], y[100:])


def test_a_fitted_network_holds_its_weights_once_and_no_rows():
    network = NetworkClassifier(epochs=1).fit(*noise(5000))
    assert len(pickle.dumps(network)) < network.network_.parameters.nbytes + 1500


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error_with_a_remedy():
    X, y = noise()
    with pytest.raises(ValueError, match="Put `scale` before it"):
        NetworkClassifier().fit(X * 1e30, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimiser": "adamW"}, "Did you mean 'adam"),
        ({"hidden": []}, "hidden"),
        ({"hidden": [10**4, 10**4]}, "50,000,000 weights"),
        ({"dropout": [0.1, 0.1, 0.1]}, "each of the 2 hidden layers"),
        ({"dropout": 1}, "dropout"),
        ({"class_weights": "auto"}, "class_weights"),
        ({"batch_size": 10**5}, "batch_size"),
        ({"epochs": 0}, "epochs"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        NetworkClassifier(**settings).fit(*noise())
