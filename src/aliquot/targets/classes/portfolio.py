"""The classifiers that the `auto` recipe averages."""

from aliquot.study.kinds import Traits
from aliquot.targets.portfolios import LARGE, SMOOTH, WIDE, Members, boosting, filled, forest, step


def members(traits: Traits | None, samples: int, width: int) -> Members:
    if traits and traits.is_collinear:
        return _for_curves(samples, width)
    return _for_columns(samples, width, traits.imputation if traits else "median")


def _for_columns(samples: int, width: int, imputation: str) -> Members:
    shared = {
        "logistic": (*SMOOTH, step("logistic")),
        "forest": (*filled(imputation), forest("forest", samples)),
        "xgboost": (step("one-hot"), boosting("xgboost", samples, width)),
    }
    if samples <= LARGE:  # beyond, it would repeat the ridge model
        shared["lasso"] = (*SMOOTH, step("lasso"))
    if width <= WIDE:
        return shared | {"kernel": (*SMOOTH, step("kernel"))}
    return shared | {
        "top 20 + logistic": (*SMOOTH, step("screen", k=20), step("logistic")),
        "top 100 + kernel": (*SMOOTH, step("screen", k=100), step("kernel")),
    }


def _for_curves(samples: int, width: int) -> Members:
    # Neighbouring points are collinear, and scaling each would raise the noise between bands.
    return {
        "pls-da": (step("pls-da", n_components=5),),
        "pca + lda": (step("pca", n_components=10), step("lda", shrinkage=0.0)),
        "lda": (step("lda"),),
        "logistic": (step("scale"), step("logistic")),
        "forest": (forest("forest", samples),),
        "xgboost": (boosting("xgboost", samples, width),),
    }
