import struct
import zlib
from contextlib import suppress
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.readers.image import UnreadableImage, read_image
from tests.tile_files import tissue


def saved(image, kind, **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "PNG", {}),
        ("RGBA", "PNG", {}),
        ("CMYK", "TIFF", {}),
        ("RGBA", "TIFF", {"compression": "tiff_lzw"}),
    ],
)
def test_lossless_forms_give_the_same_pixels(mode, kind, options):
    data = saved(Image.fromarray(tissue()).convert(mode), kind, **options)
    np.testing.assert_array_equal(read_image(BytesIO(data), "a"), tissue())


def test_sixteen_bits_a_colour_are_reduced_to_eight(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", tissue().astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif", "a"), tissue())


@pytest.mark.parametrize("mode", ["L", "LA", "I;16", "1"])
def test_grey_images_are_refused(mode):
    with pytest.raises(InputError, match="greyscale"):
        read_image(BytesIO(saved(Image.new(mode, (40, 40)), "PNG")), "a")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8000, 10_000, 100_000])
def test_an_oversized_image_is_refused_by_its_header(side):
    data = saved(Image.fromarray(tissue()), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(InputError, match="more than 50,000,000 pixels"):
        read_image(BytesIO(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]), "a")


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG"])
def test_a_file_cut_short_is_unreadable(kind):
    data = saved(Image.fromarray(tissue()), kind)
    with pytest.raises(UnreadableImage):
        read_image(BytesIO(data[: len(data) // 2]), "a")


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@given(st.sampled_from(["PNG", "TIFF", "JPEG"]), st.integers(0, 180), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_pixels_or_a_message(kind, at, noise):
    data = saved(Image.fromarray(tissue()), kind)
    with suppress(InputError):
        assert read_image(BytesIO(data[:at] + noise + data[at + len(noise) :]), "a").shape[2] == 3


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("form", ["tiff", "lzw", "planar", "png"])
def test_a_cameras_bits_in_a_sixteen_bit_file_keep_their_brightness(tmp_path, bits, form):
    samples, path = tissue().astype(np.uint16) << (bits - 8), tmp_path / "a"
    if form == "png":
        path.write_bytes(imagecodecs.png_encode(samples))
    elif form == "planar":
        tifffile.imwrite(path, np.moveaxis(samples, -1, 0), photometric="rgb", planarconfig="separate")
    else:
        tifffile.imwrite(path, samples, photometric="rgb", compression="lzw" if form == "lzw" else None)
    np.testing.assert_array_equal(read_image(path, "a"), tissue())
    with path.open("rb") as stream:
        np.testing.assert_array_equal(read_image(stream, "a"), tissue())
