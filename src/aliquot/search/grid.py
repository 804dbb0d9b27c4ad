"""Turn the families of `params.yaml` into named candidates."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from aliquot.models.catalogue import MODELS, STEPS
from aliquot.search.candidates import Candidate, Step
from aliquot.study.kinds import Entry
from aliquot.study.settings import Candidates, Choice, Family
from aliquot_scorer.errors import InputError, suggestion

MOST_CANDIDATES = 2000

Option = tuple[Step | None, str]  # None is the step `none`; the text tells the option from its rivals


def expand(family: Family, views: Sequence[str]) -> list[Candidate]:
    """One candidate for each view, model and combination of `try` values."""
    if family.view is not None and family.view not in views:
        raise InputError(
            f"params.yaml: candidates.families names the view {family.view!r}, which `prepare` does "
            f"not make. {suggestion(family.view, views)}"
        )
    steps = [_options(choice, STEPS) for choice in family.steps]
    models = [option for choice in family.models for option in _options(choice, MODELS)]
    candidates = []
    for view, chosen, (model, title) in product(
        [family.view] if family.view else views, product(*steps), models
    ):
        if model is None:
            raise InputError("params.yaml: `none` can stand for a step, but not for a model.")
        varied = [text for (_, text), options in zip(chosen, steps, strict=True) if len(options) > 1]
        name = " + ".join([*filter(None, varied), title]) + (f" on {view}" if len(views) > 1 else "")
        fitted = tuple(step for step, _ in chosen if step)
        candidates.append(Candidate(name, view, fitted, model, compare_only=family.compare_only))
        if len(candidates) > MOST_CANDIDATES:
            raise InputError(
                f"params.yaml: a family makes more than {MOST_CANDIDATES} candidates. Try fewer values."
            )
    return candidates


def check_names(settings: Candidates) -> None:
    """Refuse an unknown step or model, without the cost of importing any."""
    own_names(settings)


def own_names(settings: Candidates) -> list[str]:
    """The import paths of the steps and models that are not in the catalogue."""
    steps = [step for family in settings.families for step in family.steps]
    models = [*settings.extra, *(model for family in settings.families for model in family.models)]
    options = [_options(step, STEPS) for step in steps] + [_options(model, MODELS) for model in models]
    return sorted({step.name for each in options for step, _ in each if step and step.is_users})


def _options(choice: Choice, catalogue: Mapping[str, Entry]) -> list[Option]:
    if choice == "none":
        return [(None, "")]
    written = {choice: {}} if isinstance(choice, str) else choice
    if not isinstance(written, dict) or len(written) != 1:
        raise InputError(
            f"params.yaml: {choice!r} is not a step or model. Write `name` or `name: {{settings}}`."
        )
    if "try" in written:
        return [option for each in _values(written) for option in _options(each, catalogue)]
    ((name, params),) = written.items()
    if name not in catalogue and "." not in name:
        what = "step" if catalogue is STEPS else "model"
        raise InputError(f"params.yaml: there is no {what} {name!r}. {suggestion(name, catalogue)}")
    if not isinstance(params := params or {}, dict):
        raise InputError(f"params.yaml: the settings of {name!r} must be written as `{{setting: value}}`.")
    grid = {key: _values(value) for key, value in params.items()}
    options: list[Option] = []
    for values in product(*grid.values()):
        chosen = dict(zip(grid, values, strict=True))
        varied = ", ".join(
            f"{key}={setting_text(value)}" for key, value in chosen.items() if len(grid[key]) > 1
        )
        title = name.rpartition(".")[2] + (f" ({varied})" if varied else "")
        options.append((Step(name, chosen), title))
    return options


def _values(value: Any) -> list[Any]:
    if not (isinstance(value, dict) and "try" in value):
        return [value]
    if not isinstance(value["try"], list) or not value["try"]:
        raise InputError(f"params.yaml: `try` takes a list of one value or more, not {value['try']!r}.")
    return value["try"]


def setting_text(value: Any) -> str:
    return "/".join(map(setting_text, value)) if isinstance(value, list) else str(value)
