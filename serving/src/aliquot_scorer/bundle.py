"""The bundle: an ONNX graph, and a manifest with all else that scoring needs. It holds no training row."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import msgspec

from aliquot_scorer import attachments
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.drift import Reference
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.kinds.registry import AnyPreparation
from aliquot_scorer.movement import Offsets
from aliquot_scorer.novelty import Novelty
from aliquot_scorer.targets import AnyRule
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.units import UnitRule

FORMAT = 2
MANIFEST, GRAPH, CARD = "manifest.json", "model.onnx", "model-card.md"

Metric = int | float | str | bool | None


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    target: AnyRule  # for a single sample
    unit: UnitRule | None = None  # for a patient, specimen or slide, if the model answers for those
    metrics: dict[str, Metric]  # the headline, under the keys of metrics.json
    simulated: bool
    extra: str | None  # of the scorer's package
    hashes: dict[str, str] = {}  # file: SHA-256; `write_bundle` fills them in
    provenance: dict[str, str] = {}  # content hashes of what made the model
    answers: list[list[float]] = []  # the graph's scores for `trial_rows`, where it was exported
    id_column: str | None = None  # the study's columns that name a sample and its patient
    patient_column: str | None = None
    site_column: str | None = None
    class_titles: dict[str, str] = {}  # as the card calls them: `0` says nothing without its column
    inputs: tuple[str, ...]  # the columns of the graph's input
    preparation: AnyPreparation
    novelty: Novelty
    reference: Reference
    offsets: Offsets | None = None

    def __post_init__(self) -> None:
        if self.inputs != self.preparation.columns().names or len(self.inputs) != len(self.novelty.low):
            raise ValueError("the inputs do not fit the preparation and the summaries")

    @classmethod
    def describe(
        cls,
        *,
        name: str,
        preparation: Preparation,
        matrix: FloatArray,
        groups: IntArray,
        scores: FloatArray,
        target: DecisionRule,
        metrics: Mapping[str, Metric],
        simulated: bool = False,
        provenance: Mapping[str, str] | None = None,
    ) -> Self:
        """`matrix` is the cohort as `preparation` gives it; `scores` are calibrated, out of fold."""
        columns = preparation.columns()
        return cls(
            name=name,
            target=cast(AnyRule, target),
            metrics=dict(metrics),
            simulated=simulated,
            extra=preparation.traits.extra,
            provenance=dict(provenance or {}),
            inputs=columns.names,
            preparation=preparation,
            novelty=Novelty.fit(matrix, columns, groups),
            reference=Reference.fit(matrix, scores, groups),
            offsets=Offsets.fit(preparation, matrix, groups),
        )


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    graph: bytes
    card: str  # Markdown
    digest: str  # of the manifest, which holds the other files' hashes


class StatedFormat(msgspec.Struct):
    """Read before the rest of a file, which a later release may have laid out otherwise."""

    format: int


def write_bundle(folder: Path, manifest: Manifest, graph: bytes, card: str = "") -> None:
    """The manifest comes last, so a server that follows `folder` never accepts a half-written bundle."""
    files = {GRAPH: graph, CARD: card.encode()} if card else {GRAPH: graph}
    attached = manifest.preparation.attachments()
    hashes = {name: _sha256(data) for name, data in files.items()} | attached
    manifest = msgspec.structs.replace(manifest, hashes=hashes)
    # One line a field: the head is readable, and 20,000 columns do not take 100,000 lines.
    fields = [
        b'  "%s": %s' % (key.encode(), msgspec.json.encode(value))
        for key, value in msgspec.structs.asdict(manifest).items()
    ]
    files[MANIFEST] = b"{\n" + b",\n".join(fields) + b"\n}\n"
    folder.mkdir(parents=True, exist_ok=True)
    attachments.copy_into(folder, attached)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def read_bundle(folder: Path) -> Bundle:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a bundle: it has no {MANIFEST}. Give a folder such as a study's results/model."
        )
    try:
        text = (folder / MANIFEST).read_bytes()
        if (found := msgspec.json.decode(text, type=StatedFormat).format) > FORMAT:
            raise InputError(
                f"{folder} is a bundle of format {found}, and this scorer reads up to {FORMAT}. "
                "Install a newer scorer."
            )
        manifest = msgspec.json.decode(_from_format_1(text) if found == 1 else _tagged(text), type=Manifest)
        files = {name: (folder / name).read_bytes() for name in {GRAPH} | {CARD} & manifest.hashes.keys()}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(folder, f"{MANIFEST} cannot be read ({error})") from None
    except OSError as error:
        raise damaged(folder, f"{error.filename} cannot be read ({error.strerror})") from None
    for name, data in files.items():
        if _sha256(data) != manifest.hashes.get(name):
            raise damaged(folder, f"{name} does not match its hash in {MANIFEST}")
    for name in attachments.lacking(folder, attached := manifest.preparation.attachments()):
        raise damaged(folder, f"{name} is missing, or does not match its hash in {MANIFEST}")
    attachments.offer(folder, attached)
    return Bundle(folder, manifest, files[GRAPH], files.get(CARD, b"").decode(), _sha256(text))


def _from_format_1(text: bytes) -> bytes:
    """Its target was always classes, whose fields lay among the manifest's own."""
    fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    target = {key: fields.pop(key, None) for key in ("classes", "threshold", "cutoffs")}
    return msgspec.json.encode(fields | {"format": 2, "target": {"type": "classes", **target}})


def _tagged(text: bytes) -> bytes:
    """A unit's calibration that does not state its type is that of classes."""
    fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    unit = msgspec.json.decode(fields.get("unit", b"null"), type=dict[str, Any] | None)
    if not unit or not isinstance(unit.get("calibration"), dict):
        return text
    unit["calibration"].setdefault("type", "softmax")
    return msgspec.json.encode(fields | {"unit": unit})


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The bundle {folder} is damaged: {cause}. Copy or export it again.")


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
