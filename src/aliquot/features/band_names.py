"""Tell which features of two fits are the same ones, although their bands moved a little."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.models.pipeline import StudyPipeline

Bands = Mapping[str, tuple[float, float]]  # name: limits
SAME_BAND = 5.0  # cm-1 between the centres of bands that count as one, unless they are wider


def bands_of(pipeline: "StudyPipeline") -> dict[str, tuple[float, float]]:
    """Empty for a pipeline without bands."""
    step = dict(pipeline.transformers).get("bands")
    return {} if step is None else dict(zip(step.names_, map(tuple, step.limits_.tolist()), strict=True))


def matches(bands: Bands, reference: Bands) -> dict[str, str]:
    """The reference's name for each band that has a counterpart there: near, and each other's nearest."""
    if not bands or not reference:
        return {}
    ours, theirs = (np.array(list(each.values())) for each in (bands, reference))
    distance = np.abs(ours.mean(axis=1)[:, None] - theirs.mean(axis=1))
    reach = np.maximum(SAME_BAND, np.maximum.outer(_half_widths(ours), _half_widths(theirs)))
    names = list(reference)
    return {
        name: names[other]
        for own, (name, other) in enumerate(zip(bands, distance.argmin(axis=1), strict=True))
        if distance[:, other].argmin() == own and distance[own, other] <= reach[own, other]
    }


def renamed(feature: str, names: Mapping[str, str]) -> str:
    """A band, or a ratio of bands, under other names."""
    return "/".join(names.get(part, part) for part in feature.split("/"))


def common_names(pipeline: "StudyPipeline", reference: "StudyPipeline") -> tuple[str, ...]:
    """The names of the model's inputs in `pipeline`, with each band called as in `reference`.

    A ratio keeps its orientation: a/b in one fit and b/a in another stay two features.
    """
    names = matches(bands_of(pipeline), bands_of(reference))
    return tuple(renamed(feature, names) for feature in pipeline.columns.names)


def molecules(bands: Bands, lines: Mapping[float, str]) -> dict[str, str]:
    """What each band is put down to. A line belongs to the band that holds it, or that it just misses."""
    found: dict[str, list[str]] = {}
    for line, molecule in sorted(lines.items()) if bands else ():
        gaps = {name: max(low - line, line - high, 0) for name, (low, high) in bands.items()}
        nearest = min(gaps, key=gaps.__getitem__)
        if gaps[nearest] <= SAME_BAND / 2:
            found.setdefault(nearest, []).append(molecule)
    return {name: " + ".join(dict.fromkeys(each)) for name, each in found.items()}


def molecule_title(feature: str, assigned: Mapping[str, str]) -> str:
    """Such as `carotenoids / unassigned`; empty if no band of the feature has a molecule."""
    parts = feature.split("/")
    return " / ".join(assigned.get(part, "unassigned") for part in parts) if assigned.keys() & parts else ""


def _half_widths(limits: FloatArray) -> FloatArray:
    return (limits[:, 1] - limits[:, 0]) / 2
