"""The one plotting style, and the way from a drawing function to a figure."""

import io
import re
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from aliquot.report.blocks import Figure
from aliquot.report.faults import fault_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any  # an analysis that is only run draws nothing, and need not wait for matplotlib

BLUE, ORANGE, GREEN, GREY, PALE, INK = "#1f6796", "#c8571b", "#2a8a6b", "#7b8691", "#dde3e8", "#1d2730"
COLOURS = (BLUE, ORANGE, GREEN, "#a8508f", "#c79a12", "#58a9d6", "#6b4f3a", GREY, "#5b4bb7", "#8aa62c")
HALF, WIDE = (4.3, 3.4), (9.6, 3.2)  # inches; two half figures stand side by side

_SVG_DPI = 72
_PAGE_FONTS = "'Helvetica Neue', Arial, 'Liberation Sans', sans-serif"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # one in a label would blank the figure
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column may be called `$x$`
    "svg.fonttype": "none",
    "svg.hashsalt": "aliquot",
    "font.sans-serif": ["DejaVu Sans"],  # ships with matplotlib, so every machine measures alike
    "font.size": 9.5,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares measuring every tick
    "text.color": INK,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "figure.subplot.wspace": 0.3,
    "figure.subplot.hspace": 0.4,
}


def figure(
    name: str,
    caption: str,
    data: Mapping[str, Any],
    draw: Callable[..., object],
    size: tuple[float, float] = HALF,
    panels: tuple[int, int] = (1, 1),
) -> Figure:
    """Call `draw` with one Axes per panel. Margins are fitted afterwards, so it needs no layout engine."""
    try:
        text, fault = drawn(draw, size, panels).decode(), None
    except Exception as error:
        text, fault = "", fault_of("figure", error)
    return Figure(name, caption, text, data, wide=size[0] > HALF[0], fault=fault)


def drawn(
    draw: Callable[..., object],
    size: tuple[float, float],
    panels: tuple[int, int] = (1, 1),
    kind: str = "svg",
) -> bytes:
    """The drawing as the content of an `svg` or `png` file."""
    from matplotlib import style
    from matplotlib.figure import Figure as Canvas

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        if kind == "svg":  # the browser sets the text, in its own fonts
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas, file = Canvas(figsize=size), io.BytesIO()
        draw(*canvas.subplots(*panels, squeeze=False).flat)
        extent = _extent(canvas) if kind == "svg" else "tight"
        canvas.savefig(
            file, format=kind, dpi=150, bbox_inches=extent, metadata={"Date": None, "Creator": None}
        )
    if kind != "svg":
        return file.getvalue()
    return (
        _NOT_XML.sub("", file.getvalue().decode()).replace("'DejaVu Sans', sans-serif", _PAGE_FONTS).encode()
    )


def _extent(canvas: Any) -> Any:
    """What `bbox_inches="tight"` finds, without drawing everything once more to find it."""
    from matplotlib import rcParams
    from matplotlib.backends.backend_svg import RendererSVG

    canvas.set_dpi(_SVG_DPI)
    width, height = canvas.get_size_inches() * _SVG_DPI
    renderer = RendererSVG(width, height, io.StringIO())
    return canvas.get_tightbbox(renderer).padded(rcParams["savefig.pad_inches"])


def colour(position: int) -> str:
    """The colour of a class: of two, the positive one is orange."""
    return COLOURS[position % len(COLOURS)]


def colour_scale(*colours: str) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("scale", colours)
