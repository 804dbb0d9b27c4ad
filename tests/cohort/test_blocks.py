from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.blocks import block_cohort, blocks_of, composed
from aliquot.cohort.familiarity import with_usual
from aliquot.cohort.storage import load_cohort, save_cohort
from aliquot_scorer.kinds.base import COVARIATES
from tests import spectra_files
from tests.cohorts import cohort_of
from tests.sheets import view_of


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Covariates of 30 samples, spectra of the first 24, and a table with a covariate's name."""
    folder, labels = tmp_path_factory.mktemp("blocks"), np.arange(30) % 2
    frame = pd.DataFrame(spectra_files.simulated(24), columns=spectra_files.AXIS)
    frame.assign(id=range(24), **{"class": np.resize(["a", "b"], 24)}).to_csv(
        folder / "spectra.csv", index=False
    )
    values = np.random.default_rng(0).normal(size=(30, 3))
    return {
        COVARIATES: cohort_of(values[:, :2], labels),
        "raman": spectra_files.cohort_of(folder, {"id": "id", "independent_rows": True}),
        "lab": cohort_of(values[:, 2:], labels),
    }


def test_each_block_comes_back_from_storage_as_it_went_in(parts, tmp_path):
    save_cohort(composed(parts), tmp_path)
    cohort = load_cohort(tmp_path)
    found = [(block.name, block.kind, block.present.sum()) for block in blocks_of(cohort)]
    assert found == [(COVARIATES, "table", 30), ("raman", "spectra", 24), ("lab", "table", 30)]
    for name, part in parts.items():
        own = block_cohort(cohort, name)
        assert (own.kind, view_of(own).preparation) == (part.kind, view_of(part).preparation)
        np.testing.assert_equal(vars(view_of(own)), vars(view_of(part)))
        np.testing.assert_equal(own.details and vars(own.details), part.details and vars(part.details))
        assert own.ids.tolist() == part.ids.tolist()


def test_columns_know_their_block_and_a_spectrum_regains_its_axis(parts):
    columns = view_of(composed(parts)).preparation.columns()
    assert (columns.names[0], columns.names[-1], columns.axis) == ("x0", "lab: x0", None)
    spectrum = columns.take(columns.by_block()["raman"])
    np.testing.assert_equal(spectrum.axis, view_of(parts["raman"]).preparation.columns().axis)
    assert (spectrum.derived(["band"]).blocks, columns.derived(["mix"]).blocks) == (("raman",), ("",))


def test_narrowing_drops_unused_blocks_and_keeps_a_spectrum_whole(parts):
    cohort = composed(parts)
    narrowed = with_usual(view_of(cohort), cohort.groups).narrowed(np.array([1, 5]))
    found = [(block.name, len(block.columns.names), block.may_lack) for block in narrowed.blocks]
    assert found == [(COVARIATES, 1, False), ("raman", view_of(parts["raman"]).matrix.shape[1], True)]


def test_further_views_add_up_and_do_not_multiply(parts):
    view = view_of(parts["lab"])
    twice = replace(parts["lab"], views={"a": view, "b": view})
    assert list(composed({"one": twice, "two": twice}).views) == ["a", "b", "two: b"]
