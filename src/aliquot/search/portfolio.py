"""The `auto` recipe: a fixed set of unlike models for the data's kind and shape, and their average.

Errors of unlike models cancel in an average, whereas picking among them on a small cohort mostly
picks noise. So each member is here for what the others cannot express, and none has a grid.
"""

from itertools import starmap

from msgspec.structs import replace

from aliquot.cohort.cohort import Cohort
from aliquot.search.candidates import Candidate, Step
from aliquot.search.reach import Reach, reaches
from aliquot.study.kinds import Traits
from aliquot.targets.base import Part
from aliquot.targets.portfolios import SMOOTH
from aliquot_scorer.kinds.base import COVARIATES

STANDARDISED = ("impute", "scale", "one-hot")
_PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)
# The most columns, and the false discovery rate. In an average of these panels, the strongest count most.
_FEW = ((3, 0.05), (8, 0.2), (20, 0.5))
_WIDE = 100  # columns


def portfolio(cohort: Cohort, max_features: int | None) -> list[Candidate]:
    """Each view's members and their average. The fusion is preferred, or else the first view's average."""
    candidates = []
    for reach in reaches(cohort):
        if max_features is None or reach.blocks == (COVARIATES,):
            pipelines = _pipelines(cohort, reach, reach.kind, reach.width)
            candidates += [_average(f"average{reach.suffix}", reach, pipelines), *pipelines]
            candidates += _strongest_few(cohort, reach)
            continue
        largest = min(max_features, reach.width)
        smaller = [size for size in _PANEL_SIZES if size < largest and reach.is_whole and reach.is_first]
        for size in [largest, *smaller]:
            # Members share one panel, or their average would need more inputs than it may.
            pipelines = _pipelines(cohort, reach, None, size, ("panel", {"k": size}))
            average = _average(f"average, panel of {size}{reach.suffix}", reach, pipelines, size == largest)
            candidates.append(replace(average, panel_size=size if reach.is_whole else None))
    leading = [each for each in candidates if each.leads]
    if max_features is not None or len(leading) < 2:
        return candidates
    scopes = [each.scope for each in leading]
    arms = [each for each in candidates if each.members and each.scope in scopes]
    members = tuple(replace(member, arm=each.name) for each in arms for member in each.members)
    blocks = tuple(each.blocks[0] for each in leading)
    fusion = Candidate("fusion", leading[0].view, members=members, preferred=True, blocks=blocks, fused=True)
    return [*(replace(each, preferred=False) for each in candidates), fusion]


def _strongest_few(cohort: Cohort, reach: Reach) -> list[Candidate]:
    """What a wide block adds may lie in a few columns, which the portfolio's members would dilute."""
    if not reach.blocks or reach.width <= _WIDE or reach.kind.is_collinear or reach.blocks == (COVARIATES,):
        return []
    members = tuple(
        Candidate(
            f"strongest {size} or fewer{reach.suffix}",
            reach.view,
            tuple(starmap(Step, (*SMOOTH, ("panel", {"k": size, "alpha": alpha})))),
            Step(*cohort.target.baseline),
            blocks=reach.blocks,
        )
        for size, alpha in _FEW
    )
    return [Candidate(f"strongest few{reach.suffix}", reach.view, members=members, blocks=reach.blocks)]


def _average(name: str, reach: Reach, members: tuple[Candidate, ...], is_largest: bool = True) -> Candidate:
    is_first = reach.is_first and is_largest
    preferred, leads = is_first and reach.is_whole, is_first and len(reach.blocks) == 1
    return Candidate(name, reach.view, members=members, preferred=preferred, blocks=reach.blocks, leads=leads)


def _pipelines(
    cohort: Cohort, reach: Reach, traits: Traits | None, width: int, *panel: Part
) -> tuple[Candidate, ...]:
    first = (*reach.kind.augmentation(reach.samples), *panel)
    return tuple(
        Candidate(
            name + reach.suffix,
            reach.view,
            tuple(starmap(Step, first + parts[:-1])),
            Step(*parts[-1]),
            blocks=reach.blocks,
        )
        for name, parts in cohort.target.portfolio(traits, reach.samples, width).items()
    )
