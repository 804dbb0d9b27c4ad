"""The classifiers that the `auto` recipe averages."""

from typing import Any

from aliquot.study.kinds import Traits
from aliquot.targets.base import Part

_WIDE = 100  # columns; beyond this, most are assumed to be noise
_LARGE = 5000  # samples; beyond this, larger leaves and fewer, bolder trees lose nothing
_LEAST_LEAF = 3  # rows; smaller leaves predict no better, and show more plainly who was in training

Members = dict[str, tuple[Part, ...]]


def members(traits: Traits | None, samples: int, width: int) -> Members:
    if traits and traits.is_collinear:
        return _for_curves(samples, width)
    return _for_columns(samples, width, traits.imputation if traits else "median")


def _for_columns(samples: int, width: int, imputation: str) -> Members:
    # A laboratory value's long tail would otherwise decide a linear or kernel model by itself.
    smooth = _step("impute"), _step("scale", squash=True), _step("one-hot")
    filled = _step("impute", strategy=imputation), _step("one-hot")
    shared = {
        "logistic": (*smooth, _step("logistic")),
        "forest": (*filled, _forest(samples)),
        "xgboost": (_step("one-hot"), _boosting(samples, width)),
    }
    if samples <= _LARGE:  # beyond, it would repeat the ridge model
        shared["lasso"] = (*smooth, _step("lasso"))
    if width <= _WIDE:
        return shared | {"kernel": (*smooth, _step("kernel"))}
    return shared | {
        "top 20 + logistic": (*smooth, _step("screen", k=20), _step("logistic")),
        "top 100 + kernel": (*smooth, _step("screen", k=100), _step("kernel")),
    }


def _for_curves(samples: int, width: int) -> Members:
    # Neighbouring points are collinear, and scaling each would raise the noise between bands.
    return {
        "pls-da": (_step("pls-da", n_components=5),),
        "pca + lda": (_step("pca", n_components=10), _step("lda", shrinkage=0.0)),
        "lda": (_step("lda"),),
        "logistic": (_step("scale"), _step("logistic")),
        "forest": (_forest(samples),),
        "xgboost": (_boosting(samples, width),),
    }


def _forest(samples: int) -> Part:
    trees = 500 if samples <= _LARGE else 150
    return _step("forest", n_estimators=trees, min_samples_leaf=max(_LEAST_LEAF, samples // 2500))


def _boosting(samples: int, width: int) -> Part:
    is_large = samples > _LARGE
    return _step(
        "xgboost",
        n_estimators=200,
        learning_rate=0.1 if is_large else 0.05,
        max_depth=6 if is_large else 3,
        subsample=0.8,
        colsample_bytree=round(min(0.8, max(0.05, 300 / width) if width > 375 else 0.8), 3),
        max_bin=256 if is_large else 32,
    )


def _step(name: str, **params: Any) -> Part:
    return name, params
