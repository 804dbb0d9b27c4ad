"""Which features a tile has, and the choices that their definitions leave open."""

from typing import Literal

import msgspec

CHANNELS = ("8b", "8bw", "RED", "EOSIN")
MEASURES = (
    *("mean", "sd", "skewness", "kurtosis"),
    *("asm", "idm", "contrast", "correlation", "entropy"),
    *("helmholtz_sd", "helmholtz_skewness", "helmholtz_kurtosis"),
    *("tc_ratio", "fractal_dimension"),
)
FEATURES = tuple(f"{channel}_{measure}" for channel in CHANNELS for measure in MEASURES)
FEATURE_BLOCK, EMBEDDING = "features", "embedding"  # the two blocks of a tile that is also encoded

SMALLEST_TILE, LARGEST_TILE = 32, 2048  # pixels a side

Stain = tuple[float, float, float]
Angle = Literal[0, 45, 90, 135]
Foreground = Literal["dark", "bright"]


class FeatureChoices(msgspec.Struct, frozen=True):
    # The "H&E" preset of ImageJ's Colour Deconvolution.
    haematoxylin: Stain = (0.644211, 0.716556, 0.266844)
    eosin: Stain = (0.092789, 0.954111, 0.283111)
    cooccurrence_step: int = 1
    cooccurrence_angles: tuple[Angle, ...] = (0, 45, 90, 135)
    wavelengths: tuple[float, float] = (2.0, 12.0)
    foreground: Foreground = "dark"
