import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from scipy.special import rel_entr, softmax
from scipy.stats import t
from sklearn.metrics import log_loss

from aliquot.models.network.adam import Adam
from aliquot.models.network.loss import cross_entropy, manifold_divergence
from aliquot.models.network.perceptron import Perceptron, parameter_count


@given(
    seed=st.integers(0, 1000),
    hidden=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    classes=st.integers(2, 3),
    manifold=st.sampled_from([0, 0.5]),
    dropout=st.booleans(),
)
def test_the_gradient_matches_central_differences(seed, hidden, classes, manifold, dropout):
    rng = np.random.default_rng(seed)
    widths = [3, *hidden, classes]
    network = Perceptron(widths, rng.normal(0.2, 0.7, parameter_count(widths)))
    masks = [(rng.random((6, width)) > 0.3) / 0.7 if dropout else None for width in hidden]
    batch = rng.normal(size=(6, 3)), rng.integers(classes, size=6), rng.uniform(0.4, 1.6, classes)
    gradient, scratch = network.copy(np.float64), network.copy(np.float64)
    network.backward(*batch, manifold, masks, gradient)

    def loss(shift):
        return sum(Perceptron(widths, network.parameters + shift).backward(*batch, manifold, masks, scratch))

    numeric = [(loss(step) - loss(-step)) / 2e-6 for step in 1e-6 * np.eye(len(network.parameters))]
    np.testing.assert_allclose(gradient.parameters, numeric, rtol=1e-4, atol=1e-6)


def test_cross_entropy_is_the_weighted_log_loss():
    rng = np.random.default_rng(0)
    logits, labels, weights = rng.normal(size=(30, 3)), np.arange(30) % 3, np.array([1.6, 0.4, 3.0])
    expected = log_loss(labels, softmax(logits, axis=1), sample_weight=weights[labels], normalize=False)
    assert cross_entropy(logits, labels, weights)[0] == pytest.approx(expected / 30)


def test_the_manifold_loss_is_the_papers_formula():
    rng = np.random.default_rng(0)
    inputs, latent = rng.normal(size=(12, 4)), rng.normal(size=(12, 2))

    def similarities(rows, degrees):
        a = 2 * np.pi * t.pdf(squareform(pdist(rows)), degrees) ** 2
        return (a + a.T - a * a.T)[~np.eye(12, dtype=bool)]

    p, q = similarities(inputs, 100), similarities(latent, 1)
    expected = (rel_entr(p, q) + rel_entr(1 - p, 1 - q)).sum() / 12
    assert manifold_divergence(inputs, latent)[0] == pytest.approx(expected)


@pytest.mark.parametrize("spread", [0, 1, 1e3])
def test_the_manifold_loss_is_finite_for_identical_and_for_distant_rows(spread):
    rows = spread * np.random.default_rng(0).normal(size=(20, 5)).astype(np.float32)
    value, gradient = manifold_divergence(rows, rows[:, :2])
    assert np.isfinite(value) and np.isfinite(gradient).all()


@pytest.mark.parametrize("decoupled", [False, True])
def test_adam_follows_the_published_update(decoupled):
    rng = np.random.default_rng(0)
    expected, mean, square = rng.normal(size=9), 0, 0
    optimiser = Adam(parameters := expected.astype(np.float32), 0.05, decoupled)
    for step, gradient in enumerate(rng.normal(size=(30, 9)), start=1):
        optimiser.step(gradient.astype(np.float32), 0.01)
        gradient = gradient if decoupled else gradient + 0.05 * expected
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        expected = expected - 0.01 * (move + 0.05 * expected * decoupled)
    np.testing.assert_allclose(parameters, expected, atol=1e-5)
