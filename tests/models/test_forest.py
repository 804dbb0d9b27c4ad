import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from aliquot.models.forest import growth
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.models.forest.trees import LEAF

X, Y = make_classification(150, 12, n_informative=4, n_classes=3, random_state=0)


def bootstrap(rows, seed):
    """The first tree's draws, read off the root of a forest in which every row is its own class."""
    ranked = growth.Ranked.of(np.zeros((rows, 1)))
    return growth.grow(ranked, np.arange(rows), trees=1, seed=seed, max_depth=1, max_features=1).counts[0]


def weighted_impurity(labels, weights, criterion):
    counts = np.bincount(labels, weights)
    return counts.sum() * (
        1 - ((counts / counts.sum()) ** 2).sum() if criterion == "gini" else entropy(counts)
    )


@given(
    rows=st.sampled_from([5, 30, 64, 65, 140]),
    classes=st.integers(2, 4),
    criterion=st.sampled_from(["gini", "entropy"]),
    min_leaf=st.integers(1, 3),
    seed=st.integers(0, 1000),
)
def test_every_split_is_the_best_that_exhaustive_search_finds(rows, classes, criterion, min_leaf, seed):
    random = np.random.default_rng(seed)
    matrix = random.integers(0, 6, (rows, 3)).astype(float)
    labels = random.permutation(rows) % classes
    forest = FastForestClassifier(
        1, criterion=criterion, max_features=None, min_samples_leaf=min_leaf, random_state=seed
    ).fit(matrix, labels)
    trees, weights, gains = forest.trees_, bootstrap(rows, seed), np.zeros(3)

    def cost(*sides):
        return sum(weighted_impurity(labels[side], weights[side], criterion) for side in sides)

    waiting = [(0, weights > 0)]
    for node, inside in waiting:
        counts = np.bincount(labels[inside], weights[inside], classes)
        np.testing.assert_allclose(trees.value[node] * trees.cover[node], counts)
        cuts = [(inside & (column <= at), inside & (column > at)) for column in matrix.T for at in range(5)]
        costs = [cost(*sides) for sides in cuts if min(map(np.sum, sides)) >= min_leaf]
        if trees.feature[node] == LEAF:
            assert not costs or np.count_nonzero(counts) == 1
            continue
        goes_left = matrix[:, trees.feature[node]] <= trees.threshold[node]
        sides = inside & goes_left, inside & ~goes_left
        assert cost(*sides) == pytest.approx(min(costs), abs=1e-9)
        gains[trees.feature[node]] += cost(inside) - cost(*sides)
        waiting += zip((trees.left[node], trees.right[node]), sides, strict=True)
    np.testing.assert_allclose(forest.feature_importances_ * gains.sum(), gains, atol=1e-9)


@pytest.mark.parametrize("rows", [6, 30, 64])
def test_the_shortcut_for_few_rows_of_two_classes_finds_the_best_split_too(rows):
    for seed in range(15):
        test_every_split_is_the_best_that_exhaustive_search_finds.hypothesis.inner_test(
            rows, 2, "gini", 1, seed
        )


def test_many_rows_are_put_in_order_in_large_and_small_nodes():
    column = np.random.default_rng(0).permutation(9000).astype(float)[:, None]
    labels = (column[:, 0] // 15 % 2).astype(int)
    forest = FastForestClassifier(1, random_state=0).fit(column, labels)
    assert np.count_nonzero(forest.trees_.feature == LEAF) == 600
    assert forest.score(column, labels) > 0.95


def test_it_ranks_and_weighs_features_as_scikit_learns_forest_does():
    matrix, labels = load_breast_cancer(return_X_y=True)
    ours, theirs = (
        kind(200, random_state=0).fit(matrix[::3], labels[::3])
        for kind in (FastForestClassifier, RandomForestClassifier)
    )
    scores = [forest.predict_proba(matrix[1::3])[:, 1] for forest in (ours, theirs)]
    assert abs(scores[0] - scores[1]).mean() < 0.02
    assert roc_auc_score(labels[1::3], scores[0]) > roc_auc_score(labels[1::3], scores[1]) - 0.005
    assert np.corrcoef(ours.feature_importances_, theirs.feature_importances_)[0, 1] > 0.9


def test_a_seed_gives_one_forest_on_any_number_of_threads_and_batches(monkeypatch):
    plain = FastForestClassifier(21, random_state=3).fit(X, Y)
    monkeypatch.setattr(growth, "BATCH_NODES", 1000)
    threaded = FastForestClassifier(21, random_state=3, n_jobs=3).fit(X, Y)
    np.testing.assert_array_equal(threaded.predict_proba(X), plain.predict_proba(X))
    np.testing.assert_array_equal(threaded.feature_importances_, plain.feature_importances_)
    other = FastForestClassifier(21, random_state=4).fit(X, Y)
    assert (other.predict_proba(X) != plain.predict_proba(X)).any()


def test_weights_set_the_chance_of_being_drawn():
    def root_shares(labels, sample_weight=None, **params):
        forest = FastForestClassifier(300, max_depth=1, random_state=0, **params)
        trees = forest.fit(X[:100], labels, sample_weight).trees_
        return trees.value[trees.starts[:-1]].sum(axis=0)

    labels = np.repeat(["a", "b"], [90, 10])
    assert root_shares(labels)[1] == pytest.approx(0.1, abs=0.01)
    assert root_shares(labels, class_weight="balanced")[1] == pytest.approx(0.5, abs=0.01)
    assert root_shares(labels, class_weight={"a": 1, "b": 3})[1] == pytest.approx(0.25, abs=0.01)
    assert root_shares(labels, sample_weight=labels == "a")[1] == 0


def test_a_node_looks_past_constant_columns():
    matrix = np.zeros((40, 50))
    matrix[:, 17] = np.arange(40) >= 20
    forest = FastForestClassifier(10, max_features=1, random_state=0).fit(matrix, matrix[:, 17])
    assert forest.feature_importances_[17] == 1
    assert (forest.predict_proba(matrix)[:, 1] == matrix[:, 17]).all()


def test_neighbouring_and_huge_values_are_told_apart():
    values = [-1e300, 1, float(np.nextafter(np.float32(1), np.float32(2))), 1e300]
    matrix, labels = np.repeat(values, 20)[:, None], np.repeat([0, 1, 0, 1], 20)
    assert FastForestClassifier(5, random_state=0).fit(matrix, labels).score(matrix, labels) == 1


@pytest.mark.parametrize("setting", [{"criterion": "twoing"}, {"max_depth": 0}, {"max_features": 1.5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        FastForestClassifier(**setting).fit(X, Y)


def test_a_grid_read_off_one_forest_equals_separate_fits():
    grid = [
        FastForestClassifier(size, criterion=criterion, max_depth=depth, random_state=1)
        for size in (3, 20)
        for criterion in ("gini", "entropy", "log_loss")
        for depth in (1, 4, None)
    ]
    for model, scores in zip(grid, FastForestClassifier.score_grid(grid, X[:90], Y[:90], X), strict=True):
        np.testing.assert_allclose(scores, model.fit(X[:90], Y[:90]).predict_proba(X), atol=1e-14)
