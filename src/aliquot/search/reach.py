"""What a candidate can read: a view, and in a study of blocks one of them alone or all side by side."""

from dataclasses import dataclass, replace

from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.kind import Kind, kind_named
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation


@dataclass(frozen=True)
class Reach:
    view: str
    kind: Kind  # of the columns that its steps see
    samples: int
    width: int
    is_first: bool  # of the views
    view_suffix: str
    blocks: tuple[str, ...] = ()
    is_whole: bool = True

    @property
    def blocks_suffix(self) -> str:
        if not self.is_whole:
            return f", {self.blocks[0]} alone"
        return ", side by side" if len(self.blocks) > 1 else ""

    @property
    def suffix(self) -> str:
        return self.view_suffix + self.blocks_suffix


def reaches(cohort: Cohort) -> list[Reach]:
    """The covariates alone come first, so that they win a tie."""
    found, first = [], next(iter(cohort.views))
    for name, view in cohort.views.items():
        suffix = f" on {name}" if len(cohort.views) > 1 else ""
        samples, width = view.matrix.shape
        whole = Reach(name, kind_named(cohort.kind), samples, width, name == first, suffix)
        blocks = sorted(blocks_of(cohort, name), key=lambda block: block.name != COVARIATES)
        alone = {
            block.name: replace(
                whole,
                kind=kind_named(block.kind),
                samples=int(block.present.sum()),
                width=len(block.positions),
                view_suffix=suffix if block.name in _varying(cohort, *cohort.views) else "",
                blocks=(block.name,),
                is_whole=len(blocks) == 1,
            )
            for block in blocks
        }
        found += [
            each for block, each in alone.items() if name == first or block in _varying(cohort, first, name)
        ]
        if len(stepped := [each for block, each in alone.items() if block != COVARIATES]) == 1:
            whole = replace(whole, kind=stepped[0].kind)
        if len(blocks) != 1:
            width = sum(each.width for each in stepped) or whole.width
            found.append(replace(whole, width=width, blocks=tuple(alone)))
    return found


def _varying(cohort: Cohort, *views: str) -> set[str]:
    """The blocks that these views prepare in different ways."""
    preparations = [cohort.views[view].preparation for view in views]
    by_view = [each.blocks for each in preparations if isinstance(each, BlocksPreparation)]
    if not by_view:  # a kind's own blocks share its preparation
        return {block.name for block in blocks_of(cohort)} if len(set(views)) > 1 else set()
    return {
        first.name
        for first, *others in zip(*by_view, strict=True)
        if any(other.preparation != first.preparation for other in others)
    }
