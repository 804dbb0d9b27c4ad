"""The models of grades that the `auto` recipe averages."""

from aliquot.study.kinds import Traits
from aliquot.targets.portfolios import SMOOTH, Members, boosting, filled, forest, step


def members(traits: Traits | None, samples: int, width: int) -> Members:
    trees, boosted = forest("ordinal-forest", samples), boosting("ordinal-xgboost", samples, width)
    if traits and traits.is_collinear:
        return {
            "pca + cumulative logit": (step("pca", n_components=10), step("cumulative-logit")),
            "cumulative logit": (step("scale"), step("cumulative-logit")),
            "forest": (trees,),
            "xgboost": (boosted,),
        }
    return {
        "cumulative logit": (*SMOOTH, step("cumulative-logit")),
        "forest": (*filled(traits.imputation if traits else "median"), trees),
        "xgboost": (step("one-hot"), boosted),
    }
