from types import SimpleNamespace

import pytest

from aliquot.tracking.run_table import relabelled, run_name

PARAMS = {"winner": "forest", "seed": "0", "folds": "5", "repeats": "1", "families": "[]"}
TAGS = {"aliquot.data": "a", "aliquot.code": "b"}
LAST = SimpleNamespace(data=SimpleNamespace(params=PARAMS, tags=TAGS))


@pytest.mark.parametrize(
    ("params", "tags", "name"),
    [
        ({"seed": "1", "winner": "linear svm"}, {}, "v2 linear svm: seed=1"),
        ({"families": "x" * 99}, {"aliquot.data": "c"}, "v2 forest: other families, other data"),
        ({"seed": "1", "folds": "3", "repeats": "2"}, {}, "v2 forest: seed=1, folds=3, 1 more"),
        ({"new setting": "1"}, {"aliquot.code": "c"}, "v2 forest: other code"),
    ],
)
def test_a_name_says_what_changed_since_the_last_run(params, tags, name):
    assert relabelled(run_name("1a2b3c4d", PARAMS | params, TAGS | tags, LAST), "v2") == name
