import numpy as np
from sklearn.tree import DecisionTreeClassifier

from aliquot.models.forest.trees import trees_of

X, Y = np.arange(8.0)[:, None], np.arange(8) // 4


class Softened(DecisionTreeClassifier):
    trees_ = ("an attribute of its own",)

    def predict_proba(self, X):
        return 0.25 + super().predict_proba(X) / 2


def test_a_plain_tree_counts_and_a_subclass_does_not():
    plain = DecisionTreeClassifier().fit(X, Y)
    np.testing.assert_array_equal(trees_of(plain).probabilities(X), plain.predict_proba(X))
    assert trees_of(Softened().fit(X, Y)) is None
