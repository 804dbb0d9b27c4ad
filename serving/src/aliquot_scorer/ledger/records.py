"""What the ledger holds, as it is written and as it is read."""

import hashlib
import random
import time
from collections.abc import Collection, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.cells import key

Prediction = str | float | None
_LONGEST_KEY = 200  # PostgreSQL indexes only short texts
# Indexing a name rewrites a page, which for a large batch costs more than scoring it. Its names are
# listed instead, and a million of those are searched in a tenth of a second.
_MOST_INDEXED = 16
_HASH_DIGITS = 32
_DOUBLE = np.dtype("<f8")
_DICE = random.Random()  # which no caller seeds


def new_request_id() -> str:
    """Later ones sort later, so that the ledger's index only grows at its end."""
    return (time.time_ns() // 1000 << 72 | _DICE.getrandbits(72)).to_bytes(16).hex()


def search_key(name: str) -> str:
    """What a name is looked up under. Several names may share one."""
    return key(name).replace("\0", "")[:_LONGEST_KEY]


def search_keys(names: Collection[str]) -> set[str]:
    """Each one's `search_key`. Plain names, which most are, need no tidying one by one."""
    text = "".join(names)
    is_plain = text.isascii() and text.isprintable() and " " not in text
    if text and is_plain and (len(text) <= _LONGEST_KEY or max(map(len, names)) <= _LONGEST_KEY):
        return set("\n".join(names).lower().split("\n"))
    return set(map(search_key, names))


def input_hashes(matrix: FloatArray) -> list[str]:
    """Of each prepared row, so that a sample has the same one on every route."""
    doubles = np.ascontiguousarray(matrix, _DOUBLE)
    if len(matrix) == 1:
        return [hashlib.sha256(doubles.tobytes()).hexdigest()[:_HASH_DIGITS]]
    rows: list[Any] = doubles.view(f"V{8 * matrix.shape[1]}").ravel().tolist()
    digests = np.frombuffer(b"".join([each.digest() for each in map(hashlib.sha256, rows)]), np.uint8)
    size = _HASH_DIGITS // 2
    return digests.reshape(-1, 32)[:, :size].tobytes().hex(" ", size).split()


class EntryOrigin(msgspec.Struct, gc=False):
    """What the answers of one entry share."""

    time: float  # seconds since 1970
    request: str
    route: str
    model: str
    version: str
    bundle: str  # its hash
    shadow: bool = False  # the answers were told to nobody


class Answers(msgspec.Struct, omit_defaults=True, gc=False):
    """Answers that were given together. Each list has an item for each, or is empty.

    They are stored as one value, since a database row for each would cost more than scoring does.
    """

    score_names: tuple[str, ...]  # the target's outputs, such as `p_benign`
    ids: list[str | None]  # None for a sample that has only a place, such as `row 3`
    scores: list[list[float | None]]  # a gap for a refused sample
    predictions: list[Prediction]
    statuses: list[str]
    input_hashes: list[str]
    sites: list[str | None] = []
    patients: list[str | None] = []
    listed_as: list[str | None] = []  # the id of a manifest's row that holds several samples
    units: list[str | None] = []  # for a sample's answer: the unit that it was pooled into
    samples: list[int | None] = []  # for a unit's answer: how many samples it pools
    reference: str | None = None  # the caller's own name for the request

    def names(self) -> set[str]:
        return set(filter(None, (*self.ids, *self.patients, *self.listed_as, *self.units, self.reference)))

    def followed_by(self, other: Self) -> Self:
        lists = {
            name: (own or [None] * len(self.ids)) + (getattr(other, name) or [None] * len(other.ids))
            for name, own in msgspec.structs.asdict(self).items()
            if isinstance(own, list) and (own or getattr(other, name))
        }
        return msgspec.structs.replace(self, **lists)

    def take(self, rows: Sequence[int]) -> Self:
        lists = {name: each for name, each in msgspec.structs.asdict(self).items() if isinstance(each, list)}
        return msgspec.structs.replace(
            self, **{name: [each[row] for row in rows] for name, each in lists.items() if each}
        )


class Answer(msgspec.Struct, gc=False):
    """One sample's or one unit's."""

    origin: EntryOrigin
    score_names: tuple[str, ...]
    id: str | None
    scores: list[float | None]
    prediction: Prediction
    status: str
    input_hash: str
    site: str | None
    patient: str | None
    listed_as: str | None
    unit: str | None
    samples: int | None
    inputs: FloatArray | None  # as prepared, if the study keeps them

    def names(self) -> list[str]:
        return list(filter(None, (self.id, self.patient, self.listed_as, self.unit)))


class Stored(NamedTuple):
    """An entry in the database's terms."""

    entry: str
    time: float
    request: str
    route: str
    model: str
    version: str
    bundle: str
    shadow: int
    answers: str  # JSON
    inputs: bytes | None  # little-endian doubles, row by row


class Packed(msgspec.Struct, array_like=True, gc=False):
    row: Stored
    keys: list[str]  # to index it under
    key_list: str | None  # in their place if they are many, a line each


_ANSWERS = msgspec.json.Decoder(Answers)


class LedgerEntry(msgspec.Struct, gc=False):
    origin: EntryOrigin
    answers: Answers
    inputs: FloatArray | None = None
    part: str = ""  # tells apart the entries of one request

    def packed(self) -> Packed:
        origin = self.origin
        row = Stored(
            f"{origin.request}.{self.part}" if self.part else origin.request,
            origin.time,
            origin.request,
            origin.route,
            origin.model,
            origin.version,
            origin.bundle,
            int(origin.shadow),
            msgspec.json.encode(self.answers).decode(),
            None if self.inputs is None else self.inputs.astype("<f8", copy=False).tobytes(),
        )
        names = self.answers.names()
        if len(names) <= _MOST_INDEXED:
            return Packed(row, list(search_keys(names)) if names else [], None)
        return Packed(row, [], "\n".join(search_keys(names)))

    @classmethod
    def unpacked(cls, row: Sequence[Any]) -> Self:
        entry, when, request, route, model, version, bundle, shadow, text, kept = row
        answers = _ANSWERS.decode(text)
        inputs = None if kept is None else np.frombuffer(kept, "<f8").reshape(len(answers.ids), -1)
        origin = EntryOrigin(when, request, route, model, version, bundle, bool(shadow))
        return cls(origin, answers, inputs, entry.partition(".")[2])

    def each(self) -> Iterator[Answer]:
        answers, nothing = self.answers, repeat(None)
        return map(
            Answer,
            repeat(self.origin),
            repeat(answers.score_names),
            answers.ids,
            answers.scores,
            answers.predictions,
            answers.statuses,
            answers.input_hashes,
            answers.sites or nothing,
            answers.patients or nothing,
            answers.listed_as or nothing,
            answers.units or nothing,
            answers.samples or nothing,
            nothing if self.inputs is None else self.inputs,
        )

    def take(self, rows: list[int]) -> "LedgerEntry":
        inputs = None if self.inputs is None else self.inputs[rows]
        return LedgerEntry(self.origin, self.answers.take(rows), inputs, self.part)


class Outcome(msgspec.Struct, omit_defaults=True, gc=False):
    """What proved true of a sample or a unit. A later one for the same id corrects it."""

    time: float  # when it was recorded
    id: str  # spelled as in the answer
    value: Any  # as the target reads the label, such as a class's name; None takes an outcome back
    label: str = ""  # as it was given
    site: str | None = None
    patient: str | None = None
