"""The kinds' preparations, by name and as the type that a stored one is decoded to."""

from typing import TYPE_CHECKING

from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.kinds.single import PREPARATIONS as PREPARATIONS
from aliquot_scorer.kinds.single import SinglePreparation

if TYPE_CHECKING:
    AnyPreparation = Preparation
else:
    AnyPreparation = SinglePreparation | BlocksPreparation
