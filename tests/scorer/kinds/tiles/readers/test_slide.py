import numpy as np
import pytest
import tifffile
from PIL import Image

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.readers.slide import Cut, Slide, is_slide, scan_origin
from tests.tile_files import tissue, write_image, write_slide


def test_a_tiff_is_a_slide_by_its_pyramid_or_size(tmp_path):
    assert is_slide(write_slide(tmp_path / "upload", tissue(256)), "Pyramid.TIF")
    assert is_slide(write_slide(tmp_path / "a.tif", np.tile(tissue(), (1, 33, 1)), levels=[1]), "a.tif")
    assert not is_slide(write_slide(tmp_path / "b.tif", tissue(256), levels=[1]), "b.tif")
    assert not is_slide(write_image(tmp_path / "c.tif", tissue()), "c.tif")


@pytest.mark.parametrize(
    ("own", "wanted", "cut"),
    [
        (0.499, 0.5, Cut(32, level=0, read=32, span=32)),
        (0.252, 0.5, Cut(32, level=0, read=64, span=64)),
        (0.252, 1.0, Cut(32, level=1, read=32, span=128)),
        (0.25, 0.375, Cut(32, level=0, read=48, span=48)),
    ],
)
def test_tiles_cover_the_stated_scale(tmp_path, own, wanted, cut):
    pixels = tissue(256)
    with Slide(write_slide(tmp_path / "s.tif", pixels, own), "s") as slide:
        assert slide.cut(32, wanted, None) == cut
        tile = slide.tile(64, 128, cut)
    region = Image.fromarray(pixels[128 : 128 + cut.span, 64 : 64 + cut.span])
    expected = region.resize((32, 32), Image.Resampling.BICUBIC)
    assert np.abs(tile - np.array(expected, dtype=int)).mean() < 4


def test_a_slide_of_unknown_or_too_coarse_scale_is_refused(tmp_path):
    with Slide(write_slide(tmp_path / "s.tif", tissue(256), None), "s") as slide:
        assert slide.cut(32, 0.5, 0.25).span == 64
        with pytest.raises(InputError, match="does not state its µm per pixel"):
            slide.cut(32, 0.5, None)
        with pytest.raises(InputError, match="too coarse"):
            slide.cut(32, 0.5, 1.0)
    with Slide(write_slide(tmp_path / "screen.tif", tissue(256), 25400 / 72), "s") as slide:
        assert slide.microns_per_pixel is None


def test_an_overview_without_a_pyramid_is_put_together_from_blocks(tmp_path):
    pixels = np.tile(tissue(150), (1, 16, 1))
    with Slide(write_slide(tmp_path / "s.tif", pixels, levels=[1]), "s") as slide:
        np.testing.assert_array_equal(slide.overview(400), Image.fromarray(pixels).reduce(6))


def test_files_that_are_no_colour_slide_are_refused(tmp_path):
    (tmp_path / "a.svs").write_text("not a slide")
    with pytest.raises(InputError, match="cannot be read as a slide"):
        Slide(tmp_path / "a.svs", "a.svs")
    with pytest.raises(InputError, match="not an 8-bit RGB slide"):
        Slide(write_slide(tmp_path / "grey.tif", tissue(256)[..., 0]), "grey.tif")
    tifffile.imwrite(tmp_path / "strip.tif", np.zeros((16, 9000, 3), np.uint8))
    with pytest.raises(InputError, match="too large to stream"):
        Slide(tmp_path / "strip.tif", "strip.tif")


def test_a_vast_slide_without_content_is_refused(tmp_path):
    blocks = [np.zeros((1024, 1024, 3), np.uint8)] + [None] * 9999
    shape, path = (102_400, 102_400, 3), tmp_path / "s.tif"
    tifffile.imwrite(path, iter(blocks), shape=shape, dtype=np.uint8, tile=(1024, 1024), compression="zlib")
    with pytest.raises(InputError, match="all but empty"):
        Slide(path, "s.tif")


@pytest.mark.cohorts
def test_an_aperio_slide_gives_the_reference_pixels(cohorts):
    with Slide(cohorts / "wsi-cmu-small/CMU-1-Small-Region.svs", "s") as slide:
        assert (slide.width, slide.height, slide.microns_per_pixel) == (2220, 2967, 0.499)
        tile = slide.tile(984, 1384, slide.cut(256, 0.5, None))
    np.testing.assert_array_equal(tile, Image.open(cohorts / "imagej-reference/cmu-256.png"))


