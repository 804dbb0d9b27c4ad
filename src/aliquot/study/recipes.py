"""The recipes: presets of `params.yaml`, each laid over a common base."""

from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from aliquot.study import params
from aliquot_scorer.errors import InputError, suggestion

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the checkout's dvc.yaml and pipelines/ in `template`.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
_PRESETS = TEMPLATE / "pipelines"


def recipe_names() -> list[str]:
    return sorted({path.name.partition(".")[0] for path in _PRESETS.glob("*.yaml")} - {"base"})


def has_paper(recipe: str) -> bool:
    return (_PRESETS / f"{recipe}.paper.yaml").is_file()


def preset(recipe: str, paper: bool) -> CommentedMap:
    if recipe not in recipe_names():
        raise InputError(f"There is no recipe {recipe!r}. {suggestion(recipe, recipe_names())}")
    layers = [_PRESETS / f"{name}.yaml" for name in ("base", recipe, *[f"{recipe}.paper"] * paper)]
    if paper and not has_paper(recipe):
        raise InputError(
            f"The recipe {recipe!r} follows no paper. Leave out --paper, or choose another --recipe."
        )
    tree, *overlays = (params.parse(layer.read_bytes(), layer.name, keep_comments=True) for layer in layers)
    for overlay in overlays:
        params.merge(tree, overlay)
    tree["study"]["recipe"] = recipe
    return tree
