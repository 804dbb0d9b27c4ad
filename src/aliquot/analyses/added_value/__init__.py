"""Does it add? The winner against the covariates alone, each block alone and each comparator.

The stage `export` computes it, since the model card quotes it.
"""

from aliquot.analyses.added_value.result import AddedValue, load_added_value
from aliquot.analyses.added_value.rivals import has_rivals
from aliquot.analyses.added_value.section import render
from aliquot.analyses.probe import Probe
from aliquot.report.facts import Facts

__all__ = ["applies", "render", "run"]


def applies(facts: Facts) -> bool:
    return has_rivals(facts.cohort)


def run(probe: Probe) -> AddedValue | None:
    return load_added_value(probe.study)