def write_ome(path, pixels, axes, **metadata):
    options = {"tile": (64, 64), "photometric": "rgb" if "S" in axes else "minisblack"}
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for step in (1, 2):
            level = pixels[::step, ::step]
            more = {"subifds": 1, "metadata": {"axes": axes, **metadata}} if step == 1 else {"subfiletype": 1}
            tiff.write(level if axes == "YXS" else np.moveaxis(level, -1, 0), **options, **more)
    return path


@pytest.mark.parametrize(
    ("axes", "metadata"),
    [
        ("YXS", {"PhysicalSizeX": 0.5}),
        ("SYX", {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"}),
        ("CYX", {"PhysicalSizeX": 0.5, "Channel": {"Name": ["Red", "Green", "Blue"]}}),
    ],
)
def test_an_ome_tiff_gives_its_pixels_at_its_scale(tmp_path, axes, metadata):
    pixels = tissue(256)[:192]
    with Slide(write_ome(tmp_path / "s.ome.tif", pixels, axes, **metadata), "s") as slide:
        assert (slide.width, slide.height, slide.microns_per_pixel) == (256, 192, 0.5)
        np.testing.assert_array_equal(slide.tile(96, 32, slide.cut(32, 0.5, None)), pixels[32:64, 96:128])
        np.testing.assert_array_equal(slide.tile(64, 0, slide.cut(32, 1, None)), pixels[:64:2, 64:128:2])


@pytest.mark.parametrize("metadata", [{}, {"Channel": {"Name": ["DAPI", "FITC", "Cy5"]}}])
def test_a_fluorescence_slide_is_refused(tmp_path, metadata):
    with pytest.raises(InputError, match=r"not an 8-bit RGB slide.*fluorescence"):
        Slide(write_ome(tmp_path / "s.ome.tif", tissue(256), "CYX", **metadata), "s")


def test_a_ventana_slide_is_named_and_refused(tmp_path):
    with pytest.raises(InputError, match="Ventana BIF"):
        Slide(write_slide(tmp_path / "s.bif", tissue(256)), "s.BIF")


@pytest.mark.parametrize(("written", "scale"), [("0,252000", 0.252), ("0.5", 0.5), ("n/a", None)])
def test_aperios_scale_in_any_language(tmp_path, written, scale):
    header = f"Aperio Image Library v12\n256x256|AppMag = 20|MPP = {written}"
    with Slide(write_slide(tmp_path / "s.svs", tissue(256), None, [1], description=header), "s") as slide:
        assert slide.microns_per_pixel == scale


def test_a_leica_slide_begins_where_its_scan_does(tmp_path):
    def image(page, side, nanometres, left, top):
        return f"""<image name="{page}"><creationDate>2020</creationDate><device model="m" version="1"/>
        <pixels sizeX="{side}" sizeY="{side}"><dimension sizeX="{side}" sizeY="{side}" r="0" ifd="{page}"/>
        <dimension sizeX="{side // 2}" sizeY="{side // 2}" r="1" ifd="{page + 1}"/></pixels>
        <view sizeX="{nanometres}" sizeY="{nanometres}" offsetX="{left}" offsetY="{top}"/>
        <scanSettings><objectiveSettings><objective>20</objective></objectiveSettings><illuminationSettings>
        <numericalAperture>0.4</numericalAperture><illuminationSource>brightfield</illuminationSource>
        </illuminationSettings></scanSettings></image>"""

    images = image(0, 128, 1_024_000, 0, 0) + image(2, 256, 128_000, 150_000, 250_000)
    header = (
        '<?xml version="1.0"?><scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">'
        f'<collection sizeX="1024000" sizeY="1024000">{images}</collection></scn>'
    )
    pixels, path = tissue(256), tmp_path / "s.scn"
    with tifffile.TiffWriter(path) as tiff:
        for page, level in enumerate([tissue(128), tissue(64), pixels, pixels[::2, ::2]]):
            tiff.write(level, tile=(64, 64), metadata=None, description=None if page else header)
    assert scan_origin(path, "s") == (300, 500)
    with Slide(path, "s") as slide:
        assert (slide.width, slide.height) == (256, 256)
        np.testing.assert_array_equal(slide.tile(96, 32, slide.cut(32, 0.5, None)), pixels[32:64, 96:128])
        np.testing.assert_array_equal(slide.overview(128), pixels[::2, ::2])
