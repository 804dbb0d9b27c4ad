"""The sections of the report's two editions."""

from collections.abc import Sequence

from aliquot.report.blocks import RenderFault, Section
from aliquot.report.facts import Facts
from aliquot.report.faults import account
from aliquot.report.methods import methods
from aliquot.report.sharing import shareable
from aliquot.report.tripod import checklist


def build_editions(
    facts: Facts, *parts: Sequence[Section | RenderFault]
) -> tuple[list[Section], list[Section]]:
    """The study's own report and the shareable one, from the sections on data, results and the appendix."""
    missing = [each for part in parts for each in part if isinstance(each, RenderFault)]
    own = [[each for each in part if isinstance(each, Section)] for part in parts]
    shared = [list(filter(None, map(shareable, part))) for part in own]
    first, second = _completed(facts, *own), _completed(facts, *shared)
    return first + account(first, missing, shared=False), second + account(second, missing, shared=True)


def _completed(
    facts: Facts, on_data: Sequence[Section], on_results: Sequence[Section], appendix: Sequence[Section]
) -> list[Section]:
    """With the methods and the checklist, which draw on the sections of their edition."""
    others = [*on_data, *on_results, methods(facts, on_data, on_results), *appendix]
    return [*others, checklist(facts, others)]
