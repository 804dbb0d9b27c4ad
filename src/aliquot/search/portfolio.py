"""The `auto` recipe: a fixed set of unlike models for the data's kind and shape, and their average.

Errors of unlike models cancel in an average, whereas picking among them on a small cohort mostly
picks noise. So each member is here for what the others cannot express, and none has a grid.
"""

from typing import Any

from aliquot.cohort.cohort import Cohort
from aliquot.search.candidates import Candidate, Step
from aliquot.study.kinds import Traits

STANDARDISED = ("impute", "scale", "one-hot")
_PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)
_WIDE = 100  # columns; beyond this, most are assumed to be noise
_LARGE = 5000  # samples; beyond this, larger leaves and fewer, bolder trees lose nothing
_LEAST_LEAF = 3  # rows; smaller leaves predict no better, and show more plainly who was in training

Members = dict[str, tuple[Step, ...]]


def portfolio(cohort: Cohort, max_features: int | None) -> list[Candidate]:
    """Each view's members and their average. The first view's average is preferred."""
    candidates = []
    for position, (view, prepared) in enumerate(cohort.views.items()):
        samples, width = prepared.matrix.shape
        suffix = f" on {view}" if len(cohort.views) > 1 else ""
        if max_features is None:
            pipelines = _pipelines(_members(cohort.traits, samples, width), view, suffix, ())
            candidates += [Candidate(f"average{suffix}", view, members=pipelines, preferred=not position)]
            candidates += pipelines
            continue
        largest = min(max_features, width)
        for size in [largest, *(size for size in _PANEL_SIZES if size < largest and not position)]:
            # Members share one panel, or their average would need more inputs than it may.
            panel = (_step("panel", k=size),)
            pipelines = _pipelines(_for_columns(samples, size, "median"), view, suffix, panel)
            preferred = size == largest and not position
            name = f"average, panel of {size}{suffix}"
            candidates.append(Candidate(name, view, members=pipelines, preferred=preferred, panel_size=size))
    return candidates


def _pipelines(members: Members, view: str, suffix: str, first: tuple[Step, ...]) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(name + suffix, view, first + parts[:-1], parts[-1]) for name, parts in members.items()
    )


def _members(traits: Traits, samples: int, width: int) -> Members:
    return (
        _for_curves(samples, width)
        if traits.is_collinear
        else _for_columns(samples, width, traits.imputation)
    )


def _for_columns(samples: int, width: int, imputation: str) -> Members:
    # A laboratory value's long tail would otherwise decide a linear or kernel model by itself.
    smooth = _step("impute"), _step("scale", squash=True), _step("one-hot")
    filled = _step("impute", strategy=imputation), _step("one-hot")
    members = {
        "logistic": (*smooth, _step("logistic")),
        "forest": (*filled, _forest(samples)),
        "xgboost": (_step("one-hot"), _boosting(samples, width)),
    }
    if samples <= _LARGE:  # beyond, it would repeat the ridge model
        members["lasso"] = (*smooth, _step("lasso"))
    if width <= _WIDE:
        return members | {"kernel": (*smooth, _step("kernel"))}
    return members | {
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


def _forest(samples: int) -> Step:
    trees = 500 if samples <= _LARGE else 150
    return _step("forest", n_estimators=trees, min_samples_leaf=max(_LEAST_LEAF, samples // 2500))


def _boosting(samples: int, width: int) -> Step:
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


def _step(name: str, **params: Any) -> Step:
    return Step(name, params)
