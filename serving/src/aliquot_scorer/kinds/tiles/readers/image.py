"""Read one tile: a colour PNG, TIFF or JPEG."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, PLANAR_CONFIGURATION, TiffImageFile

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.allowance import PIXELS, spend

Pixels = NDArray[np.uint8]

FORMATS = ("PNG", "TIFF", "JPEG")
MAX_PIXELS = 50_000_000  # above any microscope camera's frame, and 200 MB when decoded


class UnreadableImage(InputError):
    """A damaged file. Ingest counts it and goes on."""


class GreyImage(UnreadableImage):
    """PNG optimisers save blank tiles so."""


def image_size(source: Path | BinaryIO, name: str) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with _opened(source, name) as image:
        return image.size


def read_image(source: Path | BinaryIO, name: str) -> Pixels:
    """Height × width × RGB. Transparent pixels become black, as areas outside a slide are."""
    with _opened(source, name) as image:
        spend(PIXELS, image.width * image.height, name)
        mode = "RGBA" if image.has_transparency_data else "RGB"
        is_tiff, is_planar = image.format == "TIFF", False
        if isinstance(image, TiffImageFile):
            is_deep = image.tag_v2.get(BITSPERSAMPLE, (8,))[0] == 16
            is_planar = image.tag_v2.get(PLANAR_CONFIGURATION) == 2
        else:
            is_deep = ";16" in str(image.tile[0].args)
        pixels = rgb_of(np.array(image if image.mode == mode else image.convert(mode)))
        # Pillow keeps the high bytes, which is right only for sixteen full bits of interleaved colours.
        if is_deep and (is_planar or pixels.max() < 64):
            return _eight_bits(_sixteen_bits(source, name, is_tiff, is_planar))
        return pixels


def _sixteen_bits(source: Path | BinaryIO, name: str, is_tiff: bool, is_planar: bool) -> NDArray[np.uint16]:
    import tifffile

    if not isinstance(source, Path):
        source.seek(0)
    content = source.read_bytes() if isinstance(source, Path) else source.read()
    try:
        if is_tiff:
            samples = tifffile.imread(BytesIO(content), key=0)
            return np.moveaxis(samples, 0, -1) if is_planar else samples
        from imagecodecs import png_decode

        return np.asarray(png_decode(content))
    except (ImportError, KeyError, ValueError, RuntimeError) as error:
        if "imagecodecs" not in str(error):
            raise ValueError(error) from None
        raise InputError(f"{name} has 16 bits a colour. Install the `slides` extra to read it.") from None


def _eight_bits(samples: NDArray[np.uint16]) -> Pixels:
    """Cameras fill 8, 10, 12 or 14 bits, and any stained tile is somewhere above a quarter of white."""
    colours = samples[..., :3]
    if samples.shape[2] > 3:
        colours = np.where(samples[..., 3:4] > 0, colours, 0)
    bits = max(8, int(colours.max()).bit_length())
    return (colours >> (bits + bits % 2 - 8)).astype(np.uint8)


def rgb_of(pixels: Pixels) -> Pixels:
    return pixels if pixels.shape[2] == 3 else np.where(pixels[..., 3:] > 0, pixels[..., :3], 0)


@contextmanager
def _opened(source: Path | BinaryIO, name: str) -> Iterator[ImageFile.ImageFile]:
    too_large = InputError(
        f"{name} has more than {MAX_PIXELS:,} pixels, the most for a tile. "
        "Cut it into tiles, or save it as a tiled TIFF, which is read as a whole slide."
    )
    try:
        with Image.open(source, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if Image.getmodebase(image.mode) == "L":
                raise GreyImage(
                    f"{name} is a greyscale image, but the stains are told by colour. Save it as RGB."
                )
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except UnidentifiedImageError:
        raise UnreadableImage(f"{name} is not a PNG, TIFF or JPEG image. Export the tile as one.") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
        raise UnreadableImage(
            f"{name} is damaged and cannot be decoded ({error}). Export it again."
        ) from None
