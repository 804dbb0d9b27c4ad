"""A setting that can have no effect is an error. These are the cases that params.yaml shows by itself."""

from collections.abc import Iterator
from functools import cache, reduce
from typing import Any

from aliquot.study import params
from aliquot.study.kinds import traits_of
from aliquot.study.recipes import has_paper, preset, recipe_names
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError, suggestion
from aliquot_scorer.kinds import KINDS

_UNSET = {"path": "", "label": ""}


def check_effects(settings: Settings) -> None:
    for key, reason in _idle(settings):
        refuse_if_chosen(settings, key, reason)
    data = settings.data
    for name in data.external_samples.keys() - data.external.keys():
        hint = suggestion(name, data.external) if data.external else ""
        raise idle_error("data.external_samples", f"`data.external` has no cohort {name!r}", hint)
    for name in data.added_samples.keys() - set(data.added):
        raise idle_error("data.added_samples", f"`data.added` has no file {name!r}")
    for name, block in data.blocks.items():
        for cohort in block.external.keys() - data.external.keys():
            raise idle_error(f"data.blocks.{name}.external", f"`data.external` has no cohort {cohort!r}")
    is_shared = any(block.kind == data.kind for block in data.blocks.values())
    if not is_shared and (options := getattr(settings.prepare, data.kind, None)):
        for key, reason in options.idle(data):
            raise idle_error(f"prepare.{data.kind}.{key}", reason)


def is_default(settings: Settings, key: str) -> bool:
    return bool(_value(settings, key) == _value(_defaults(), key))


def refuse_if_chosen(settings: Settings, key: str, reason: str) -> None:
    """The default is nobody's choice, and neither is what the study's recipe wrote."""
    value = _value(settings, key)
    if not is_default(settings, key) and all(
        value != _value(written, key) for written in _presets(settings.study.recipe)
    ):
        raise idle_error(key, reason)


def idle_error(key: str, reason: str, remedy: str = "") -> InputError:
    return InputError(f"params.yaml: `{key}` has no effect: {reason}. {remedy or 'Remove it.'}")


def _idle(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each key that nothing would read in this study, and why."""
    data, traits = settings.data, traits_of(settings.data.kind)
    is_kind = f"`data.kind` is {data.kind}"
    for kind in KINDS:
        if kind not in (data.kind, *(block.kind for block in data.blocks.values())):
            other = traits_of(kind)
            options = other.options.model_fields if other.options else ()
            for key in (*(f"prepare.{kind}.{key}" for key in options), *other.own_settings):
                yield key, f"it is for {kind}, and {is_kind}"
    if not traits.has_sample_sheets:
        for key in ("data.external_samples", "data.added_samples"):
            yield key, f"only a matrix has a sample sheet, and {is_kind}"
    has_tables = bool(data.covariates or data.blocks)
    if not (traits.has_wide_tables or has_tables):
        yield "data.keep", "a manifest's columns are never features"
    if (data.samples or not traits.has_named_inputs) and not has_tables:
        reason = "a sample sheet's columns are never features" if data.samples else is_kind
        for key in ("data.categorical", "data.censored_as_limit"):
            yield key, f"it is for the columns of a wide table, and {reason}"
    if settings.decision.threshold != "min-sensitivity":
        yield "decision.min_sensitivity", "`decision.threshold` is not min-sensitivity"
    if settings.compute.scheduler:
        yield "compute.jobs", "the workers of `compute.scheduler` do the work"


def _value(settings: Settings, key: str) -> Any:
    return reduce(getattr, key.split("."), settings)


@cache
def _defaults() -> Settings:
    return params.validate({"data": _UNSET})


@cache
def _presets(recipe: str) -> list[Settings]:
    if recipe not in recipe_names():
        return []
    trees = [preset(recipe, paper) for paper in {False, has_paper(recipe)}]
    return [params.validate({**tree, "data": {**tree["data"], **_UNSET}}) for tree in trees]
