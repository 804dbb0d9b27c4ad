"""What the model goes by, over the cohort and for single samples."""

from aliquot.analyses.shap.compute import run
from aliquot.analyses.shap.section import render

__all__ = ["render", "run"]
