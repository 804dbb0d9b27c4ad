"""The settings that every forest has."""

from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar


class ForestSettings:
    n_estimators: int
    max_depth: int | None
    max_features: str | float | None
    min_samples_leaf: int

    def _check_settings(self) -> None:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        check_scalar(self.min_samples_leaf, "min_samples_leaf", Integral, min_val=1)
        if self.max_depth is not None:
            check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        if (wanted := self.max_features) not in ("sqrt", "log2", None) and not (
            isinstance(wanted, Real) and float(wanted) > 0 and (isinstance(wanted, Integral) or wanted <= 1)
        ):
            raise ValueError(f"max_features is 'sqrt', 'log2', a count, a share or null, not {wanted!r}.")

    def _columns_per_split(self, width: int) -> int:
        wanted = self.max_features
        if isinstance(wanted, str):
            return max(1, int(np.sqrt(width) if wanted == "sqrt" else np.log2(width)))
        if wanted is None:
            return width
        return int(wanted) if isinstance(wanted, Integral) else max(1, int(wanted * width))
