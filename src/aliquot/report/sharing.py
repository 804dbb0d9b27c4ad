"""The shareable edition. A block stays out of it unless it is declared to be an aggregate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from aliquot.report.blocks import Block, Picture, Section

SomeBlock = TypeVar("SomeBlock", bound=Block)

EDITION = (
    "This is the shareable edition. It names no sample and shows no patient's values or tissue. Curves and "
    "SHAP values are binned, and small groups are left out. The study's own report has the rest."
)


def aggregate(block: SomeBlock, when: bool = True) -> SomeBlock:
    """Declare that the block holds no id, and no name, value or summary of fewer than five patients."""
    return shared_as(block, *([block] if when else []))


def private(block: SomeBlock) -> SomeBlock:
    """Keep the block back, also from `all_aggregate`."""
    return shared_as(block)


def shared_as(block: SomeBlock, *stand_ins: Block | None) -> SomeBlock:
    """Declare the aggregates that take the block's place."""
    if any(isinstance(each, Picture) for each in stand_ins):
        raise TypeError("A picture shows one patient's tissue, and is never an aggregate.")
    return replace(block, stand_ins=tuple(filter(None, stand_ins)))


def aggregates(blocks: Iterable[Block], when: bool = True) -> list[Block]:
    """Declare those of the blocks that are undeclared. Unless `when` holds, all of them are private."""
    return [block if when and block.stand_ins is not None else aggregate(block, when) for block in blocks]


def all_aggregate(section: Section, when: bool = True) -> Section:
    """Declare a whole section, with its concerns."""
    concerns = section.concerns if when and section.shared_concerns is None else section.shared_concerns
    return replace(section, blocks=aggregates(section.blocks, when), shared_concerns=concerns)


def shareable(section: Section) -> Section | None:
    """What the section has declared, if anything. A concern that is kept back is still owned up to."""
    blocks = [stand_in for block in section.blocks for stand_in in block.stand_ins or ()]
    concerns: Sequence[str] = section.shared_concerns or ()
    if len(concerns) < len(section.concerns):
        concerns = [*concerns, f"The study's own report has a warning that is not shared ({section.title})."]
    if not blocks and not concerns:
        return None
    gauges = section.gauges * bool(blocks)
    return replace(section, blocks=blocks, concerns=concerns, gauges=gauges, shared_concerns=None)
