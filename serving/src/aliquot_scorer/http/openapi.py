"""The OpenAPI description, made from the operations' own types and the live model's inputs."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from aliquot_scorer import __version__
from aliquot_scorer.http.block_uploads import text_fields
from aliquot_scorer.http.endpoint import JSON, Operation, Problem
from aliquot_scorer.http.live import LiveModel
from aliquot_scorer.http.native import MULTIPART, ExplainedResult, Samples
from aliquot_scorer.http.query import SCHEMAS
from aliquot_scorer.http.uploads import AXIS, FILE
from aliquot_scorer.kinds.request import Schema
from aliquot_scorer.targets.base import Result, own_fields
from aliquot_scorer.units import UNIT

_BINARY = {"type": "string", "format": "binary"}
_FILES = {"type": "array", "minItems": 1, "items": _BINARY}
_UNITS = {"type": "array", "items": {"type": "string"}, "description": "Of each file, for a model of units."}
_UPLOAD = {
    "type": "object",
    "properties": {FILE: _FILES, AXIS: _FILES, UNIT: _UNITS},
    "required": [FILE],
    "additionalProperties": False,
}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def describe(operations: Sequence[Operation], live: LiveModel, has_key: bool) -> Schema:
    forms = [Problem, *(form for each in operations for form in (each.returns, *each.takes))]
    types = [form for form in dict.fromkeys(forms) if not isinstance(form, str)]
    references, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(types, references, strict=True))
    own = {name: msgspec.json.schema(kind) for name, kind in own_fields(live.scorer.rule.result_type).items()}
    for result in (Result, ExplainedResult):
        components[result.__name__]["properties"] |= own
    properties = live.schema.properties()
    names: Schema = {"id": {}} | ({UNIT: {"type": ["string", "number"]}} if live.scorer.manifest.unit else {})
    sample = {"type": "object", "properties": names | properties, "required": list(properties)}
    upload: Schema = _UPLOAD
    if blocks := live.scorer.blocks:  # any of which a sample may lack
        del sample["required"]
        fields: Schema = {name: {"type": "string"} for name in text_fields(live.scorer)}
        fields |= dict.fromkeys([FILE, AXIS, *(block.name for block in blocks)], _FILES)
        upload = {"type": "object", "properties": fields, "additionalProperties": False}
    components[Samples.__name__]["properties"]["samples"] |= {"items": sample, "maxItems": live.most_samples}
    components[Samples.__name__]["examples"] = [{"samples": [live.example]}]

    def content(*forms: Any) -> Schema:
        return {
            form if isinstance(form, str) else JSON: {
                "schema": upload if form == MULTIPART else schemas.get(form, {"type": "string"})
            }
            for form in forms
        }

    paths = {}
    for each in operations:
        refusal = {"description": "The cause, and what to do about it.", "content": content(Problem)}
        described: Schema = {
            "summary": each.handle.__doc__,
            "parameters": [_parameter(name, live) for name in re.findall(r"{(\w+)}", each.path)]
            + [
                {"name": name, "in": "query", "schema": SCHEMAS[name]}
                for name in each.query
                if name not in (UNIT, "units_only") or live.scorer.manifest.unit
            ],
            "responses": {"200": {"description": "Done.", "content": content(each.returns)}, "4XX": refusal},
        }
        if each.takes:
            described["requestBody"] = {"required": True, "content": content(*each.takes)}
            described["responses"]["5XX"] = refusal
        if has_key and not each.is_public:
            described["security"] = [{name: []} for name in _KEYS]
        paths[each.path] = {each.method.lower(): described}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Aliquot scorer: {live.name.name}", "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": _KEYS},
    }


def _parameter(name: str, live: LiveModel) -> Schema:
    schema = {"type": "string", "enum": [getattr(live.name, name)]}
    return {"name": name, "in": "path", "required": True, "schema": schema}
