import numpy as np

from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.pattern import Pattern


def test_a_row_alone_is_judged_as_in_a_batch_and_mostly_by_the_short_cut():
    rng = np.random.default_rng(0)
    rows = 50 + rng.normal(size=(1300, 3)) @ rng.normal(size=(3, 12)) + 0.2 * rng.normal(size=(1300, 12))
    columns = TablePreparation(tuple(Input(f"x{at}") for at in range(12))).columns()
    pattern = Pattern.fit(rows[:300], columns, np.arange(300))
    assert np.mean([pattern._is_near(row) for row in rows[300:].tolist()]) > 0.95
    new = rows[300:] + rng.uniform(0, 0.6, (1000, 1)) * rng.normal(size=(1000, 12))
    new[:200] = 50 + 3 * (rows[300:500] - 50)
    new[-4:, 0] = np.nan, np.inf, -1e308, 1e308
    together = pattern.reasons(new, columns, "")
    assert 100 < len(together) < 900
    assert together == {
        at: why for at in range(1000) for why in pattern.reasons(new[[at]], columns, "").values()
    }
