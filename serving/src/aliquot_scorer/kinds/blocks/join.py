"""Joining prepared samples of different blocks: by their id, else their patient, else their file's name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds.base import Batch, joined
from aliquot_scorer.names import Place
from aliquot_scorer.units import UNIT


class Names(NamedTuple):
    """What is known of whose a sample is."""

    id: str | None
    patient: str | None
    file: str | None  # the file's name without its suffix, where nothing in it names the sample
    folder: str | None


@dataclass(frozen=True)
class Side:
    """Samples of some blocks, with gaps for the others."""

    title: str
    blocks: frozenset[str]
    batch: Batch
    names: list[Names]
    has_rows: bool  # each sample is a row of named values, and none is a replicate of another

    @classmethod
    def of(cls, title: str, blocks: Sequence[str], batch: Batch, has_rows: bool) -> "Side":
        """`title` is the file's name."""
        place, nothing = PurePosixPath(title.replace("\\", "/")), [None] * len(batch.ids)
        names = []
        about = (batch.about.get(topic) or nothing for topic in ("listed_as", "patient"))
        for name, listed, patient in zip(batch.ids, *about, strict=True):
            given = listed or (None if isinstance(name, Place) or name.startswith(title) else name)
            loose = (None, None) if given or patient or has_rows else (place.stem, place.parent.name or None)
            names.append(Names(None if given == patient else given, patient, *loose))
        return cls(title, frozenset(blocks), batch, names, has_rows)

    @property
    def stated(self) -> list[str]:
        """The patients, or else the samples, that it names."""
        names = (each.patient or each.id for each in self.names)
        return list({key(name): name for name in names if name}.values())


def stacked(sides: Sequence[Side]) -> Side:
    """Files of the same blocks."""
    more = f" and {len(sides) - 1:,} more" * (len(sides) > 1)
    names = [each for side in sides for each in side.names]
    return replace(sides[0], title=sides[0].title + more, batch=joined([s.batch for s in sides]), names=names)


def beside(first: Batch, second: Batch, pairs: Sequence[tuple[int, int]]) -> Batch:
    """A sample for each pair of rows, named as in `first`. -1 stands for none."""
    matrix = np.full((len(pairs), first.matrix.shape[1]), np.nan)
    ids, unfamiliar, refusals = [""] * len(pairs), dict[int, str](), dict[int, str]()
    about: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(pairs))
    for batch, rows in ((second, [pair[1] for pair in pairs]), (first, [pair[0] for pair in pairs])):
        at = [position for position, row in enumerate(rows) if row >= 0]
        own = batch.take([rows[position] for position in at])
        if len(clashes := np.flatnonzero((np.abs(matrix[at] - own.matrix) > 0).any(axis=1))):
            raise InputError(
                f"Two files give {own.ids[clashes[0]]!r} different values of one input. Keep one."
            )
        matrix[at] = np.where(np.isnan(own.matrix), matrix[at], own.matrix)
        unfamiliar |= {at[row]: why for row, why in own.unfamiliar.items()}
        refusals |= {at[row]: why for row, why in own.refusals.items()}
        for row, position in enumerate(at):
            ids[position] = own.ids[row]
            for topic, cells in own.about.items():
                about[topic][position] = cells[row] or about[topic][position]
    return Batch(ids, matrix, unfamiliar, refusals, first.keeps_going or second.keeps_going, dict(about))


