from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest

from aliquot.cohort.build import read_cohort, read_external
from aliquot.kinds.tiles import extraction
from aliquot.kinds.tiles.pixels import tile_pixels
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.features import tile_features
from aliquot_scorer.kinds.tiles.measure import TileFault
from tests.tile_files import damage_block, glass, tissue, write_boxes, write_image, write_slide


def study_of(folder, manifest, data=None, **options):
    study = StudyFolder(folder)
    data = {"path": str(manifest), "kind": "tiles", "label": "diagnosis", "patient": "patient"} | (data or {})
    vars(study)["settings"] = Settings(data=data, prepare={"tiles": options}, compute={"jobs": 1})
    return study


def listed(folder, rows, header="file,patient,diagnosis", data=None, **options):
    (folder / "m.csv").write_text("\n".join([header, *rows]))
    return study_of(folder, "m.csv", {"positive": "b"} | (data or {}), **options)


def images(folder, pixels=tissue, labels="ab", side=64):
    return [
        f"{write_image(folder / f'{label}{n}.png', pixels(side, 10 * ord(label) + n)).name},p{n // 2},{label}"
        for label in labels
        for n in range(4)
    ]


def slides(folder, count=4):
    return [
        f"{write_slide(folder / f's{n}.tif', tissue(150, n)).name},p{n},{'ab'[n % 2]}" for n in range(count)
    ]


def reasons(cohort):
    return Counter(exclusion.reason for exclusion in cohort.exclusions)


def test_a_slide_that_is_left_out_is_not_counted_as_a_tile(tmp_path):
    rows = [*images(tmp_path, labels="abc"), f"{write_slide(tmp_path / 's.svs', tissue(150, 0)).name},p9,c"]
    cohort = read_cohort(listed(tmp_path, rows, data={"classes": {"a": ["a"], "b": ["b"]}}))
    assert (cohort.left_out.total(), cohort.files_left_out.total()) == (4, 1)


def test_faulty_images_are_counted_and_left_out(tmp_path):
    faulty = {
        "flat.png": np.full((64, 64, 3), 255, np.uint8),
        "glass.png": glass(),
        "edge.png": np.pad(tissue()[:40], ((0, 24), (0, 0), (0, 0))),
        "small.png": tissue()[:40],
        "grey.png": tissue()[..., 0],
    }
    rows = images(tmp_path) + [f"{write_image(tmp_path / n, p).name},p0,a" for n, p in faulty.items()]
    (tmp_path / "cut.png").write_bytes((tmp_path / "a0.png").read_bytes()[:900])
    cohort = read_cohort(listed(tmp_path, [*rows, "cut.png,p0,a"]))
    assert cohort.rows.tolist() == list(range(8)) and list(cohort.views) == ["64px"]
    assert {each.id: each.reason for each in cohort.exclusions} == {
        "flat.png": TileFault.FLAT, "glass.png": TileFault.GLASS, "edge.png": TileFault.OUTSIDE,
        "small.png": TileFault.SMALL, "grey.png": TileFault.GREY, "cut.png": TileFault.UNREADABLE,
    }  # fmt: skip


def test_a_class_of_glass_is_a_class(tmp_path):
    cohort = read_cohort(
        listed(tmp_path, images(tmp_path, labels="a") + images(tmp_path, glass, "e"), data={"positive": "e"})
    )
    assert not cohort.exclusions and cohort.views["64px"].preparation.min_tissue == 0
    assert any("'e' hold next to no tissue" in finding.message for finding in cohort.findings)


def test_every_view_holds_what_its_preparation_gives_when_scoring(tmp_path):
    study = listed(tmp_path, images(tmp_path, side=97), data={"external": {"same": "m.csv"}}, sizes=[33, 64])
    cohort = read_cohort(study_of(tmp_path, "m.csv", {"positive": "b"}, sizes=[33, 64]))
    assert list(cohort.views) == ["64px", "33px"]
    for name, view in cohort.views.items():
        (batch,) = view.preparation.from_file(tmp_path / "a1.png", "a1.png")
        assert not batch.unfamiliar
        np.testing.assert_array_equal(batch.matrix[0], view.matrix[1])
        (external,) = read_external(study, "same", view.preparation, cohort.target).views.values()
        np.testing.assert_array_equal(external.matrix, view.matrix)
        pixels = tile_pixels(study, cohort, 1, name)
        np.testing.assert_array_equal(tile_features(pixels, view.preparation.choices), view.matrix[1])


