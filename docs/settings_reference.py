"""Write docs/settings.md from the settings and the catalogue: `python -m docs.settings_reference`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from aliquot.models.catalogue import MODELS, STEPS
from aliquot.search.candidates import Step
from aliquot.study.settings import Settings

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# `params.yaml`

<!-- Made by `python -m docs.settings_reference`. Edit the settings' docstrings, not this page. -->

Set a key in the file, with `aliquot init --set KEY=YAML`, or for one experiment with
`dvc exp run -S KEY=YAML` (`-S +KEY=YAML` if the file does not spell it out). Every section must be
present, if only as `{}`. A recipe may set other values than the defaults below. `-S` takes `${...}`
in any value for a reference, so with such a column name, edit the file instead.
"""


def page() -> str:
    parts = [INTRODUCTION]
    for name, field in Settings.model_fields.items():
        parts.append(_table(f"## `{name}`", ("Key", "Default", "Meaning"), _keys(field.annotation, "")))
    for title, catalogue in (("Steps", STEPS), ("Models", MODELS)):
        rows = ((f"`{name}`", entry.phrase, _parameters(name)) for name, entry in catalogue.items())
        parts.append(_table(f"## {title}", ("Name", "What", "Settings"), rows))
    return "\n".join(parts)


def _keys(section: Any, prefix: str) -> Iterator[tuple[str, str, str]]:
    for name, field in section.model_fields.items():
        inner = next(
            (each for each in (field.annotation, *get_args(field.annotation)) if _is_section(each)), None
        )
        if field.description:
            default = to_jsonable_python(field.default) if not field.is_required() else None
            default = list(default) if inner and default is not None else default
            shown = "required" if field.is_required() else f"`{json.dumps(default)}`"
            yield f"`{prefix}{name}`", shown, " ".join(field.description.split())
        if inner:
            place = {dict: ".NAME.", list: ".N."}.get(get_origin(field.annotation), ".")
            yield from _keys(inner, f"{prefix}{name}{place}")


def _is_section(annotation: Any) -> bool:
    return (
        inspect.isclass(annotation) and get_origin(annotation) is None and issubclass(annotation, BaseModel)
    )


def _parameters(name: str) -> str:
    step = Step(name)
    if not step.entry.path.startswith("aliquot."):
        return f"those of `{step.entry.path}`"
    settings = step.build().get_params(deep=False)
    return ", ".join(
        f"`{key}: {json.dumps(value)}`" for key, value in settings.items() if key != "random_state"
    )


def _table(heading: str, header: tuple[str, ...], rows: Iterator[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return f"{heading}\n\n" + "".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |\n" for line in lines
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
