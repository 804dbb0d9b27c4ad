"""What a study may predict. A new target joins this union, under the tag of its rule in the scorer."""

from collections.abc import Sequence
from typing import get_args

from aliquot.targets.base import Target
from aliquot.targets.classes.target import Classes
from aliquot.targets.number.target import Number
from aliquot.targets.ordered.target import Ordered
from aliquot.targets.time.target import Time
from aliquot_scorer.targets.base import DecisionRule

AnyTarget = Classes | Ordered | Number | Time


def all_targets() -> dict[str, type[Target]]:
    targets: Sequence[type[Target]] = get_args(AnyTarget)
    return {str(each.__struct_config__.tag): each for each in targets}


def target_named(name: str) -> type[Target]:
    """By its name in `data.target`."""
    return all_targets()[name]


def target_of(rule: DecisionRule) -> Target:
    """The target that a bundle was trained for."""
    return target_named(str(rule.__struct_config__.tag)).of(rule)