def test_slides_are_tiled_and_their_faults_counted(tmp_path):
    rows, pixels = slides(tmp_path), tissue(150)
    pixels[:64, :64] = glass()
    damage_block(write_slide(tmp_path / "s0.tif", pixels, compression="zlib"), 1)
    study = listed(tmp_path, rows, sizes=[64, 32])
    cohort = read_cohort(study)
    assert np.bincount(cohort.rows).tolist() == [2, 4, 4, 4]
    assert reasons(cohort) == {TileFault.OUTSIDE: 20, TileFault.GLASS: 1, TileFault.UNREADABLE: 1}
    assert cohort.ids[0] == "s0.tif_x0_y64"
    np.testing.assert_array_equal(tile_pixels(study, cohort, 0, "32px"), pixels[80:112, 16:48])
    assert np.bincount(read_cohort(listed(tmp_path, rows, sizes=[64], tiles_per_slide=3)).rows).tolist() == [
        2,
        3,
        3,
        3,
    ]


def test_only_new_or_changed_slides_are_measured(tmp_path):
    rows = slides(tmp_path, 5)

    def measured(rows, **options):
        with patch.object(extraction, "_measure_slide", wraps=extraction._measure_slide) as spy:
            read_cohort(listed(tmp_path, rows, sizes=[64], tiles_per_slide=1, **options))
        return [call.args[0].name for call in spy.call_args_list]

    assert len(measured(rows[1:])) == 4
    assert measured(rows) == ["s0.tif"]
    write_slide(tmp_path / "s2.tif", tissue(150, 9))
    (tmp_path / "s3.tif").touch()
    assert measured(rows) == ["s2.tif"]
    assert len(measured(rows, cooccurrence_step=2)) == 5


@pytest.fixture
def annotated(tmp_path):
    """Reads two slides with a box of tumour and one of stroma, as rows that end in each of `endings`."""
    slides(tmp_path, 2)
    write_boxes(
        tmp_path / "r.json",
        ("Tumor", 10, 5, 74, 69),
        ("Stroma", 80, 70, 144, 134),
        ("Stroma", 900, 0, 964, 64),
    )

    def read(*endings):
        rows = [f"s{n}.tif,p{n},r.json,{ending}" for n in range(2) for ending in endings]
        header, data = "file,patient,annotations,diagnosis,region", {"positive": endings[0].split(",")[0]}
        return read_cohort(listed(tmp_path, rows, header, data, sizes=[64]))

    return read


@pytest.mark.parametrize("endings", [("tumor,", "stroma,"), ("y,Tumor", "x,fat|stroma")])
def test_a_row_takes_the_regions_of_its_label_or_those_it_names(annotated, endings):
    cohort = annotated(*endings)
    assert cohort.ids[:2].tolist() == ["s0.tif_x10_y5", "s0.tif_x80_y70"]
    assert cohort.labels.tolist() == [1, 0, 1, 0]
    assert reasons(cohort) == {TileFault.OUTSIDE: 2}


def test_the_same_tiles_under_two_labels_are_refused(annotated):
    with pytest.raises(InputError, match=r"row 3: the slide s0\.tif is also in row 2, with the same tiles"):
        annotated("x,", "y,")


def test_annotations_of_another_slide_are_pointed_out(tmp_path):
    rows = [f"{row}," for row in slides(tmp_path)]
    write_boxes(tmp_path / "far.json", ("a", 5000, 5000, 5128, 5064))
    study = listed(
        tmp_path, [*rows, "s0.tif,p0,a,far.json"], "file,patient,diagnosis,annotations", sizes=[64]
    )
    messages = [finding.message for finding in read_cohort(study).findings if finding.urgent]
    assert any("No tile could be taken from 's0.tif, row 6'" in message for message in messages)


def test_one_slide_as_two_patients_is_refused(tmp_path):
    slides(tmp_path, 1)
    write_boxes(tmp_path / "r.json", ("a", 0, 0, 64, 64), ("b", 64, 0, 128, 64))
    rows = ["s0.tif,p0,a,r.json", "./s0.tif,p1,b,r.json"]
    with pytest.raises(InputError, match="as another patient's"):
        read_cohort(listed(tmp_path, rows, "file,patient,diagnosis,annotations"))


def test_a_cohort_without_a_usable_tile_names_the_causes(tmp_path):
    with pytest.raises(InputError, match=r"no tile of 256 pixels is usable \(8 smaller than the tile size\)"):
        read_cohort(listed(tmp_path, images(tmp_path), sizes=[256]))


@pytest.mark.cohorts
def test_kathers_fat_and_background_are_kept(tmp_path, cohorts):
    cohort = read_cohort(study_of(tmp_path, cohorts / "kather2016/samples.csv"))
    assert cohort.views["150px"].matrix.shape == (121, 56)


@pytest.mark.cohorts
def test_a_class_with_one_slide_is_refused(tmp_path, cohorts):
    with pytest.raises(InputError, match=r"'PTC' has a single patient \(slide\)"):
        read_cohort(study_of(tmp_path, cohorts / "thyhister/samples.csv", sizes=[64]))


def test_a_folder_in_place_of_an_image_is_named(tmp_path):
    (tmp_path / "more").mkdir()
    with pytest.raises(InputError, match="row 10: more is a folder"):
        read_cohort(listed(tmp_path, [*images(tmp_path), "more,p9,a"]))
