"""The `prepare.tiles` section."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from aliquot.study.data import Data
from aliquot.study.kinds import KindOptions
from aliquot.study.section import SettingsGroup
from aliquot_scorer.kinds.tiles.definition import (
    LARGEST_TILE,
    SMALLEST_TILE,
    Angle,
    FeatureChoices,
    Foreground,
)
from aliquot_scorer.kinds.tiles.encoder import Filter, Framing, Pooling

Side = Annotated[int, Field(ge=SMALLEST_TILE, le=LARGEST_TILE)]
Scale = Annotated[float, Field(ge=0.05, le=20)]
Wavelength = Annotated[float, Field(ge=2, le=64)]
Density = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(gt=0, le=1)]

_USUAL = FeatureChoices()


class EncoderInput(SettingsGroup):
    side: Side
    """The side in pixels to which the whole tile is resized."""
    mean: tuple[Density, Density, Density]
    """What is subtracted from red, green and blue, on a scale from 0 to 1."""
    std: tuple[Spread, Spread, Spread]
    """What they are then divided by."""
    filter: Filter = "bicubic"
    """How it is resized."""

    @property
    def framing(self) -> Framing:
        return Framing(self.side, self.side, 0, self.filter, self.mean, self.std)


class TilesOptions(KindOptions):
    sizes: tuple[Side, ...] = ()
    """Tile sides in pixels, each a view; the smaller are centre crops of the largest. By default 1024, 512
    and 256 for slides, and for images their own size and its halves down to 256."""
    microns_per_pixel: Scale | None = None
    """The scale of the tiles, to which slides are cut. If it is not given, slides are cut at 0.5 (20×)."""
    unstated_microns_per_pixel: Scale | None = None
    """The scale of slides that do not state their own. Without it they are refused."""
    tiles_per_slide: int | None = Field(100, ge=1)
    """The most tiles that one row of the manifest gives, drawn at random; null takes all."""
    min_tissue: float = Field(0.1, ge=0, lt=1)
    """A tile with a smaller share of stained pixels is blank, unless most tiles of some class are."""
    haematoxylin: tuple[Density, Density, Density] = _USUAL.haematoxylin
    """The stain's optical density in red, green and blue, for colour deconvolution."""
    eosin: tuple[Density, Density, Density] = _USUAL.eosin
    """Likewise for eosin. The defaults are ImageJ's "H&E" preset."""
    cooccurrence_step: int = Field(_USUAL.cooccurrence_step, ge=1, le=SMALLEST_TILE // 2)
    """The distance in pixels between the two pixels of a pair."""
    cooccurrence_angles: tuple[Angle, ...] = Field(_USUAL.cooccurrence_angles, min_length=1, max_length=4)
    """The directions of the pairs, in degrees. The texture measures are averaged over them."""
    wavelengths: tuple[Wavelength, Wavelength] = _USUAL.wavelengths
    """The shortest and longest period, in pixels, of the structure whose direction is measured."""
    foreground: Foreground = _USUAL.foreground
    """The side of the Triangle threshold that the area ratio and the fractal dimension describe."""
    encoder: str | None = Field(None, min_length=1)
    """A pretrained network whose embedding of each tile is a block beside the features: a name on the
    Hugging Face Hub (`NAME` or `NAME@REVISION`), a model's folder, or an ONNX file, pinned by hash."""
    encoder_pooling: Pooling | None = None
    """How the encoder's tokens become one vector. By default, as the model itself pools them."""
    encoder_input: EncoderInput | None = None
    """What an ONNX encoder takes, which its file does not say. Other encoders state it themselves."""

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.wavelengths[0] >= self.wavelengths[1]:
            raise ValueError("give `wavelengths` as [shortest, longest]")
        if np.linalg.norm(np.cross(self.haematoxylin, self.eosin)) < 0.01:
            raise ValueError("`haematoxylin` and `eosin` are too alike to be separated")
        if self._has_onnx_encoder and not self.encoder_input:
            raise ValueError(
                "an ONNX file does not say how its pictures are standardised. Set "
                "`prepare.tiles.encoder_input` as its authors do; for ImageNet's usage that is "
                "{side: 224, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}"
            )
        return self

    @property
    def _has_onnx_encoder(self) -> bool:
        return is_onnx(self.encoder or "")

    @property
    def choices(self) -> FeatureChoices:
        return FeatureChoices(**self.model_dump(include=set(FeatureChoices.__struct_fields__)))

    def idle(self, data: Data) -> Iterator[tuple[str, str]]:
        if self.encoder_pooling and not self.encoder:
            yield "encoder_pooling", "no encoder is set"
        if self.encoder_input and not self._has_onnx_encoder:
            yield "encoder_input", "the encoder is no ONNX file"


def is_onnx(encoder: str) -> bool:
    return encoder.lower().endswith(".onnx")
