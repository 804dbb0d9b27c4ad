"""The preparations of the single kinds, by name and as one type. A block holds one of them."""

from functools import reduce
from importlib import import_module
from operator import or_
from typing import TYPE_CHECKING

from aliquot_scorer.kinds import KINDS
from aliquot_scorer.kinds.base import Preparation

PREPARATIONS: dict[str, type[Preparation]] = {
    name: import_module(f"aliquot_scorer.kinds.{name}").PREPARATION for name in KINDS
}

if TYPE_CHECKING:
    SinglePreparation = Preparation
else:
    SinglePreparation = reduce(or_, PREPARATIONS.values())
