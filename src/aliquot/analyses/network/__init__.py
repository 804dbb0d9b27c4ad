"""How the neural network learns, and what its last hidden layer makes of the samples."""

from aliquot.analyses.network.compute import applies, left_out, run
from aliquot.analyses.network.section import render

__all__ = ["applies", "left_out", "render", "run"]
