"""The numbers in a text export or a workbook, and the lines above them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import SCREENFUL, Faults, InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.binary.formats import binary_format
from aliquot_scorer.io.cells import decimal_mark, parse_number, parse_numbers, why_not_a_number
from aliquot_scorer.io.rows import Row, first_lines, read_rows, split_rows
from aliquot_scorer.io.text import read_lines
from aliquot_scorer.kinds.spectra.readers.spectra import FEWEST_POINTS, Unit, unit_named
from aliquot_scorer.kinds.spectra.readers.wide import continues, is_mistyped_number, numbers_in

HEAD_LINES = 400  # more than any instrument writes above its numbers
BLOCK_CELLS = 200_000

_NEAR_NUMBER = re.compile(r"""^["\s]*[-+.]?\d|\d["\s,;|]*$""")  # begins or ends with one
_SPACED_NUMBERS = re.compile(r"\d +[-+.]?\d")
_NOTE = re.compile(r"[=>]|:$|laser|excitation", re.IGNORECASE)
# Its programs translate their headers, but not their names or the arrows around the line above the numbers.
_OCEAN_OPTICS = re.compile(r"SpectraSuite|OOIBase|^>>>>>.*<<<<<")
_STATED_UNIT = re.compile(r"x[ -]?(?:axis ?(?:mode|unit)|units?)\W+(.+)|axisunit\[1\]\W+(.+)", re.IGNORECASE)


@dataclass
class Sheet:
    """Its rows can be read once."""

    name: str
    separator: str
    head: list[Row]
    rest: Iterator[Row]
    footer: Row | None = None  # the first row after the numbers, once they are read

    @cached_property
    def start(self) -> int:
        """The position in `head` of the first row that begins with a number and is no one-cell title."""
        widths = [len(filled(cells)) for _, cells in self.head]
        numeric = [position for position, (_, cells) in enumerate(self.head) if is_number(cells[0])]
        is_table = sum(widths[position] > 1 for position in numeric) > len(numeric) / 2
        return next((position for position in numeric if widths[position] > 1 or not is_table), len(widths))

    @cached_property
    def decimal(self) -> str:
        if self.separator in ("", ","):
            return "."
        return decimal_mark(cell for _, cells in self.head[self.start :] for cell in cells[:20])

    def titles(self, width: int) -> list[list[str]]:
        """The rows of column titles straight above the numbers, such as names and then units."""
        rows: list[list[str]] = []
        for _, cells in reversed(self.head[max(0, self.start - 3) : self.start]):
            cells = filled(cells)
            if len(cells) > width:
                cells = [cell for cell in cells if cell]  # Renishaw doubles the tabs of its header
            if len(cells) != width or _NOTE.search(cells[0]) or (width == 2 and is_number(cells[1])):
                break
            rows.insert(0, cells)
        return rows

    def unit(self, axis_title: str) -> Unit:
        """What the axis's title says, else what the lines above say."""
        notes = [" ".join(cells) for _, cells in self.head[: self.start]]
        stated = [match[match.lastindex or 0] for note in notes if (match := _STATED_UNIT.search(note))]
        if any(_OCEAN_OPTICS.search(note) for note in notes):
            stated.append("nm")
        return next(filter(None, map(unit_named, [axis_title, *stated])), "cm-1")

    def numbers(self) -> FloatArray:
        """The block of numbers, with NaN for gaps and infinity in a column of words. Text may follow it."""
        body = self.head[self.start :]
        if not body:
            raise InputError(
                f"{self.name} holds no spectra: it has no rows of numbers, and no wavenumbers as column "
                "headers. Check that it is the right file."
            )
        width = self._width(body)
        faults = Faults()
        rows, blocks, cells = self._until_footer(chain(body, self.rest), width, faults), [], 0
        top = [row for _, row in body[:FEWEST_POINTS] if len(row) >= width]
        is_words = np.array([_are_words([row[at] for row in top]) for at in range(width)])
        while block := list(islice(rows, max(1, BLOCK_CELLS // width))):
            cells += len(block) * width
            limits.check_limit(cells, limits.TABLE_CELLS, "cells", self.name)
            values = parse_numbers([cell for _, row in block for cell in row], self.decimal)
            blocks.append(values.reshape(-1, width))
            for row, column in np.argwhere(np.isinf(blocks[-1]) & ~is_words)[: SCREENFUL + 1]:
                faults.add(self._not_a_number(block[row], column))
        faults.stop()
        numbers = np.concatenate(blocks)
        above = self.head[self.start - 1] if self.start else None
        for neighbour, nearest in ((above, numbers[:2]), (self.footer, numbers[:-3:-1])):
            if neighbour and _is_next_row(filled(neighbour[1]), nearest):
                raise self._not_a_number(neighbour, 0)
        return numbers

    def _width(self, body: list[Row]) -> int:
        """The last column that has a number or a title."""
        width = max(len(filled(cells)) for _, cells in body if is_number(cells[0]))
        if not self.start:
            return width
        above = self.head[self.start - 1]
        first, *others = filled(above[1])
        if is_mistyped_number(first) and len(others) == width - 1 > 0 and all(map(is_number, others)):
            raise self._not_a_number(above, 0)
        return max(width, len(others) + 1) if len(above[1]) == len(body[0][1]) else width

    def _until_footer(self, rows: Iterator[Row], width: int, faults: Faults) -> Iterator[Row]:
        words: list[Row] = []  # rows that are a footer, unless numbers follow
        for row in rows:
            number, cells = row
            if words and not is_number(cells[0]):
                words += [row] * (bool(cells[0]) and len(words) <= SCREENFUL)
                continue
            if words:
                faults.extend(self._not_a_number(each, 0) for each in words)
                words = []
            if (
                len(cells) >= width > 1
                and not any(cells[width:])
                and (not cells[0] or cells[0][-1].isdigit())
            ):
                yield number, cells[:width]
            elif cells[0] and not is_number(cells[0]):
                words, self.footer = [row], row
            elif len(cells) < width or any(cells[width:]):
                faults.add(
                    f"{self.name}, row {number} has {len(filled(cells))} cells, and other rows have {width}. "
                    "If the file was cut short, copy it again; else give every row the same columns."
                )
            else:
                yield number, cells[:width]

    def _not_a_number(self, row: Row, column: int) -> InputError:
        return InputError(
            f"{self.name}, row {row[0]}, column {column + 1}: {why_not_a_number(row[1][column])}"
        )


def _are_words(cells: list[str]) -> bool:
    """`NaN` begins with a letter too."""
    return all(cell[:1].isalpha() for cell in cells) and bool(np.isinf(parse_numbers(cells)).any())


def _is_next_row(cells: list[str], nearest: FloatArray) -> bool:
    """Whether a line of text is the next row after the `nearest` two, but for a stray word."""
    numbers = numbers_in(" ".join(cells))
    is_full = len(nearest) == 2 and len(numbers) >= max(nearest.shape[1], 2) and is_number(cells[-1])
    return is_full and continues(numbers, *nearest[:, 0])


def open_sheet(path: Path, name: str) -> Sheet:
    limits.check_file(path, name)
    if binary_format(path):
        separator, rows = read_rows(path, name)
        return Sheet(name, separator, list(islice(rows, HEAD_LINES)), rows)
    lines = read_lines(path, name)
    head = first_lines(lines, HEAD_LINES, name)
    separator = _separator(head)
    rows = split_rows(chain(head, lines), separator, name) if separator != " " else _spaced(head, lines, name)
    return Sheet(name, separator, list(islice(rows, len(head))), rows)


def _spaced(head: list[str], lines: Iterator[str], name: str) -> Iterator[Row]:
    return split_rows((line.strip() for line in chain(head, lines)), " ", name)


def _separator(head: list[str]) -> str:
    """Judged by the last lines of numbers, for an instrument's header follows rules of its own."""
    lines = [line.strip() for line in head if _NEAR_NUMBER.search(line[:40] + "\n" + line[-40:])][-9:] or [""]
    for separator in "\t;|":
        if 2 * sum(separator in line for line in lines) > len(lines):
            return separator
    if 2 * sum(map(_is_spaced, lines)) > len(lines):
        return " "
    return ","


def _is_spaced(line: str) -> bool:
    """Beside commas and points, a space between digits sets off thousands."""
    return bool(_SPACED_NUMBERS.search(line[-40:])) and not ("," in line and "." in line)


def is_number(cell: str) -> bool:
    return math.isfinite(parse_number(cell, "."))


def filled(cells: list[str]) -> list[str]:
    """The cells without the empty ones at the end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]
