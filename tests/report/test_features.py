from dataclasses import replace

import numpy as np

from aliquot.cohort.cohort import View
from aliquot.explain.explanation import Explanation
from aliquot.report.features import FeatureNames, in_windows
from aliquot_scorer.kinds.base import Columns, Preparation
from tests.report.made_up import made_up


def test_windows_keep_each_samples_output():
    axis = np.r_[600:700, 1000:1010].astype(float)
    columns = replace(Columns.numeric([f"{each:g}" for each in axis]), axis=axis)
    values, nothing = np.random.default_rng(0).normal(size=(3, len(axis), 2)), np.zeros((3, 2))
    points = Explanation(columns, values, np.tile(axis, (3, 1)), nothing, nothing, np.arange(3), "", ())
    windows = in_windows(points)
    assert windows.columns.names[-2:] == ("680–699", "1000–1009")
    np.testing.assert_allclose(windows.output, points.output)
    np.testing.assert_allclose(windows.values[:, 0], values[:, :20].sum(axis=1))
    np.testing.assert_allclose(windows.data[:, -1], 1004.5)


def test_wavenumbers_and_windows_are_named_by_their_lines():
    class Spectrum(Preparation, frozen=True):
        def columns(self):
            return replace(Columns.numeric(["1002", "1100"]), axis=np.array([1002.0, 1100.0]))

    facts = made_up(report={"lines": {1003: "phenylalanine"}})
    vars(facts)["cohort"] = replace(facts.cohort, views={"table": View(Spectrum(), np.zeros((120, 2)))})
    titles = list(map(FeatureNames(facts).title, ["1002", "1100", "1000–1019"]))
    assert titles == ["1002 (phenylalanine)", "1100", "1000–1019 (phenylalanine)"]