def merged(first: Side, second: Side, are_one: bool = False) -> Side:
    """`are_one`: the caller has said that all is of one patient."""
    groups = _groups(first, second, are_one)
    partners: dict[int, list[tuple[int, int]]] = {}
    renamed: dict[tuple[int, int], str] = {}
    for ours, theirs in groups:
        if min(len(ours), len(theirs)) > 1 and (first.has_rows or second.has_rows):
            raise InputError(
                f"Both {first.title} and {second.title} have several samples of "
                f"{_called(first, ours[0])!r}, so it is unclear which go together. Give both an id for each."
            )
        for side, rows in ((first, ours), (second, theirs)):
            _refuse_repeats(side, rows)
        # As in training, the block with fewer replicates gives them over again.
        pairs = [(ours[n % len(ours)], theirs[n % len(theirs)]) for n in range(max(len(ours), len(theirs)))]
        for pair in pairs:
            partners.setdefault(pair[0], []).append(pair)
            mine, other = first.names[pair[0]], second.names[pair[1]]
            is_better = other.id or (other.patient and not mine.patient)
            if len(theirs) > len(ours) or (len(pairs) == 1 and not mine.id and is_better):
                renamed[pair] = second.batch.ids[pair[1]]
    taken = {row for _, theirs in groups for row in theirs}
    pairs = [pair for row in range(len(first.names)) for pair in partners.get(row, [(row, -1)])]
    pairs += [(-1, row) for row in range(len(second.names)) if row not in taken]
    batch = beside(first.batch, second.batch, pairs)
    ids = [renamed.get(pair, name) for pair, name in zip(pairs, batch.ids, strict=True)]
    names = [_both(first, second, *pair) for pair in pairs]
    about = dict(batch.about)
    if UNIT in second.batch.about and second.has_rows:  # a table's word outweighs a folder's name
        told = second.batch.about[UNIT]
        about[UNIT] = [
            (row >= 0 and told[row]) or own for (_, row), own in zip(pairs, about[UNIT], strict=True)
        ]
    if len(batch.ids) > len(second.names):  # replicates, whose outcome will be filed under their sample's id
        about["listed_as"] = [
            own or (each.id if each.id != name else None)
            for own, each, name in zip(about.get("listed_as") or [None] * len(ids), names, ids, strict=True)
        ]
    title, has_rows = f"{first.title} with {second.title}", first.has_rows and second.has_rows
    return Side(title, first.blocks | second.blocks, replace(batch, ids=ids, about=about), names, has_rows)


def _both(first: Side, second: Side, ours: int, theirs: int) -> Names:
    if min(ours, theirs) < 0:
        return first.names[ours] if theirs < 0 else second.names[theirs]
    mine, other = first.names[ours], second.names[theirs]
    if mine.patient and other.patient and key(mine.patient) != key(other.patient):
        raise InputError(
            f"The sample {first.batch.ids[ours]!r} is of the patient {mine.patient!r} in {first.title}, "
            f"and of {other.patient!r} in {second.title}. Correct one."
        )
    return Names(*(a or b for a, b in zip(mine, other, strict=True)))


def _refuse_repeats(side: Side, rows: list[int]) -> None:
    ids = [key(name) for row in rows if (name := side.names[row].id)]
    if side.has_rows and len(set(ids)) < len(ids):
        raise InputError(f"{side.title} has {_called(side, rows[0])!r} more than once. Keep one row.")


def _called(side: Side, row: int) -> str:
    return next(filter(None, side.names[row]), side.batch.ids[row])


def _groups(first: Side, second: Side, are_one: bool) -> list[tuple[list[int], list[int]]]:
    """The rows of each side that are of one sample or patient."""
    for ours, theirs in _ways(first, second):
        mine, other = _by_name(first, ours), _by_name(second, theirs)
        if shared := [name for name in mine if name in other]:
            return [(mine[name], other[name]) for name in shared]
    stated = first.stated, second.stated
    are_alone = all(_is_one(side) or (are_one and not side.has_rows) for side in (first, second))
    if are_alone and sum(map(len, stated)) <= 1:
        return [(list(range(len(first.names))), list(range(len(second.names))))]
    if first.blocks & second.blocks:  # two files of other patients, one of which lacks a block
        return []
    found = [listing(own, 3) if own else "no names" for own in map(_all_names, (first, second))]
    raise InputError(
        f"Nothing joins {first.title} ({found[0]}) to {second.title} ({found[1]}). Give each sample the "
        "same id or patient in both, or name each file after its sample."
    )


def _all_names(side: Side) -> list[str]:
    return side.stated or list(dict.fromkeys(each.file for each in side.names if each.file))


def _is_one(side: Side) -> bool:
    return len(side.names) == 1 or len(_all_names(side)) == 1


Way = Callable[[Names], str | None]


def _ways(first: Side, second: Side) -> list[tuple[Way, Way]]:
    """Two sides that both have ids and patients are joined by the id alone: a patient may come twice."""

    def widest(each: Names) -> str | None:
        return each.patient or each.id

    def own(each: Names) -> str | None:
        return each.id

    are_whole = all(each.id and each.patient for side in (first, second) for each in side.names)
    ways: list[tuple[Way, Way]] = [(own, own)]
    if not (are_whole and (first.has_rows or second.has_rows)):
        ways.append((widest, widest))
    for field in ("file", "folder"):
        loose: Way = lambda each, field=field: getattr(each, field)  # type: ignore[misc]  # noqa: E731
        ways += [(loose, own), (own, loose), (loose, widest), (widest, loose)]
    return [*ways, (lambda each: each.file, lambda each: each.file)]


def _by_name(side: Side, way: Way) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, names in enumerate(side.names):
        if name := way(names):
            rows[key(name)].append(row)
    return rows
