"""What a study may predict. A new target joins this union, under the tag of its rule in the scorer."""

from collections.abc import Sequence
from typing import get_args

from aliquot.targets.base import Target
from aliquot.targets.classes.target import Classes
from aliquot_scorer.targets.base import DecisionRule

AnyTarget = Classes


def target_of(rule: DecisionRule) -> Target:
    """The target that a bundle was trained for."""
    targets: Sequence[type[Target]] = get_args(AnyTarget) or [AnyTarget]
    by_tag = {each.__struct_config__.tag: each for each in targets}
    return by_tag[rule.__struct_config__.tag].of(rule)
