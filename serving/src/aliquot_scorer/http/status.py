"""The routes that tell about the server and its model."""

import math
from typing import Any, Literal

import msgspec
import numpy as np
from starlette.responses import Response

from aliquot_scorer.bundle import Metric
from aliquot_scorer.http.bodies import BODY_BYTES
from aliquot_scorer.http.endpoint import Call, Operation, answer
from aliquot_scorer.http.live import ModelName
from aliquot_scorer.http.monitor import Drift
from aliquot_scorer.http.native import MOST_EXPLAINED
from aliquot_scorer.http.uploads import MOST_FILES
from aliquot_scorer.kinds.base import InputTraits
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.units import UnitRule


class Health(msgspec.Struct):
    status: Literal["ok"]
    model: ModelName
    following: bool  # false while the source is unreachable, or its model is broken


class NamedInput(msgspec.Struct, omit_defaults=True):
    name: str
    title: str | None = None
    levels: tuple[str, ...] | None = None
    usual: tuple[float, float] | None = None
    block: str | None = None


class Files(msgspec.Struct):
    invitation: str
    formats: str
    takes_axis: bool
    has_pictures: bool


class BlockDescription(msgspec.Struct):
    name: str
    kind: str
    inputs: int  # how many named values it has; 0 unless they are named
    may_lack: bool  # without the answer being unfamiliar
    files: Files


class Limits(msgspec.Struct):
    """Of one request."""

    bytes: int = BODY_BYTES
    files: int = MOST_FILES
    explained: int = MOST_EXPLAINED


class UnitDescription(msgspec.Struct):
    name: str
    least_samples: int
    pooling: str
    column: str | None  # that declares a sample's unit
    by_folder: bool
    file_name: str | None  # of the only file that is read in each folder
    axis_name: str | None  # of the file beside it that holds its axis
    target: dict[str, Any]  # the unit's own rule
    classes: tuple[str, ...] = ()  # this and the next two repeat its fields, if it has them
    threshold: float | None = None
    cutoffs: tuple[float, ...] = ()


class ModelDescription(msgspec.Struct, kw_only=True):
    model: ModelName
    kind: str
    class_titles: dict[str, str]
    target: dict[str, Any]  # the rule: its `type`, and its fields
    classes: tuple[str, ...] = ()  # this and the next two repeat its fields, if it has them
    threshold: float | None = None
    cutoffs: tuple[float, ...] = ()
    unit: UnitDescription | None = None
    metrics: dict[str, Metric]
    simulated: bool
    inputs: list[NamedInput]  # empty unless a sample is named values
    prepared_scale: str | None  # on which the model reads them, if it is not the file's
    files: Files
    blocks: list[BlockDescription]
    limits: Limits
    explains: bool
    card_html: str


def health(call: Call) -> Response:
    """Which version is served, and whether its source is being followed."""
    call.service.check_ready()
    return answer(Health("ok", call.live.name, call.service.follower.problem is None))


def model(call: Call) -> Response:
    """The model's classes, inputs, headline figures and card."""
    from markdown_it import MarkdownIt

    scorer, traits, levels = call.live.scorer, call.live.traits, call.live.levels
    manifest, inputs = scorer.manifest, []
    named = {block.name for block in scorer.blocks if block.preparation.traits.are_named}
    if traits.are_named or named:
        ranges = scorer.preparation.as_given(np.array([manifest.novelty.low, manifest.novelty.high]))
        blocks = scorer.columns.blocks or [None] * len(manifest.inputs)
        for name, block, (low, high) in zip(manifest.inputs, blocks, ranges.T.tolist(), strict=True):
            if named and block not in named:
                continue
            usual = (low, high) if name not in levels and math.isfinite(high - low) else None
            inputs.append(NamedInput(name, scorer.columns.titles.get(name), levels.get(name), usual, block))
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return answer(
        ModelDescription(
            model=call.live.name,
            kind=str(scorer.preparation.__struct_config__.tag),
            class_titles=manifest.class_titles,
            **_rule(scorer.rule),
            unit=_unit(manifest.unit) if manifest.unit else None,
            metrics=manifest.metrics,
            simulated=manifest.simulated,
            inputs=inputs,
            prepared_scale=scorer.preparation.prepared_scale(),
            files=_files(traits),
            blocks=[
                BlockDescription(
                    block.name,
                    block.kind,
                    len(block.columns.names) * (block.name in named),
                    block.may_lack,
                    _files(block.preparation.traits),
                )
                for block in scorer.blocks
            ],
            limits=Limits(),
            explains=call.service.explainer is not None,
            card_html=markdown.render(scorer.bundle.card),
        )
    )


def _rule(rule: DecisionRule) -> dict[str, Any]:
    fields = msgspec.to_builtins(rule)
    return {"target": fields} | {
        key: fields[key] for key in fields.keys() & {"classes", "threshold", "cutoffs"}
    }


def _files(traits: InputTraits) -> Files:
    return Files(traits.invitation, traits.formats, traits.takes_axis, traits.has_pictures)


def _unit(unit: UnitRule) -> UnitDescription:
    names, rule = unit.names, _rule(unit.target)
    return UnitDescription(
        unit.name,
        unit.least_samples,
        unit.pooling.phrase,
        names.column,
        names.by_folder,
        names.file_name,
        names.axis_name,
        **rule,
    )


def metrics(call: Call) -> Response:
    """Requests, samples, drift and the alarm, for Prometheus."""
    service = call.service
    alarm = service.watch.alarm if service.watch else None
    text = service.monitor.exposition(
        call.live, service.follower.problem is None, service.is_recording, alarm
    )
    return Response(text, media_type="text/plain; version=0.0.4")


def drift(call: Call) -> Response:
    """How recent inputs and scores compare with training."""
    return answer(call.service.monitor.drift(call.live))


OPERATIONS = [
    Operation("GET", "/health", health, Health, is_public=True),
    Operation("GET", "/model", model, ModelDescription),
    Operation("GET", "/metrics", metrics, "text/plain"),
    Operation("GET", "/drift", drift, Drift),
]
