from unittest.mock import patch

import numpy as np

from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.selection.forest_top import ForestTop


def cohort(seed, telling):
    X, y = np.random.default_rng(seed).normal(size=(120, 20)), np.arange(120) % 3
    X[:, telling] += 2 * y[:, None]
    return X, y


def test_it_keeps_the_telling_columns_of_each_cohort():
    for telling in ([3, 11], [0, 19]):
        assert (
            ForestTop(2, random_state=0).fit(*cohort(0, telling)).get_support(indices=True).tolist()
            == telling
        )


def test_several_sizes_share_one_forest_and_other_labels_do_not():
    X, y = cohort(1, [5])
    with patch.object(
        FastForestClassifier, "fit", autospec=True, side_effect=FastForestClassifier.fit
    ) as fit:
        kept = [ForestTop(k, random_state=0).fit(X, y).get_support().sum() for k in (5, 10, 30)]
        assert (kept, fit.call_count) == ([5, 10, 20], 1)
        ForestTop(5, random_state=0).fit(X, y[::-1])
        ForestTop(5, random_state=1).fit(X, y[::-1])
        assert fit.call_count == 3
