"""Binary files that hold several named arrays, of which some are the samples: OPUS, SPE and MATLAB."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.allowance import LINES, VALUES, spend
from aliquot_scorer.io.binary import process as protocol
from aliquot_scorer.io.binary.child import Binary, opened
from aliquot_scorer.io.cells import is_counter
from aliquot_scorer.kinds.spectra.readers.columns import matching, unclear
from aliquot_scorer.kinds.spectra.readers.spectra import (
    FEWEST_POINTS,
    Spectra,
    Unit,
    numbered_ids,
    unit_named,
)
from aliquot_scorer.kinds.spectra.readers.wide import is_axis

_SINGLE_CHANNEL = "Sample Spectrum"
_AXIS_NAME = re.compile(r"wave|shift|axis|freq|lambda|(?<![a-z])(?:wn|wl|x|cm|nm)(?![a-z])", re.IGNORECASE)


class _Container(Binary):
    def unreadable(self, name: str) -> InputError:
        return InputError(
            f"{name} cannot be read as {self.title}: it is damaged, cut short or of a rare variant. "
            "Copy it again, or export its spectra as text."
        )


def _container(title: str, script: str, library: str, extra: str) -> Binary:
    return _Container(title, b"", script, library, extra, lambda *_: None, to_shrink="Split it.")


_OPUS = _container("a Bruker OPUS file", "opus_script", "brukeropus", "spectra")
_SPE = _container("a Princeton SPE file", "spe_script", "spexread", "spe")
_MATLAB = _container("a MATLAB file", "matlab_script", "pymatreader", "matlab")


class _Block(NamedTuple):
    title: str
    unit: Unit
    values: FloatArray
    axis: FloatArray = np.empty(0)


def _blocks(kind: Binary, path: Path, name: str) -> list[_Block]:
    blocks = []
    with opened(path, name, kind) as reader:
        for (title, unit, stored), _ in reader.messages(protocol.HEAD):
            arrays = [np.frombuffer(content).reshape(shape).copy() for shape, content in stored]
            spend(VALUES, arrays[0].size, name)
            spend(LINES, arrays[0].size // max(arrays[0].shape), name)
            blocks.append(_Block(title, unit, *arrays))
            reader.tell(True)
        list(reader.rows())  # there are none, but the process says so
    return blocks


def read_opus(path: Path, name: str, choice: str | None) -> Iterator[Spectra]:
    """The result, such as the absorbance; the sample's single channel only if there is none."""
    blocks = _blocks(_OPUS, path, name)
    if not blocks:
        raise InputError(f"{name} holds no sample's spectrum, only a background or an interferogram.")
    results = [block for block in blocks if not block.title.startswith(_SINGLE_CHANNEL)] or blocks
    # A '*' is for columns of samples, and these are stages of one.
    chosen = _chosen(results, name, "blocks", None) if choice in (None, "*") else None
    return _spectra(chosen or _chosen(blocks, name, "blocks", choice), blocks, name)


def read_spe(path: Path, name: str, choice: str | None) -> Iterator[Spectra]:
    """Each frame of a region of the detector. Further regions may be other fibres, or the dark."""
    blocks = _blocks(_SPE, path, name)
    return _spectra(_chosen(blocks, name, "regions", choice if len(blocks) > 1 else None), blocks, name)


def read_matlab(path: Path, name: str, choice: str | None, axis: FloatArray | None) -> Iterator[Spectra]:
    """The variable that has as many points as the axis, which is another variable unless it is given."""
    variables = _blocks(_MATLAB, path, name)
    axes = [each for each in variables if each.values.ndim == 1 and _is_measured_axis(each.values)]
    others = [each for each in variables if not any(each is found for found in axes)]
    axes = [each for each in axes if _AXIS_NAME.search(each.title.rpartition(".")[2])] or axes
    if axis is not None:
        axes = [_Block("", "cm-1", axis)]
    axes = [each for each in axes if any(len(each.values) in other.values.shape for other in others)]
    shapes = listing((f"{each.title} ({' × '.join(map(str, each.values.shape))})" for each in variables), 12)
    if not axes:
        raise InputError(
            f"{name} has no spectra with an axis of {FEWEST_POINTS} wavenumbers or more to fit them. "
            f"Its numbers are in {shapes or 'no variable'}. Save the axis in it, or name an axis file."
        )
    if any(not np.array_equal(each.values, axes[0].values) for each in axes):
        titles = listing(each.title for each in axes)
        raise InputError(f"{name} has several axes: {titles}. Keep one, or name an axis file.")
    points, unit = axes[0].values, unit_named(axes[0].title) or "cm-1"
    fitting = [each for each in others if len(points) in each.values.shape]
    is_alone = len(fitting) == 1
    chosen = []
    for each in _chosen(fitting, name, "variables", None if is_alone else choice):
        if each.values.shape.count(len(points)) > 1:
            raise InputError(
                f"{name}: both rows and columns of {each.title!r} fit its axis of {len(points)} points. "
                "Save it as a table with the axis as its first row."
            )
        values = np.moveaxis(each.values, each.values.shape.index(len(points)), -1)
        chosen.append(_Block(each.title, unit, values.reshape(-1, len(points)), points))
    return _spectra(chosen, fitting, name)


def _is_measured_axis(values: FloatArray) -> bool:
    return is_axis(values) and not is_counter(values)


def _chosen(blocks: list[_Block], name: str, what: str, choice: str | None) -> list[_Block]:
    titles = [block.title for block in blocks]
    if choice and (found := matching(titles, choice)):
        return [blocks[at] for at in found]
    if choice or len(blocks) != 1:
        raise unclear(name, what, titles, choice)
    return blocks


def _spectra(chosen: list[_Block], blocks: list[_Block], name: str) -> Iterator[Spectra]:
    taken = {block.title for block in chosen}
    passed_over = tuple(block.title for block in blocks if block.title not in taken)
    counts = [len(np.atleast_2d(block.values)) for block in chosen]
    ids = iter(numbered_ids(name, sum(counts)))
    for block, count in zip(chosen, counts, strict=True):
        spectra = Spectra.checked(
            block.axis, block.values, name, block.unit, [next(ids) for _ in range(count)]
        )
        yield replace(spectra, passed_over=passed_over)
