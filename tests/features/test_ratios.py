import numpy as np
import onnxruntime
import pytest

from aliquot.estimators.graph import INPUT, Graph
from aliquot.estimators.notes import FitNote
from aliquot.features.ratios import MOST_COLUMNS, Ratios
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns


def test_each_pair_appears_once_in_its_steadier_orientation():
    X = np.random.default_rng(0).lognormal(size=(40, 5))
    ratios = Ratios().fit(X)
    names = ratios.columns_out(Columns.numeric("01234")).names
    assert len({frozenset(name) for name in names}) == len(names) == 10
    for name, values in zip(names, ratios.transform(X).T, strict=True):
        np.testing.assert_array_equal(values, X[:, int(name[0])] / X[:, int(name[2])])
        assert values.mean() / values.std() >= (1 / values).mean() / (1 / values).std()


def test_zero_and_negative_denominators_give_finite_ratios_here_and_in_the_graph():
    X = np.array([[0, 0, 1, -2], [4, 0, 2, 1], [8, 0, 3, 0.5]])
    with pytest.warns(FitNote) as notes:
        ratios = Ratios().fit(X)
    assert len(notes) == 2
    rows = np.vstack([X, np.zeros(4), -X])
    assert abs(ratios.transform(rows)).max() < 100
    graph = Graph()
    model = graph.model(ratios.to_onnx(graph, INPUT), 4, 6).SerializeToString()
    exported = onnxruntime.InferenceSession(model).run(None, {INPUT: rows})[0]
    np.testing.assert_array_equal(exported, ratios.transform(rows))


def test_one_column_is_passed_on():
    with pytest.warns(FitNote, match="single column"):
        assert Ratios().fit_transform([[2.0], [3.0]]).tolist() == [[2], [3]]


def test_a_whole_spectrum_is_refused():
    with pytest.raises(InputError, match="Put `bands`"):
        Ratios().fit(np.ones((3, MOST_COLUMNS + 1)))
