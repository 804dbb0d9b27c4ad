"""A small decision tree that imitates the model."""

from aliquot.analyses.surrogate.compute import applies, run
from aliquot.analyses.surrogate.section import render

__all__ = ["applies", "render", "run"]
