"""A scored slide as a picture, and as tiles that QuPath imports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from colorsys import hsv_to_rgb
from itertools import count
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.geometry import TileGeometry
from aliquot_scorer.kinds.tiles.readers.slide import Slide, is_slide
from aliquot_scorer.kinds.tiles.tiling import position_of

if TYPE_CHECKING:
    from aliquot_scorer.targets.base import Result

Colour = tuple[int, int, int]

# Okabe and Ito's colours, which colour-blind readers tell apart.
_CLASS_COLOURS = [(0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167),
                  (230, 159, 0), (86, 180, 233), (240, 228, 66), (60, 60, 60)]  # fmt: skip
_RAMP = np.array([(255, 250, 205), (253, 190, 90), (235, 90, 45), (150, 15, 70), (50, 0, 70)])  # 0 to 1
_PANEL, _GAP, _LINE = 600, 20, 28


def write_slide_maps(
    preparation: TileGeometry, path: Path, results: Sequence["Result"], folder: Path
) -> str | None:
    """Write a slide's heat map and GeoJSON, and say so. An image that is no slide has neither."""
    if not is_slide(path, path.name):
        return None
    with Slide(path, str(path)) as slide:
        span, overview = preparation.cut(slide).span, slide.overview(_PANEL)
    assumed = "" if preparation.microns_per_pixel else " (assumed: training did not state its scale)"
    grid = ceil(slide.width / span) * ceil(slide.height / span)
    summary = (
        f"{len(results):,} tiles of {preparation.size} pixels at {preparation.scale:g} microns per pixel"
        f"{assumed}; {grid - len(results):,} blank or out of bounds"
    )
    heat_map = _heat_map(overview, max(slide.width, slide.height), span, results, f"{path.name}: {summary}")
    picture, tiles = _free_names(folder, path.stem)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        heat_map.save(picture)
        tiles.write_bytes(msgspec.json.encode(_feature_collection(results, span)))
    except OSError as error:
        raise InputError(
            f"The maps cannot be written to {folder}: {error.strerror}. Choose another folder."
        ) from None
    return f"{path}: {summary}. Wrote {picture} and {tiles}."


def _free_names(folder: Path, stem: str) -> tuple[Path, Path]:
    """Slides in different folders may share a name, so no map is ever overwritten."""
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    pairs = ((folder / f"{name}.heatmap.png", folder / f"{name}.tiles.geojson") for name in stems)
    return next(pair for pair in pairs if not any(file.exists() for file in pair))


def _class_colours(results: Sequence["Result"]) -> dict[str, Colour]:
    def colours() -> Iterator[Colour]:
        yield from _CLASS_COLOURS
        for turn in count():
            red, green, blue = hsv_to_rgb(turn * 0.382 % 1, 0.8, 200)
            yield int(red), int(green), int(blue)

    return dict(zip(results[0].probabilities, colours(), strict=False))


def _feature_collection(results: Sequence["Result"], span: int) -> dict[str, Any]:
    colours, features = _class_colours(results), []
    for result in results:
        x, y = position_of(result.id)
        ring = [[x, y], [x + span, y], [x + span, y + span], [x, y + span], [x, y]]
        properties = {
            "objectType": "tile",
            "name": result.status,
            "classification": {"name": result.prediction, "color": colours[result.prediction]},
            "measurements": {f"p_{name}": value for name, value in result.probabilities.items()},
        }
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return {"type": "FeatureCollection", "features": features}


def _ramp(probability: float) -> Colour:
    red, green, blue = (np.interp(probability, np.linspace(0, 1, len(_RAMP)), part) for part in _RAMP.T)
    return round(red), round(green), round(blue)


def _heat_map(
    overview: Image.Image, longest: int, span: int, results: Sequence["Result"], title: str
) -> Image.Image:
    """The slide, the predicted classes, and each class's probability (of two classes, the second's)."""
    zoom = _PANEL / max(overview.size)
    overview = overview.resize((ceil(overview.width * zoom), ceil(overview.height * zoom)))
    corners = np.array([position_of(result.id) for result in results])
    boxes = (np.hstack([corners, corners + span]) * _PANEL // longest).tolist()
    grey = overview.convert("L").convert("RGB")

    def painted(colours: Sequence[Colour]) -> Image.Image:
        layer = grey.copy()
        pen = ImageDraw.Draw(layer)
        for box, colour in zip(boxes, colours, strict=True):
            pen.rectangle(box, colour)
        return Image.blend(grey, layer, 0.8)

    colours, shades = _class_colours(results), [_ramp(step / 100) for step in range(101)]
    predicted = painted([colours[result.prediction] for result in results])
    pen = ImageDraw.Draw(predicted)
    for (left, top, right, bottom), result in zip(boxes, results, strict=True):
        if result.status == "unfamiliar":
            pen.line((left, bottom, right, top), "white")
    panels = {"Slide": overview, "Predicted class (struck through: unfamiliar)": predicted}
    for name in list(colours)[len(colours) == 2 :]:
        panels[f"Probability of {name}"] = painted(
            [shades[round(100 * r.probabilities[name])] for r in results]
        )

    tiles, statuses = Counter(result.prediction for result in results), Counter(r.status for r in results)
    keys = {f"{name}: {tiles[name]:,}": colour for name, colour in colours.items()}
    counts = f"{statuses['uncertain']:,} uncertain, {statuses['unfamiliar']:,} unfamiliar"
    return _page([title, counts], keys, shades, panels)


def _page(
    titles: Sequence[str], keys: dict[str, Colour], shades: Sequence[Colour], panels: dict[str, Image.Image]
) -> Image.Image:
    font = ImageFont.load_default(18)
    width, height = next(iter(panels.values())).size
    across, down = max(width, 400) + _GAP, height + _LINE + _GAP
    columns = 3 if len(panels) in (3, 5, 6, 9) else 4
    legend = _GAP + _LINE * len(titles)
    top = legend + _LINE * ceil((len(keys) + 1) / columns) + _GAP
    wide = max(columns * across, ceil(font.getlength(titles[0])) + _GAP) + _GAP
    page = Image.new("RGB", (wide, top + ceil(len(panels) / columns) * down), "white")
    pen = ImageDraw.Draw(page)

    def write(x: int, y: int, text: str) -> None:
        pen.text((x, y), " ".join(text.split()), "black", font)

    def cell(position: int, first: int, pitch: int) -> tuple[int, int]:
        return _GAP + position % columns * across, first + position // columns * pitch

    for line, text in enumerate(titles):
        write(_GAP, _GAP + line * _LINE, text)
    for position, (text, colour) in enumerate(keys.items()):
        x, y = cell(position, legend, _LINE)
        pen.rectangle((x, y + 2, x + 18, y + 20), colour)
        write(x + 26, y, text)
    x, y = cell(len(keys), legend, _LINE)
    write(x, y, "Probability  0")
    page.paste(Image.fromarray(np.array([shades], dtype=np.uint8)).resize((200, 18)), (x + 120, y + 2))
    write(x + 326, y, "1")
    for position, (text, panel) in enumerate(panels.items()):
        x, y = cell(position, top, down)
        write(x, y, text)
        page.paste(panel, (x, y + _LINE))
    return page
