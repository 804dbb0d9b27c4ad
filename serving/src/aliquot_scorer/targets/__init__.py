"""From a graph's output to an answer. A new target's rule joins this union."""

from aliquot_scorer.targets.classes import ClassCalibration, ClassRule

AnyRule = ClassRule
AnyCalibration = ClassCalibration
