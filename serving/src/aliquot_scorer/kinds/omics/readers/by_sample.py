"""What formats with a row for each sample, below a block that describes the analytes, have in common."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import Faults, InputError, listing
from aliquot_scorer.io import limits
from aliquot_scorer.io.allowance import VALUES, spend
from aliquot_scorer.io.cells import decimal_mark, parse_numbers, why_not_a_number
from aliquot_scorer.io.rows import Row


def read_samples(
    rows: Iterable[Row], about: Mapping[str, int], analytes: Mapping[int, str], name: str, gap: str = ""
) -> tuple[dict[str, list[str]], FloatArray]:
    """The text of the columns `about` the samples, and the numbers of the `analytes`."""
    described: dict[str, list[str]] = {column: [] for column in about}
    positions, values, decimal = list(analytes), list[FloatArray](), ""
    if not positions:
        raise InputError(f"{name} names no analytes. Export it again.")
    faults = Faults()
    for number, cells in rows:
        if len(cells) <= positions[-1]:
            faults.add(
                f"{name}, row {number} has {len(cells)} cells, but the analytes need {positions[-1] + 1}. "
                "If the file was cut short, copy it again; if the row is a note, delete it."
            )
            continue
        limits.check_limit((len(values) + 1) * len(cells), limits.TABLE_CELLS, "cells", name)
        spend(VALUES, len(positions), name)
        written = ["" if cells[at] == gap else cells[at] for at in positions]
        decimal = decimal or decimal_mark(written[:300])
        values.append(parse_numbers(written, decimal))
        for at in np.flatnonzero(np.isinf(values[-1])).tolist():
            faults.add(f"{name}, row {number}, {analytes[positions[at]]!r}: {why_not_a_number(written[at])}")
        for column, at in about.items():
            described[column].append(cells[at] if at < len(cells) else "")
    faults.stop()
    if not values:
        raise InputError(f"{name} has no samples, or only controls. Check the export.")
    return described, np.array(values)


def cell_at(cells: Sequence[str], position: int) -> str:
    return cells[position] if position < len(cells) else ""


def controls_note(controls: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(controls))
    return [f"The assay's own controls are left out: {listing(names, 5)}."] * bool(names)
