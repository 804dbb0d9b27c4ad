"""Figures and tables as a paper cites them: by a number, and with files of their own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from aliquot.report.blocks import Block, Figure, Section, TableBlock
from aliquot.report.wording import slugs


def numbered(sections: Sequence[Section]) -> list[Section]:
    """Each figure and table with its number, and with its files' stem as its name."""
    stems = iter(
        slugs(
            block.name or section.title
            for section in sections
            for block in section.blocks
            if isinstance(block, Figure | TableBlock)
        )
    )
    counts = Counter[type]()

    def cited(block: Block) -> Block:
        if not isinstance(block, Figure | TableBlock):
            return block
        counts[type(block)] += 1
        return replace(block, name=next(stems), number=counts[type(block)])

    return [replace(section, blocks=[*map(cited, section.blocks)]) for section in sections]
