"""Which sections a study's report has."""

import pkgutil
from importlib import import_module

from aliquot.report import sections
from aliquot.report.blocks import Section
from aliquot.report.facts import Facts
from aliquot.report.methods import methods
from aliquot.report.sharing import shareable
from aliquot.report.tripod import checklist

# Sections before these orders describe the data, and the results.
_RESULTS, _APPENDIX = 20, 90


def build_editions(facts: Facts) -> tuple[list[Section], list[Section]]:
    """The sections of the study's own report, and of the shareable edition.

    Each module of `sections` has an `ORDER` and a `build`, which gives None if it has nothing to say.
    """
    names = [f"{sections.__name__}.{found.name}" for found in pkgutil.iter_modules(sections.__path__)]
    modules = sorted(map(import_module, names), key=lambda module: module.ORDER)
    built = [(module.ORDER, section) for module in modules if (section := module.build(facts))]
    shared = [(order, part) for order, section in built if (part := shareable(section))]
    return _completed(facts, built), _completed(facts, shared)


def _completed(facts: Facts, built: list[tuple[int, Section]]) -> list[Section]:
    """With the methods and the checklist, which draw on the sections of their edition."""
    on_data = [section for order, section in built if order < _RESULTS]
    on_results = [section for order, section in built if _RESULTS <= order < _APPENDIX]
    appendix = [section for order, section in built if order >= _APPENDIX]
    others = [*on_data, *on_results, methods(facts, on_data, on_results), *appendix]
    return [*others, checklist(facts, others)]
