"""The models of the time to an event that the `auto` recipe averages."""

from typing import Any

from aliquot.study.kinds import Traits
from aliquot.targets.portfolios import SMOOTH, Members, boosting, filled, step


def members(traits: Traits | None, samples: int, width: int, settings: dict[str, Any]) -> Members:
    """Every model gets the `settings`."""
    # A leaf says little without events, and only some of its patients have one.
    forest = step("survival-forest", min_samples_leaf=min(max(5, samples // 100), 30))
    pipelines = {
        "ridge-cox": (SMOOTH, step("ridge-cox")),
        "lasso-cox": (SMOOTH, step("lasso-cox")),
        "forest": (filled(traits.imputation if traits else "median"), forest),
        "xgboost": ((step("one-hot"),), boosting("survival-xgboost", samples, width)),
    }
    if traits and traits.is_collinear:  # a curve has no gaps and no categories
        pipelines = {
            name: ((step("scale"),) if steps is SMOOTH else (), model)
            for name, (steps, model) in pipelines.items()
        }
    return {name: (*steps, (model, own | settings)) for name, (steps, (model, own)) in pipelines.items()}
