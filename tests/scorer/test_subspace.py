import msgspec
import numpy as np
import pytest
from sklearn.decomposition import PCA

from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.novelty import Novelty
from aliquot_scorer.subspace import Subspace, pooled_means


def test_the_residual_is_that_of_principal_components_of_the_means():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 30)) + rng.normal(0, 0.1, (200, 30))
    pca = PCA(3).fit(rows.reshape(40, 5, 30).mean(axis=1))
    expected = np.square(rows - pca.inverse_transform(pca.transform(rows))).sum(axis=1)
    np.testing.assert_allclose(Subspace.fit(rows, np.arange(200), 3).residuals(rows), expected, rtol=1e-3)


@pytest.mark.parametrize("most_replicates", [1, 7, 60])
def test_no_mix_of_the_means_isolates_fewer_than_five_patients(most_replicates):
    rng = np.random.default_rng(0)
    patients = rng.permutation(
        np.arange(23).repeat(rng.integers(1 + most_replicates // 3, most_replicates + 1, 23))
    )
    means = pooled_means(np.eye(23)[patients], patients)  # each patient's weight in each mean
    pools = np.unique(means.round(9), axis=0)
    assert ((pools > 0).sum(axis=0) == 1).all() and pools.max() <= 0.2


def test_a_bundles_axes_do_not_hold_an_odd_patient():
    rows = np.random.default_rng(0).normal(size=(15, 200))
    rows[3] *= 1.5
    subspace = Subspace.fit(rows, np.arange(15))
    assert (subspace.residuals(rows) > 0.5 * np.square(rows).sum(axis=1)).all()


def test_values_that_are_each_in_range_but_do_not_go_together():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(500, 1)) + rng.normal(0, 0.15, (500, 12))
    columns = Columns.numeric(list("abcdefghijkl"))
    novelty = msgspec.json.decode(msgspec.json.encode(Novelty.fit(matrix[:200], columns)), type=Novelty)
    odd = np.array([[1.5] * 5 + [-1.5] + [1.5] * 6])
    assert not msgspec.structs.replace(novelty, pattern=None).reasons(odd, columns)
    assert "least of all 'f': check the units" in novelty.reasons(odd, columns)[0]
    assert len(novelty.pattern.reasons(matrix[200:], columns, "")) <= 6


def test_a_row_alone_is_judged_as_in_a_batch():
    rng, columns = np.random.default_rng(0), Columns.numeric(list("abcdefghi"))
    pattern = Novelty.fit(rng.normal(50, 3, (200, 9)), columns).pattern
    rows = np.where(rng.random((300, 9)) < 0.02, np.nan, rng.normal(50, 6, (300, 9)))
    together = list(pattern.reasons(rows, columns, ""))
    assert 50 < len(together) < 250
    assert [at for at, row in enumerate(rows) if pattern.reasons(row[None], columns, "")] == together
