"""The regressors that the `auto` recipe averages."""

from aliquot.study.kinds import Traits
from aliquot.targets.portfolios import SMOOTH, Members, boosting, filled, forest, step


def members(traits: Traits | None, samples: int, width: int) -> Members:
    trees, boosted = forest("regression-forest", samples), boosting("regression-xgboost", samples, width)
    if traits and traits.is_collinear:
        # Scaling each point raises the noise between bands, so only the lasso, which picks points, gets it.
        return {
            "ridge": (step("ridge"),),
            "lasso": (step("scale"), step("lasso-regression")),
            "pls": (step("pls"),),
            "forest": (trees,),
            "xgboost": (boosted,),
        }
    return {
        "ridge": (*SMOOTH, step("ridge")),
        "lasso": (*SMOOTH, step("lasso-regression")),
        "pls": (*SMOOTH, step("pls")),
        "forest": (*filled(traits.imputation if traits else "median"), trees),
        "xgboost": (step("one-hot"), boosted),
    }
