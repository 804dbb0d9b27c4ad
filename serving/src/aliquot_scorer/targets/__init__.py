"""From a graph's output to an answer. A new target's rule joins this union."""

from aliquot_scorer.targets.classes import ClassCalibration, ClassRule
from aliquot_scorer.targets.number import LineCalibration, NumberRule
from aliquot_scorer.targets.ordered import GradeRule

AnyRule = ClassRule | GradeRule | NumberRule
AnyCalibration = ClassCalibration | LineCalibration
