"""How the neural network learns, and what its last hidden layer makes of the samples."""

from aliquot.analyses.network.compute import applies, run
from aliquot.analyses.network.section import render

__all__ = ["applies", "render", "run"]
