"""A wide table of measurements and categories."""

from aliquot_scorer.kinds.table.preparation import TablePreparation

PREPARATION = TablePreparation
