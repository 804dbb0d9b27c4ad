"""The parts that the targets' portfolios share."""

from typing import Any

from aliquot.targets.base import Part

WIDE = 100  # columns; beyond this, most are assumed to be noise
LARGE = 5000  # samples; beyond this, larger leaves and fewer, bolder trees lose nothing
_LEAST_LEAF = 3  # rows; smaller leaves predict no better, and show more plainly who was in training

Members = dict[str, tuple[Part, ...]]

# A laboratory value's long tail would otherwise decide a linear or kernel model by itself.
SMOOTH: tuple[Part, ...] = ("impute", {}), ("scale", {"squash": True}), ("one-hot", {})


def filled(imputation: str) -> tuple[Part, ...]:
    return step("impute", strategy=imputation), step("one-hot")


def forest(name: str, samples: int) -> Part:
    trees = 500 if samples <= LARGE else 150
    return step(name, n_estimators=trees, min_samples_leaf=max(_LEAST_LEAF, samples // 2500))


def boosting(name: str, samples: int, width: int) -> Part:
    is_large = samples > LARGE
    return step(
        name,
        n_estimators=200,
        learning_rate=0.1 if is_large else 0.05,
        max_depth=6 if is_large else 3,
        subsample=0.8,
        colsample_bytree=round(min(0.8, max(0.05, 300 / width) if width > 375 else 0.8), 3),
        max_bin=256 if is_large else 32,
    )


def step(name: str, **params: Any) -> Part:
    return name, params
