"""Keep the features that differ between the classes, and those that the user already knows of."""

import re
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control
from sklearn.utils import check_scalar

from aliquot.estimators.notes import FitNote
from aliquot.selection.base import MaskSelector
from aliquot.selection.differences import differences
from aliquot_scorer.arrays import BoolArray
from aliquot_scorer.kinds.base import Columns

_ISOFORM = re.compile(r"([A-Z]\d[A-Z\d]{3}\d(?:[A-Z][A-Z\d]{2}\d)?)-\d+")  # of a UniProt accession


class DifferentialScreen(MaskSelector):
    """Columns whose adjusted p-value is under `alpha`, joined by the `known` ones.

    The best `at_least` are kept even if they fail the test, and never more than the best `at_most`;
    known features come on top. Of more than two classes, each is tested against the rest and the
    smallest p-value is multiplied by their number. `p_adjusted_` has one entry for each column.

    Args:
        alpha: The false discovery rate (Benjamini and Hochberg).
        known: Names, accessions or genes that skip the test.
        at_least, at_most: Bounds on how many tested columns are kept.
    """

    allows_gaps = True

    def __init__(
        self, alpha: float = 0.05, known: Sequence[str] = (), at_least: int = 40, at_most: int | None = None
    ) -> None:
        self.alpha = alpha
        self.known = known
        self.at_least = at_least
        self.at_most = at_most

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, columns: Columns | None = None
    ) -> Self:
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="right")
        check_scalar(self.at_least, "at_least", Integral, min_val=1)
        if self.at_most is not None:
            check_scalar(self.at_most, "at_most", Integral, min_val=1)
        matrix, labels = self._training_data(X, y)
        patients = np.arange(len(labels)) if groups is None else np.asarray(groups)
        real = patients != -1  # a sampler's synthetic rows are no evidence
        tested = [1] if labels.max() == 1 else range(labels.max() + 1)
        tests = [differences(matrix, real & (labels != k), real & (labels == k), patients) for k in tested]
        p_values = np.minimum(np.min([test.p_value for test in tests], axis=0) * len(tests), 1)
        self.p_adjusted_ = false_discovery_control(p_values)

        passed = np.count_nonzero(self.p_adjusted_ < self.alpha)
        if not passed:
            note = "No feature differed significantly between the classes; the screen kept the best anyway."
            warnings.warn(note, FitNote, stacklevel=2)
        best = np.argsort(p_values, kind="stable")[: max(passed, self.at_least)][: self.at_most]
        self.support_, unmatched = match_known(self.known, columns or self._own_columns())
        self.support_[best] = True
        if unmatched:
            note = "Some known features did not reach the screen: they are absent, or too often missing."
            warnings.warn(note, FitNote, stacklevel=2)
        return self

    def _own_columns(self) -> Columns:
        return Columns.numeric(list(getattr(self, "feature_names_in_", [""] * self.n_features_in_)))


def match_known(known: Sequence[str] | str | None, columns: Columns) -> tuple[BoolArray, list[str]]:
    """The columns that the accessions or gene names stand for, and the names that match none.

    Case is ignored, any member of a protein group counts, and an accession matches its isoforms.
    """
    written = re.split(r"[\s,]+", known) if isinstance(known, str) else known or ()
    wanted = {str(name).strip().upper(): str(name) for name in written if str(name).strip()}
    matched = np.zeros(len(columns.names), dtype=bool)
    found: set[str] = set()
    for position, name in enumerate(columns.names if wanted else ()):
        hits = (_aliases(name) | _aliases(columns.title(name))) & wanted.keys()
        matched[position] = bool(hits)
        found |= hits
    return matched, [name for key, name in wanted.items() if key not in found]


def _aliases(name: str) -> set[str]:
    members = {member.strip() for member in re.split(r"[;|()]", name.upper())}
    accessions = {match[1] for member in members if (match := _ISOFORM.fullmatch(member))}
    return {name.upper(), *members, *accessions}
