"""Regions drawn on a slide: QuPath's GeoJSON, Aperio ImageScope's XML and ASAP's XML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import msgspec
import numpy as np
import shapely
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from shapely import Geometry
from shapely.affinity import scale, translate
from shapely.errors import ShapelyError
from shapely.geometry import shape

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.limits import check_limit
from aliquot_scorer.io.text import read_lines
from aliquot_scorer.kinds.tiles.readers.slide import MAX_SIDE

MAX_CHARACTERS = 100_000_000  # about two million vertices

_APERIO_ELLIPSE, _APERIO_AREAS = "2", ("0", "1", "2")  # the other types are arrows, rulers and counters
_ASAP_AREAS = ("polygon", "rectangle", "spline")
# What QuPath made and nobody drew. Version 0.2 gives the type as the id, and 0.3 as `object_type`.
_QUPATH_MADE = re.compile(r"(path)?(detection|cell|tile|tma_?core|root)(object)?", re.IGNORECASE)
_REMEDY = "Export the annotations again, as GeoJSON from QuPath or as XML from ImageScope or ASAP."


@dataclass(frozen=True)
class Region:
    name: str  # its class, group or layer; may be empty
    area: Geometry  # in full-resolution pixels


def read_annotations(path: Path, name: str, origin: tuple[int, int] = (0, 0)) -> list[Region]:
    """The regions that have an area. Points, lines, and QuPath's cells and tiles are passed over.

    Their coordinates start at the slide's scanned area, which begins at `origin` on the glass.
    """
    text = _text(path, name)
    try:
        regions = list(_xml_regions(text, name, origin) if text.startswith("<") else _geojson_regions(text))
    except InputError:
        raise
    except DefusedXmlException:
        raise InputError(f"{name} declares a DTD or entities, which are not read. {_REMEDY}") from None
    except (ParseError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is neither XML nor GeoJSON, or is cut short ({error}). {_REMEDY}") from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, ShapelyError) as error:
        raise InputError(f"{name} has a malformed region ({error}). {_REMEDY}") from None
    return [region for region in regions if region.area.area > 0]


def area_of(regions: Sequence[Region], names: Sequence[str]) -> Geometry:
    """What the regions of these names cover, less the smaller regions of other names that overlap them."""
    others = shapely.STRtree([region.area for region in regions if region.name not in names])
    areas = []
    for area in (region.area for region in regions if region.name in names):
        touching = others.geometries[others.query(area, "intersects")]
        areas.append(area - shapely.union_all(touching[shapely.area(touching) <= area.area]))
    return shapely.union_all(areas)


def _text(path: Path, name: str) -> str:
    lines, length = [], 0
    for line in read_lines(path, name):
        length += len(line)
        check_limit(length, MAX_CHARACTERS, "characters", name, "Export the annotations without detections.")
        lines.append(line)
    return "".join(lines).lstrip()


def _geojson_regions(text: str) -> Iterator[Region]:
    document = msgspec.json.decode(text)
    return _drawn(document if isinstance(document, list) else document.get("features", [document]))


def _drawn(features: list[dict[str, Any]]) -> Iterator[Region]:
    for feature in features:
        properties = feature.get("properties") or {}
        kind = properties.get("objectType") or properties.get("object_type") or feature.get("id")
        if not _QUPATH_MADE.fullmatch(str(kind)) and (
            geometry := feature if "coordinates" in feature else feature["geometry"]
        ):
            yield Region(_qupath_name(properties), _mended(shape(geometry)))
        yield from _drawn(properties.get("childObjects") or [])


def _qupath_name(properties: dict[str, Any]) -> str:
    name = properties.get("classification")
    if isinstance(name, dict):
        name = name.get("name") or ": ".join(name.get("names", []))
    return str(name or properties.get("name") or "").strip()


def _xml_regions(text: str, name: str, origin: tuple[int, int]) -> Iterator[Region]:
    root = fromstring(text, forbid_dtd=True)
    if root.tag == "ASAP_Annotations":
        # ASAP shows the whole glass.
        return (
            Region(each.name, translate(each.area, -origin[0], -origin[1])) for each in _asap_regions(root)
        )
    if root.tag == "Annotations":
        if any(origin):
            raise InputError(
                f"{name} is ImageScope's, and does not say where on a Leica slide's glass its coordinates "
                "start. Draw the regions in QuPath or ASAP."
            )
        return _aperio_regions(root)
    raise InputError(f"{name} is XML of another kind, with the root <{root.tag[:60]}>. {_REMEDY}")


def _asap_regions(root: Element) -> Iterator[Region]:
    for drawn in root.iterfind("Annotations/Annotation"):
        if drawn.get("Type", "").lower() in _ASAP_AREAS:
            points = sorted(drawn.iterfind("Coordinates/Coordinate"), key=lambda at: int(at.get("Order", 0)))
            group = drawn.get("PartOfGroup", "").strip()
            yield Region("" if group == "None" else group, _outline(points))


def _aperio_regions(root: Element) -> Iterator[Region]:
    for number, layer in enumerate(root.iterfind("Annotation"), 1):
        drawn = [
            region for region in layer.iterfind("Regions/Region") if region.get("Type", "0") in _APERIO_AREAS
        ]
        holes = shapely.union_all(
            [_aperio_area(region) for region in drawn if region.get("NegativeROA") == "1"]
        )
        # An attribute is a name that the user gave, or the default "Description" with their words in it.
        described = [
            attribute.get("Value") or attribute.get("Name", "").removeprefix("Description")
            for attribute in layer.iterfind("Attributes/Attribute")
        ]
        for region in drawn:
            if region.get("NegativeROA") != "1":
                names = [
                    layer.get("Name"),
                    region.get("Text"),
                    *described,
                    f"layer {layer.get('Id', number)}",
                ]
                yield Region(next(filter(None, names)).strip(), _aperio_area(region) - holes)


def _aperio_area(region: Element) -> Geometry:
    area = _outline(region.findall("Vertices/Vertex"), two_make_a_box=region.get("Type", "0") != "0")
    if region.get("Type") != _APERIO_ELLIPSE or area.is_empty:
        return area
    left, top, right, bottom = area.bounds
    return scale(area.envelope.centroid.buffer(0.5), right - left, bottom - top)


def _outline(vertices: Sequence[Element], two_make_a_box: bool = False) -> Geometry:
    # ASAP writes the decimal mark of the computer's language.
    points = [[float(vertex.attrib[axis].replace(",", ".")) for axis in "XY"] for vertex in vertices]
    if len(points) == 2 and two_make_a_box:
        return _mended(shapely.box(*points[0], *points[1]))
    return _mended(shapely.Polygon(points if len(points) > 2 else None))


def _mended(geometry: Geometry) -> Geometry:
    """The area that an outline encloses, though it may cross itself, as freehand ones do."""
    if not (np.abs(shapely.get_coordinates(geometry)) <= MAX_SIDE).all():
        raise ValueError(f"a coordinate is not a number of pixels up to {MAX_SIDE:,}")
    return shapely.make_valid(geometry, method="structure", keep_collapsed=False).buffer(0)
