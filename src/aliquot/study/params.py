"""Read and edit `params.yaml`, as YAML 1.2 like DVC, keeping its comments."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap

from aliquot.study.renamed import rename
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError, suggestion


def read_settings(path: Path) -> Settings:
    tree = parse(path.read_bytes(), path.name)
    needed = [name for name, field in Settings.model_fields.items() if not field.exclude]
    if isinstance(tree, dict) and (absent := [name for name in needed if name not in tree]):
        validate(tree)  # a misspelt section is better named as that
        raise InputError(
            f"params.yaml lacks the section {absent[0]!r}, which DVC tracks. Add `{absent[0]}: {{}}`."
        )
    return validate(tree)


def parse(text: str | bytes, source: str, keep_comments: bool = False) -> Any:
    try:
        return YAML(typ="rt", pure=True).load(text) if keep_comments else deepcopy(_parsed(text))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        raise InputError(f"{place} is not valid YAML: {getattr(error, 'problem', error)}.") from error


@lru_cache(8)
def _parsed(text: str | bytes) -> Any:
    """Every stage reads params.yaml and dvc.yaml anew, and parsing takes far longer than copying."""
    return YAML(typ="safe", pure=True).load(text)


def validate(tree: Any) -> Settings:
    if not isinstance(tree, dict):
        raise InputError("params.yaml must hold sections of settings. `aliquot init` writes a sound one.")
    rename(tree)
    try:
        return Settings.model_validate({name: {} if value is None else value for name, value in tree.items()})
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        keys = _keys(problems[0]["loc"])
        same = [problem for problem in problems if _keys(problem["loc"]) == keys]
        raise InputError(f"params.yaml: {_explained(keys, same)}") from None


def assign(tree: CommentedMap, keys: Sequence[str], value: Any) -> None:
    """Set the value that `keys` lead to."""
    *sections, last = keys
    place: Any = tree
    try:
        for section in sections:
            if isinstance(place, dict) and place.get(section) is None:
                place[section] = CommentedMap()
            place = place[int(section) if isinstance(place, list) else section]
        place[int(last) if isinstance(place, list) else last] = value
    except (TypeError, ValueError, IndexError):
        raise InputError(f"params.yaml: there is no key {'.'.join(keys)}.") from None


def merge(tree: CommentedMap, overlay: Mapping[str, Any]) -> None:
    """Lay a preset over `tree`, key by key, with its end-of-line comments."""
    for key, value in overlay.items():
        if isinstance(value, dict) and tree.get(key) and isinstance(tree[key], dict):
            merge(tree[key], value)
            continue
        tree[key] = value
        if comment := getattr(overlay, "ca", None) and overlay.ca.items.get(key):  # type: ignore[attr-defined]
            tree.ca.items[key] = comment
        elif isinstance(value, dict | list) and value:
            tree.ca.items.pop(key, None)  # it would land inside the block


def write(tree: CommentedMap, path: Path | TextIO) -> None:
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    if not isinstance(path, Path):
        yaml.dump(tree, path)
        return
    with path.open("wb") as file:  # given a path, it would use the system's code page and line ends
        yaml.dump(tree, file)


def _keys(location: tuple[int | str, ...]) -> list[str]:
    """The location without the parts that name one branch of a union."""
    branches = ("str", "int", "float", "bool", "constrained-float", "constrained-int")
    return [str(part) for part in location if part not in branches and "[" not in str(part)]


def _explained(keys: list[str], problems: list[Any]) -> str:
    key, first = ".".join(keys), problems[0]
    if first["type"] == "extra_forbidden":
        return f"there is no key {key}. {suggestion(keys[-1], _known_keys(Settings, keys[:-1]))}"
    if first["type"] == "missing" or (first["input"] is None and first["type"] == "string_type"):
        return f"{key} is not set, and has no default."
    expected = "; or ".join(
        dict.fromkeys(problem["msg"].removeprefix("Value error, ") for problem in problems)
    )
    if isinstance(first["input"], dict):  # a whole section, too long to repeat
        fault = f"{key}: " if keys else ""
    else:
        fault = f"{key} cannot be {first['input']!r}. "
    return f"{fault}{expected.rstrip('.')}."


def _known_keys(annotation: Any, keys: list[str]) -> list[str]:
    """The keys of the section that `keys` lead to, through any lists and mappings."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        section = next((position for position, key in enumerate(keys) if key in fields), None)
        if section is None:
            return list(fields)
        return _known_keys(fields[keys[section]].annotation, keys[section + 1 :])
    return [key for inner in getattr(annotation, "__args__", ()) for key in _known_keys(inner, keys)]
