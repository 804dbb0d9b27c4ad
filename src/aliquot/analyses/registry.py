"""Run the listed analyses, and render what they stored."""

from collections.abc import Iterator
from importlib import import_module
from inspect import get_annotations
from types import ModuleType
from typing import Any

from aliquot.analyses import ANALYSES
from aliquot.analyses.probe import Probe
from aliquot.analyses.result import Metrics, Omission
from aliquot.report.blocks import RenderFault, Section
from aliquot.report.facts import Facts
from aliquot.report.faults import fault_of
from aliquot.runtime import packing
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError


def applicable(facts: Facts, part: str) -> Iterator[ModuleType]:
    return (analysis for analysis in _called_for(facts, part) if not _omission(facts, analysis))


def omissions(facts: Facts) -> list[Omission]:
    found = (_omission(facts, analysis) for part in ANALYSES for analysis in _called_for(facts, part))
    return list(filter(None, found))


def _omission(facts: Facts, analysis: ModuleType) -> Omission | None:
    return analysis.left_out(facts) if hasattr(analysis, "left_out") else None


def _called_for(facts: Facts, part: str) -> Iterator[ModuleType]:
    kind, target = facts.cohort.kind, facts.cohort.target.__struct_config__.tag
    owners = f"aliquot.kinds.{kind}.", f"aliquot.targets.{target}."
    for path in ANALYSES[part]:
        if path.startswith(owners) or not path.startswith(("aliquot.kinds.", "aliquot.targets.")):
            analysis = import_module(path)
            if not hasattr(analysis, "applies") or analysis.applies(facts):
                yield analysis


def run_all(probe: Probe) -> Metrics:
    """Store each result, and return all their metrics."""
    metrics: dict[str, float] = {}
    for analysis in (each for part in ANALYSES for each in applicable(probe, part) if hasattr(each, "run")):
        packing.save(result := analysis.run(probe), probe.study.analyses / analysis.__name__)
        metrics |= result.metrics() if result else {}
    return metrics


def result_of(analysis: ModuleType, study: StudyFolder) -> Any:
    return packing.load(study.analyses / analysis.__name__, get_annotations(analysis.run)["return"])


def sections(facts: Facts, part: str) -> Iterator[Section | RenderFault]:
    for analysis in applicable(facts, part):
        results = [result_of(analysis, facts.study)] if hasattr(analysis, "run") else []
        try:
            if all(results) and (section := analysis.render(facts, *results)):
                yield section
        except InputError:
            raise
        except Exception as error:
            yield fault_of(f"section {analysis.__name__.rpartition('.')[2]}", error)
