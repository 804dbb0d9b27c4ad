"""A setting that can have no effect is an error. These are the cases that params.yaml shows by itself."""

from collections.abc import Iterator
from functools import cache, reduce
from typing import Any

from aliquot.kinds.spectra.settings import SpectraView
from aliquot.study import params
from aliquot.study.recipes import has_paper, preset, recipe_names
from aliquot.study.settings import Prepare, Settings
from aliquot_scorer.errors import InputError, suggestion

_UNSET = {"path": "", "label": ""}
# A view's setting: the step that it tunes, and the methods that read it.
_TUNES = {
    "baseline_order": ("baseline", ("poly", "modpoly", "imodpoly")),
    "baseline_lam": ("baseline", ("asls", "arpls", "airpls")),
    "spline_lam": ("smoothing", ("spline",)),
    "window": ("smoothing", ("savgol",)),
}


def check_effects(settings: Settings) -> None:
    for key, reason in _idle(settings):
        refuse_if_chosen(settings, key, reason)
    data = settings.data
    for name in data.external_samples.keys() - data.external.keys():
        hint = suggestion(name, data.external) if data.external else ""
        raise idle_error("data.external_samples", f"`data.external` has no cohort {name!r}", hint)
    for name, view in settings.prepare.spectra.views.items():
        for key, (step, methods) in _TUNES.items():
            if getattr(view, step) not in methods and getattr(view, key) != getattr(SpectraView(), key):
                reason = f"it is for the {step} {' or '.join(methods)}"
                raise idle_error(f"prepare.spectra.views.{name}.{key}", reason)


def refuse_if_chosen(settings: Settings, key: str, reason: str) -> None:
    """The default is nobody's choice, and neither is what the study's recipe wrote."""
    value = _value(settings, key)
    if value != _value(_defaults(), key) and all(
        value != _value(written, key) for written in _presets(settings.study.recipe)
    ):
        raise idle_error(key, reason)


def idle_error(key: str, reason: str, remedy: str = "") -> InputError:
    return InputError(f"params.yaml: `{key}` has no effect: {reason}. {remedy or 'Remove it.'}")


def _idle(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each key that nothing would read in this study, and why."""
    data = settings.data
    is_kind = f"`data.kind` is {data.kind}"
    for kind in Prepare.model_fields.keys() - {data.kind}:
        for key in type(getattr(settings.prepare, kind)).model_fields:
            yield f"prepare.{kind}.{key}", f"it is for {kind}, and {is_kind}"
    if data.kind != "spectra":
        for key in ("explain.band_importance", "report.lines"):
            yield key, f"it is for spectra, and {is_kind}"
    if data.kind in ("table", "tiles"):
        yield "data.external_samples", f"only a matrix has a sample sheet, and {is_kind}"
    if data.kind == "tiles":
        yield "data.keep", "a manifest's columns are never features"
    if data.samples or data.kind in ("spectra", "tiles"):
        reason = "a sample sheet's columns are never features" if data.samples else is_kind
        for key in ("data.categorical", "data.censored_as_limit", "prepare.omics.covariates"):
            yield key, f"it is for the columns of a wide table, and {reason}"
    if not data.samples and not data.external_samples:
        for key in ("run_column", "run_pattern"):
            yield (
                f"prepare.omics.{key}",
                "it is for a matrix with a sample sheet, and `data.samples` is not set",
            )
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
