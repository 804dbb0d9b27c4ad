"""What a manifest asks to be measured: images, whole slides, and annotated areas of slides."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from aliquot.cohort.cohort import Exclusion, Finding
from aliquot.cohort.files import listed_path
from aliquot.cohort.source import Source
from aliquot_scorer.errors import Faults, InputError, listing
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.kinds.tiles.readers.slide import TIFF_SUFFIXES, is_slide, scan_origin

if TYPE_CHECKING:
    from shapely import Geometry


@dataclass(frozen=True)
class Part:
    """Tiles that share a file and a label."""

    position: int  # in the manifest
    path: Path
    name: str  # as the manifest writes it
    is_slide: bool
    label: str
    area: "Geometry | None" = None  # None: all of the file
    regions: tuple[str, ...] = ()  # the names that make up the area, if the manifest chose none


def listed_parts(source: Source) -> tuple[list[Part], list[Exclusion], list[Finding]]:
    sheet, parts, exclusions = source.sheet, [], []

    def add(position: int, name: str) -> None:
        path = listed_path(source, position)
        if path.is_dir():
            raise InputError(
                f"{sheet.where(position)}: {name} is a folder. Give each image a row of its own."
            )
        label = source.stratum_names[source.strata[position]]
        whole = Part(position, path, name, is_slide(path, name), label)
        if _cell(source, position, "annotations"):
            if annotated := _annotated(source, whole):
                parts.append(annotated)
            else:
                exclusions.append(source.file_exclusion(position, "no annotated region to take tiles from"))
        elif _cell(source, position, "region"):
            exclusions.append(source.file_exclusion(position, "no annotations"))
        else:
            parts.append(whole)

    faults = Faults()
    for position, name in enumerate(sheet.text("file")):
        with faults.noted():
            add(position, name)
    with faults.noted():
        _check_slides_have_one_patient(source, parts)
    faults.stop()
    merged = sorted({name or "unnamed" for part in parts if len(part.regions) > 1 for name in part.regions})
    message = (
        f"Regions of different names ({listing(merged)}) all took their slide's label. "
        "To use only some, name them in a `region` column."
    )
    return parts, exclusions, [Finding(message, urgent=True)] if merged else []


def _cell(source: Source, position: int, column: str) -> str:
    at = source.sheet.find(column)
    return "" if at is None or is_gap(cell := source.sheet.cells[position, at]) else cell


def _annotated(source: Source, whole: Part) -> Part | None:
    where = source.sheet.where(whole.position)
    if not whole.is_slide and whole.path.suffix.lower() not in TIFF_SUFFIXES:
        raise InputError(
            f"{where}: {whole.name} is a single tile, not a slide. Leave its `annotations` empty."
        )
    if not (find_spec("shapely") and find_spec("defusedxml")):
        raise InputError(f"{where} has annotations. Install the `slides` extra to read them.")
    from aliquot_scorer.kinds.tiles.readers.annotations import area_of, read_annotations

    file = listed_path(source, whole.position, "annotations")
    origin = scan_origin(whole.path, whole.name)
    regions = read_annotations(file, _cell(source, whole.position, "annotations"), origin)
    labels = source.sheet.text(source.study.settings.data.label)
    names = sorted({region.name for region in regions})
    if wanted := _cell(source, whole.position, "region"):
        names = [name for name in names if key(name) in map(key, wanted.split("|"))]
    elif not set(map(key, labels)).isdisjoint(map(key, names)):
        # The regions are named after the labels, so those of another name are not this row's.
        names = [name for name in names if key(name) == key(labels[whole.position])]
    if not names:
        return None
    return replace(whole, is_slide=True, area=area_of(regions, names), regions=() if wanted else tuple(names))


def _check_slides_have_one_patient(source: Source, parts: list[Part]) -> None:
    first: dict[Path, Part] = {}
    seen: set[tuple[Path, object]] = set()
    for part in (part for part in parts if part.is_slide):
        path, where = part.path.resolve(), source.sheet.where(part.position)
        other = first.setdefault(path, part)
        again = f"{where}: the slide {part.name} is also in row {source.sheet.lines[other.position]}"
        if (path, part.area) in seen:
            raise InputError(f"{again}, with the same tiles. Delete one row, or give each its own `region`.")
        if source.patients[part.position] != source.patients[other.position]:
            raise InputError(f"{again}, as another patient's. Give both rows one patient, in `data.patient`.")
        seen.add((path, part.area))
