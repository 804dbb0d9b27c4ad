"""From a graph's output to an answer. A new target's rule joins this union."""

from aliquot_scorer.targets.classes import ClassCalibration, ClassRule
from aliquot_scorer.targets.number import LineCalibration, NumberRule
from aliquot_scorer.targets.ordered import GradeRule
from aliquot_scorer.targets.time import RiskCalibration, TimeRule

AnyRule = ClassRule | GradeRule | NumberRule | TimeRule
AnyCalibration = ClassCalibration | LineCalibration | RiskCalibration
