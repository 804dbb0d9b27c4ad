"""The `auto` recipe: a fixed set of unlike models for the data's kind and shape, and their average.

Errors of unlike models cancel in an average, whereas picking among them on a small cohort mostly
picks noise. So each member is here for what the others cannot express, and none has a grid.
"""

from itertools import starmap

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.kind import kind_named
from aliquot.search.candidates import Candidate, Step
from aliquot.targets.base import Part

STANDARDISED = ("impute", "scale", "one-hot")
_PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)


def portfolio(cohort: Cohort, max_features: int | None) -> list[Candidate]:
    """Each view's members and their average. The first view's average is preferred."""
    candidates = []
    for position, (view, prepared) in enumerate(cohort.views.items()):
        samples, width = prepared.matrix.shape
        suffix = f" on {view}" if len(cohort.views) > 1 else ""
        first = kind_named(cohort.kind).augmentation(samples)
        if max_features is None:
            pipelines = _pipelines(
                cohort.target.portfolio(cohort.traits, samples, width), view, suffix, first
            )
            candidates += [Candidate(f"average{suffix}", view, members=pipelines, preferred=not position)]
            candidates += pipelines
            continue
        largest = min(max_features, width)
        for size in [largest, *(size for size in _PANEL_SIZES if size < largest and not position)]:
            # Members share one panel, or their average would need more inputs than it may.
            panel = (*first, ("panel", {"k": size}))
            pipelines = _pipelines(cohort.target.portfolio(None, samples, size), view, suffix, panel)
            preferred = size == largest and not position
            name = f"average, panel of {size}{suffix}"
            candidates.append(Candidate(name, view, members=pipelines, preferred=preferred, panel_size=size))
    return candidates


def _pipelines(
    members: dict[str, tuple[Part, ...]], view: str, suffix: str, first: tuple[Part, ...]
) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(name + suffix, view, tuple(starmap(Step, first + parts[:-1])), Step(*parts[-1]))
        for name, parts in members.items()
    )
