import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.ensemble import RandomForestClassifier

from aliquot.estimators import graph as graphs
from aliquot.models.forest.trees import Trees
from aliquot_scorer import InputError, tree_roots
from aliquot_scorer.arrays import INPUT


def roots_taken_for_leaves(graph):
    (node,) = (node for node in onnx.load_from_string(graph).graph.node if node.op_type == "TreeEnsemble")
    ints = {attribute.name: np.array(attribute.ints) for attribute in node.attribute}
    return (ints["nodes_truenodeids"] == ints["nodes_falsenodeids"])[ints["tree_roots"]].sum()


def exported(seed):
    """Small trees, some of one leaf."""
    X = np.random.default_rng(seed).normal(size=(6, 2)).round(1)
    forest = RandomForestClassifier(20, random_state=seed).fit(X, [1, 0, 1, 1, 0, 1])
    graph = graphs.Graph()
    model = graph.model(Trees.from_sklearn(forest).to_onnx(graph, INPUT), 2, 2)
    return model.SerializeToString(), X, forest.predict_proba(X)


def as_in_format_1(seed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(graphs, "renumber", lambda model: None)
        patch.setattr(graphs, "renumber_roots", lambda node: None)
        return exported(seed)[0]


def test_no_root_has_children_of_one_number_and_the_answers_stay(monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.23.2")
    mended = 0
    for seed in range(12):
        (new, X, expected), old = exported(seed), as_in_format_1(seed, monkeypatch)
        mended += roots_taken_for_leaves(old)
        assert roots_taken_for_leaves(new) == 0
        assert tree_roots.for_this_runtime(old) == new
        (found,) = onnxruntime.InferenceSession(new).run(None, {INPUT: X})
        np.testing.assert_allclose(found, expected, atol=1e-14)
    assert mended > 12


def test_the_light_scorer_refuses_only_what_its_runtime_would_get_wrong(monkeypatch):
    old, new = as_in_format_1(0, monkeypatch), exported(0)[0]
    treeless = graphs.Graph().model(INPUT, 2, 2).SerializeToString()
    monkeypatch.setattr(tree_roots, "find_spec", lambda name: None)
    monkeypatch.setattr(onnxruntime, "__version__", "1.30.0")
    assert tree_roots.for_this_runtime(old) is old
    monkeypatch.setattr(onnxruntime, "__version__", "1.29.1")
    assert tree_roots.for_this_runtime(new) is new
    assert tree_roots.for_this_runtime(treeless) is treeless
    with pytest.raises(InputError, match="pip install onnx"):
        tree_roots.for_this_runtime(old)
