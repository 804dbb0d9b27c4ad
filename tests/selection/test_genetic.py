import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from aliquot.cohort.folds import inner_splits
from aliquot.estimators.notes import FitNote
from aliquot.features.impute import Imputer
from aliquot.scaffold.demos.protein_panel import measured, simulate
from aliquot.selection import evolution, panel_fitness
from aliquot.selection.differential import DifferentialScreen
from aliquot.selection.evolution import evolve
from aliquot.selection.genetic import GeneticPanel
from aliquot.selection.missing import MissingFilter
from aliquot.selection.panel_fitness import PanelFitness
from aliquot.selection.screen import UnivariateScreen


@given(
    seed=st.integers(0, 1000), classes=st.integers(2, 4), size=st.integers(1, 12), by_accuracy=st.booleans()
)
def test_the_fitness_is_scikit_learns_cross_validated_ridge(seed, classes, size, by_accuracy):
    rng = np.random.default_rng(seed)
    labels = np.arange(41) % classes
    matrix = rng.normal(size=(41, 12)) + labels[:, None] * rng.normal(size=12)
    panel, folds = rng.choice(12, size, replace=False).tolist(), inner_splits(labels, None, 3, seed)
    if by_accuracy:
        expected = cross_val_score(RidgeClassifier(3.0), matrix[:, panel], labels, cv=folds)
    else:
        targets = np.where(labels[:, None] == np.arange(classes), 1, -1)
        expected = cross_val_score(
            Ridge(3.0), matrix[:, panel], targets, cv=folds, scoring="neg_mean_squared_error"
        )
    blocks = [fold.test for fold in folds]
    assert PanelFitness(matrix, labels, blocks, 3, 3.0, by_accuracy)(panel) == pytest.approx(expected.mean())
    assert PanelFitness(matrix, labels, blocks, 1, 3.0, by_accuracy)(panel) == pytest.approx(expected[0])


def test_evolution_finds_the_optimum_and_scores_each_panel_once():
    wanted, scored = {3, 14, 15, 92}, []

    def fitness(panel):
        scored.append(panel)
        return len(panel & wanted) - 0.1 * len(panel)

    assert evolve(fitness, 100, 8, 60, 40, 0)[-1] == wanted
    assert len(scored) == len(set(scored))
    assert {len(panel) for panel in scored} <= set(range(1, 9))


def test_evolution_ignores_the_shared_generator():
    def disturbing(panel):
        random.seed()
        return sum(panel)

    assert (
        evolve(disturbing, 50, 5, 10, 10, 1) == evolve(sum, 50, 5, 10, 10, 1) != evolve(sum, 50, 5, 10, 10, 2)
    )


def screened(matrix, labels, train):
    proteins = np.arange(matrix.shape[1])
    for step in (MissingFilter(), Imputer("minimum"), DifferentialScreen()):
        matrix = step.fit(matrix[train], labels[train]).transform(matrix)
        proteins = proteins[step.get_support()] if hasattr(step, "get_support") else proteins
    return matrix, proteins


def test_it_recovers_planted_proteins_that_a_screen_loses_among_bystanders():
    rng = np.random.default_rng(0)
    proteomes = simulate(580, 6700, rng)
    matrix, proteins = screened(measured(proteomes.abundances, rng), proteomes.malignant, np.arange(580))
    panel, top = (
        proteins[each.fit(matrix, proteomes.malignant).get_support()]
        for each in (GeneticPanel(), UnivariateScreen(20))
    )
    assert len(panel) <= 20
    assert np.isin(proteomes.planted, panel).sum() >= 7 > np.isin(proteomes.planted, top).sum()


def test_shuffled_labels_give_chance_on_held_out_rows():
    rng = np.random.default_rng(0)
    proteomes = simulate(1200, 1000, rng)
    labels, train = rng.permutation(proteomes.malignant), np.arange(1200) < 200
    with pytest.warns(FitNote, match="No feature differed"):
        matrix, _ = screened(measured(proteomes.abundances, rng), labels, train)
    panel = GeneticPanel(searches=3).fit(matrix[train], labels[train]).transform(matrix)
    scores = RidgeClassifier().fit(panel[train], labels[train]).decision_function(panel)
    assert roc_auc_score(labels[train], scores[train]) > 0.7
    assert roc_auc_score(labels[~train], scores[~train]) == pytest.approx(0.5, abs=0.06)


def marked(rows=90):
    """Column 0 tells the classes apart."""
    labels = np.arange(rows) // 3 % 2
    matrix = np.random.default_rng(0).normal(size=(rows, 10))
    matrix[:, 0] += 3 * labels
    return matrix, labels


def test_no_patient_is_on_both_sides_of_an_inner_split(monkeypatch):
    partitions, patients = [], np.arange(90) // 3

    def recording(matrix, labels, blocks, *rest):
        partitions.append([set(patients[block]) for block in blocks])
        return PanelFitness(matrix, labels, blocks, *rest)

    monkeypatch.setattr(panel_fitness, "PanelFitness", recording)
    GeneticPanel(3, searches=4, generations=1).fit(*marked(), patients)
    assert len(partitions) == 8
    for folds, (held_out, rest) in zip(partitions[::2], partitions[1::2], strict=True):
        assert set.union(*folds) == rest
        assert sum(map(len, folds)) + len(held_out) == len(rest | held_out) == 30


def test_the_hold_out_picks_among_the_generations(monkeypatch):
    monkeypatch.setattr(evolution, "evolve", lambda *_: [frozenset(each) for each in ({1, 2}, {0}, {3, 4})])
    assert GeneticPanel(3, searches=1).fit(*marked()).get_support(True).tolist() == [0]


@pytest.mark.parametrize("groups", [np.r_[np.arange(80), [-1] * 10], np.arange(90) // 3 % 2])
def test_where_no_patient_can_be_held_out_a_screen_chooses(groups):
    with pytest.warns(FitNote, match="A screen chose"):
        panel = GeneticPanel(1).fit(*marked(), groups)
    assert panel.get_support(True).tolist() == [0]


@pytest.mark.parametrize(
    "settings", [{"fitness": "auc"}, {"max_features": 0}, {"shrinkage": 0}, {"searches": 0}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        GeneticPanel(**settings).fit(*marked())
