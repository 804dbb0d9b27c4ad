import json
from collections import Counter
from math import pi

import pytest
import shapely

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.readers.annotations import area_of, read_annotations
from tests.tile_files import write_boxes

SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]]


@pytest.fixture
def areas(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a").write_text(text, encoding)
        return [(region.name, region.area.area) for region in read_annotations(tmp_path / "a", "a")]

    return read


def feature(properties, kind="Polygon", coordinates=(SQUARE,)):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def points(tag, corners):
    return "".join(f'<{tag} X="{x}" Y="{y}"/>' for x, y in corners)


def aperio_region(corners, attributes=""):
    return f"<Region {attributes}><Vertices>{points('Vertex', corners)}</Vertices></Region>"


def test_geojson_of_old_and_new_qupath(areas):
    features = [
        feature({"name": "first", "classification": {"name": "Tumor"}}),
        feature({"classification": {"names": ["Tumor", "Positive"]}}, "MultiPolygon", [[SQUARE]]),
        feature({"name": "holed"}, coordinates=[SQUARE, [[1, 1], [3, 1], [3, 3], [1, 3], [1, 1]]]),
        feature(None, coordinates=[[[0, 0], [10, 10], [10, 0], [0, 10], [0, 0]]]),  # crosses itself
        feature({"name": "ruler"}, "LineString", SQUARE[:2]),
        feature({"objectType": "cell"}),
    ]
    expected = [("Tumor", 100), ("Tumor: Positive", 100), ("holed", 96), ("", 50)]
    assert areas(json.dumps(features)) == expected
    assert areas(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8-sig") == expected
    assert areas(json.dumps(features[0])) == expected[:1]


def test_aperio_layers_with_holes_ellipses_and_rulers(areas):
    first = aperio_region(SQUARE) + aperio_region([[1, 1], [3, 3]], 'Type="1" NegativeROA="1"')
    second = aperio_region([[0, 0], [20, 10]], 'Type="2"') + aperio_region(SQUARE, 'Type="4"')
    text = (
        f'<?xml version="1.0" encoding="UTF-16"?><Annotations><Annotation Name="Kapsel ä"><Regions>{first}'
        f'</Regions></Annotation><Annotation Id="7"><Regions>{second}</Regions></Annotation></Annotations>'
    )
    assert areas(text, "utf-16") == [("Kapsel ä", 96), ("layer 7", pytest.approx(50 * pi, rel=0.01))]


def test_asap_with_decimal_commas(areas):
    corners = points("Coordinate", [[0, 0], ["10,5", 0], ["10,5", 10], [0, 10]])
    drawn = "".join(
        f'<Annotation Type="{kind}" PartOfGroup="{group}"><Coordinates>{corners}</Coordinates></Annotation>'
        for kind, group in [("Rectangle", "tumour"), ("PointSet", "cells"), ("Spline", "None")]
    )
    text = f"<ASAP_Annotations><Annotations>{drawn}</Annotations></ASAP_Annotations>"
    assert areas(text) == [("tumour", 105), ("", 105)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><Annotations>&b;</Annotations>', "DTD or entities"),
        ("<Annotations><Annotation>", "cut short"),
        ("<svg/>", "another kind"),
        ("x,y\n1,2", "neither XML nor GeoJSON"),
        pytest.param("[" * 100_000, "neither XML nor GeoJSON", id="deep"),
        ('{"a": 1}', "malformed"),
        ("[1]", "malformed"),
        (json.dumps(feature({}, coordinates=[[[0, 0], [1e30, 0], [1, 1]]])), "coordinate"),
        (json.dumps(feature({}, "Blob")), "malformed"),
    ],
)
def test_bad_files_name_their_fault(areas, text, cause):
    with pytest.raises(InputError, match=cause):
        areas(text)


def test_the_smaller_region_owns_an_overlap(tmp_path):
    boxes = ("tumour", 0, 0, 100, 100), ("necrosis", 10, 10, 30, 30), ("tumour", 50, 0, 150, 100)
    regions = read_annotations(write_boxes(tmp_path / "a", *boxes), "a")
    assert [area_of(regions, names).area for names in (["tumour"], ["necrosis"])] == [14_600, 400]


@pytest.mark.cohorts
def test_real_files_are_read(cohorts):
    def read(name):
        return read_annotations(cohorts / "wsi-annotations" / name, name)

    assert Counter(region.name for region in read("qupath05.geojson")) == {"I": 2, "UT": 1}
    assert Counter(region.name for region in read("tiles.asap.xml")) == {
        "aberrant_positive_columnar": 116,
        "unsure": 20,
    }
    # One slide's regions, as two programs saved them.
    aperio, qupath = (read(f"TCGA-EJ-5519-01Z-00-DX1.{ending}") for ending in ("aperio.xml", "qupath.json"))
    assert [region.name for region in aperio] == ["CaP", "layer 3", "layer 4"]
    assert [region.name for region in qupath] == ["Tumor", "Other", "Negative"]
    for one, other in zip(aperio, [qupath[0], qupath[2], qupath[1]], strict=True):
        assert (one.area ^ other.area).area < 1e-4 * one.area.area


def square(side, at=0, **properties):
    geometry = shapely.geometry.mapping(shapely.box(at, at, at + side, at + side))
    return {"type": "Feature", "geometry": geometry, "properties": properties}


@pytest.mark.parametrize(
    "made",
    [
        square(9, objectType="tile"),
        square(9, object_type="cell"),
        square(9, objectType="tmaCore"),
        square(9) | {"id": "PathDetectionObject"},
    ],
)
def test_what_qupath_made_is_no_hole_and_what_was_drawn_inside_a_region_is(tmp_path, made):
    inner = [made, square(20, 50, objectType="annotation", name="Necrosis")]
    outer = square(100, objectType="annotation", name="Tumor", childObjects=inner)
    root = {"type": "Feature", "properties": {"objectType": "root", "childObjects": [outer, made]}}
    (tmp_path / "a").write_text(json.dumps(root))
    regions = read_annotations(tmp_path / "a", "a")
    assert [region.name for region in regions] == ["Tumor", "Necrosis"]
    assert area_of(regions, ["Tumor"]).area == 100**2 - 20**2


def test_each_programs_coordinates_on_a_slide_that_maps_the_whole_glass(tmp_path):
    corners = "".join(f'<Coordinate X="{x}" Y="{y}"/>' for x, y in [(300, 500), (310, 500), (310, 510)])
    asap = f'<Annotation Type="Polygon"><Coordinates>{corners}</Coordinates></Annotation>'
    for content in (
        f"<ASAP_Annotations><Annotations>{asap}</Annotations></ASAP_Annotations>",
        json.dumps(square(10)),
    ):
        (tmp_path / "a").write_text(content)
        assert read_annotations(tmp_path / "a", "a", (300, 500))[0].area.bounds == (0, 0, 10, 10)
    (tmp_path / "a").write_text("<Annotations/>")
    with pytest.raises(InputError, match="does not say where on a Leica"):
        read_annotations(tmp_path / "a", "a", (300, 500))
