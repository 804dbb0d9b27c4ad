import numpy as np
import pytest

from aliquot.selection.named import NamedColumns
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns

COLUMNS = Columns.numeric(["8b_mean", "8bw_mean", "8b_sd", "RED_sd"])
X = np.array([[0.0, 1, 2, 3]])


@pytest.mark.parametrize(("like", "kept"), [("8b_*", [0, 2]), (["RED_*", "*_mean"], [0, 1, 3])])
def test_columns_are_kept_in_their_order(like, kept):
    assert NamedColumns(like).fit_transform(X, columns=COLUMNS).tolist() == [kept]


def test_a_pattern_that_matches_nothing_is_named():
    with pytest.raises(InputError, match=r"'red_\*'"):
        NamedColumns(["8b_*", "red_*"]).fit(X, columns=COLUMNS)
