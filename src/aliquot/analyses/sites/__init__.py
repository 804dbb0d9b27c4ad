"""How the winner does at a hospital, or in a batch, that it has never seen."""

from aliquot.analyses.sites.compute import run
from aliquot.analyses.sites.section import render

__all__ = ["render", "run"]
