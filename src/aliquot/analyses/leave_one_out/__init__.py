"""The protocol of Bellantuono et al. (2023): leave one patient out, once per seed of the oversampler."""

from aliquot.analyses.leave_one_out.compute import applies, run
from aliquot.analyses.leave_one_out.section import render

__all__ = ["applies", "render", "run"]
