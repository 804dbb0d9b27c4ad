"""The `prepare.spectra` section."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat, field_validator

from aliquot.study.data import Data
from aliquot.study.kinds import KindOptions
from aliquot.study.section import SettingsGroup
from aliquot_scorer.kinds.spectra.steps import Baseline, Normalisation, Smoothing

ViewName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]{0,39}$")]
# A view's setting: the step that it tunes, and the methods that read it.
_TUNES = {
    "baseline_order": ("baseline", ("poly", "modpoly", "imodpoly")),
    "baseline_lam": ("baseline", ("asls", "arpls", "airpls")),
    "spline_lam": ("smoothing", ("spline",)),
    "window": ("smoothing", ("savgol",)),
}


class SpectraView(SettingsGroup):
    """One preparation. Its steps run in the order of these keys."""

    baseline: Baseline = "none"
    """The pybaselines method whose baseline is subtracted."""
    baseline_order: int = Field(default=5, ge=0, le=12)
    """The degree of the `poly`, `modpoly` and `imodpoly` baselines."""
    baseline_lam: FiniteFloat | None = Field(default=None, gt=0)
    """The stiffness of the `asls`, `arpls` and `airpls` baselines. By default, (50 cm-1 / step)^4."""
    smoothing: Smoothing = "none"
    """A cubic smoothing spline, or a quadratic Savitzky-Golay filter."""
    spline_lam: FiniteFloat = Field(default=100.0, gt=0)
    """The spline's penalty on curvature, with the axis in cm-1. Larger is smoother."""
    window: FiniteFloat = Field(default=14.0, gt=0)
    """The width of the Savitzky-Golay filter in cm-1; it spans five points at least."""
    derivative: int = Field(default=0, ge=0, le=2)
    """Replaces the spectrum by its first or second derivative."""
    subtract_minimum: bool = False
    """Subtracts each spectrum's lowest value."""
    normalise: Normalisation = "none"
    """Scales each spectrum to a sum of 1, to length 1, to mean 0 and deviation 1, or to the range 0 to 1."""


class SpectraOptions(KindOptions):
    column: str | None = None
    """The title of the samples' column, block or variable, where a file has others. `*` is any text."""
    crop: list[tuple[FiniteFloat, FiniteFloat]] = []
    """The range to keep in cm-1, `[600, 1800]`, or a list of ranges. By default, what all spectra cover."""
    step: FiniteFloat | None = Field(default=None, ge=0.01)
    """The spacing in cm-1 of the grid that spectra are resampled to. By default, the data's own."""
    despike: bool = True
    """Repairs cosmic-ray spikes. They are counted either way."""
    drop: list[Literal["saturated", "spiked"]] = []
    """Faults that leave a spectrum out of the cohort. Empty and flat spectra are always left out."""
    views: dict[ViewName, SpectraView] = Field(
        {
            "corrected": SpectraView(baseline="arpls", smoothing="savgol", normalise="vector"),
            "derivative": SpectraView(smoothing="savgol", window=22, derivative=1, normalise="vector"),
            "scaled": SpectraView(normalise="snv"),
        },
        min_length=1,
    )
    """Name: preparation. The search compares them. Views that you give replace all of the default ones."""

    @field_validator("crop", mode="before")
    @classmethod
    def _one_range_or_several(cls, value: Any) -> Any:
        is_one_range = isinstance(value, list) and value and not isinstance(value[0], list | tuple)
        return [value] if is_one_range else value

    @field_validator("crop")
    @classmethod
    def _rising(cls, ranges: list[tuple[float, float]]) -> list[tuple[float, float]]:
        if any(low >= high for low, high in pairwise(limit for pair in ranges for limit in pair)):
            raise ValueError("give each range as [low, high], in rising order and without overlap")
        return ranges

    def idle(self, data: Data) -> Iterator[tuple[str, str]]:
        for name, view in self.views.items():
            for key, (step, methods) in _TUNES.items():
                if getattr(view, step) not in methods and getattr(view, key) != getattr(SpectraView(), key):
                    yield f"views.{name}.{key}", f"it is for the {step} {' or '.join(methods)}"
