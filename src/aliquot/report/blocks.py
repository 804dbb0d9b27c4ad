"""What a section is made of. All text is plain: the page escapes it."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aliquot.evidence.intervals import Estimate

_HALF_A_ROW = 390  # points, with some shrinking


@dataclass(frozen=True)
class _Private:
    # What the shareable edition shows in its place: nothing, until `sharing` has declared something.
    stand_ins: "tuple[Block, ...] | None" = field(default=None, kw_only=True, repr=False, compare=False)


@dataclass(frozen=True)
class Heading(_Private):
    text: str


@dataclass(frozen=True)
class Paragraph(_Private):
    text: str


@dataclass(frozen=True)
class Bullets(_Private):
    items: Sequence[str]


@dataclass(frozen=True)
class Caution(_Private):
    text: str


@dataclass(frozen=True)
class Flow(_Private):
    """Boxes joined by arrows. Each has a headline and lines of detail."""

    boxes: Sequence[tuple[str, Sequence[str]]]


@dataclass(frozen=True)
class TableBlock(_Private):
    """Cells are shown as given, floats to three decimals. It is also saved as `name`.csv."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    name: str | None = None  # by default, its section's title
    marked: int | None = None  # the row to emphasise
    shown: int = 40  # rows on the page; the CSV file has all of them
    number: int = 0  # given by `exhibits.numbered`


@dataclass(frozen=True)
class RenderFault:
    part: str
    cause: str  # the error's type and place
    message: str  # private: it can quote a value


@dataclass(frozen=True)
class Figure(_Private):
    """Made by `drawing.figure`. Saved as `name`.svg, with its numbers as `name`.csv."""

    name: str
    caption: str
    svg: str
    data: Mapping[str, Any]  # column: values
    wide: bool
    number: int = 0
    fault: RenderFault | None = None  # then it has its numbers, but no drawing

    @property
    def is_wide(self) -> bool:
        """Whether it takes a row of its own: by design, or because of long labels."""
        return self.wide or (not self.fault and self.points > _HALF_A_ROW)

    @property
    def points(self) -> float:
        """Its width. The page shows all figures at one scale, so that their text is of one size."""
        return float(self.svg.partition(' width="')[2].partition("pt")[0])

    @property
    def source(self) -> str:
        return _data_address("image/svg+xml", self.svg.encode())


@dataclass(frozen=True)
class Picture(_Private):
    """RGB pixels, height x width x 3. Neighbouring pictures are laid out as a gallery."""

    pixels: NDArray[np.uint8]
    caption: str

    @property
    def source(self) -> str:
        from PIL import Image

        encoded = io.BytesIO()
        Image.fromarray(self.pixels).save(encoded, "JPEG", quality=85)
        return _data_address("image/jpeg", encoded.getvalue())


Block = Heading | Paragraph | Bullets | Caution | Flow | TableBlock | Figure | Picture


@dataclass(frozen=True)
class Section:
    """The title, caveat, methods, gauges and gain are published, so they say nothing of any few patients."""

    title: str
    blocks: Sequence[Block]
    concerns: Sequence[str] = ()  # sentences for the first screen's "What to distrust"
    caveat: str = ""  # a clause that qualifies the verdict itself, after its "but"
    methods: str = ""  # sentences for the methods paragraph, in the past tense
    gauges: tuple[tuple[str, str, Estimate], ...] = ()  # AUCs for the first screen: label, meaning, figure
    shared_concerns: Sequence[str] | None = None  # those for the shareable edition
    gain: str = ""  # sentences for the first screen's "Whether it adds"


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
