"""dvc.yaml: Aliquot's stages and plots are the template's, and all else is the user's."""

import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from aliquot.study import params
from aliquot.study.migrations.comments import dumped
from aliquot.study.recipes import TEMPLATE
from aliquot_scorer.errors import InputError

_COMMAND = re.compile(r"\baliquot(?:\.exe)? stage \w")


def updated_pipeline(root: Path) -> dict[str, str]:
    """The new text of dvc.yaml, by its name; nothing if it is up to date."""
    written, template_text = ((folder / "dvc.yaml").read_text("utf-8-sig") for folder in (root, TEMPLATE))
    if written == template_text:
        return {}
    tree = params.parse(written, "dvc.yaml", keep_comments=True)
    if not isinstance(tree, CommentedMap) or not isinstance(tree.get("stages"), dict):
        raise InputError("dvc.yaml has no stages. Restore it from git, or copy it from a new study.")
    # Through JSON, which leaves no anchor to clash with the user's.
    template = json.loads(json.dumps(params.parse(template_text, "dvc.yaml")))
    stages, before = tree["stages"], params.parse(written, "dvc.yaml")

    for name in [name for name in stages if name not in template["stages"] and _is_aliquots(stages[name])]:
        del stages[name]
    for place, (name, stage) in enumerate(template["stages"].items()):
        if name not in stages:
            stages.insert(place, name, stage)
        elif not _is_aliquots(stages[name]):
            raise InputError(f"dvc.yaml: Aliquot needs the name of your stage {name!r}. Rename yours.")
        else:
            _update(stages[name], stage)
    plots = tree.setdefault("plots", [])
    for plot in template["plots"]:
        titled = [
            at for at, each in enumerate(plots) if isinstance(each, dict) and each.keys() == plot.keys()
        ]
        if not titled:
            plots.append(plot)
        elif plots[titled[0]] != plot:
            plots[titled[0]] = plot

    text = dumped(tree, written)
    if (after := params.parse(text, "dvc.yaml")) == before:
        return {}
    is_plain = after == template and _comments(written) <= _comments(template_text)
    return {"dvc.yaml": template_text if is_plain else text}


def _is_aliquots(stage: Any) -> bool:
    return isinstance(stage, dict) and bool(_COMMAND.search(str(stage.get("cmd"))))


def _update(stage: dict[str, Any], template: dict[str, Any]) -> None:
    """A user's way to start the command stays, as do `frozen` and dependencies on files of their own."""
    own = [path for path in stage.get("deps", []) if path != "data" and not path.startswith("results/")]
    wanted = template | {"cmd": stage["cmd"]} | ({"deps": [*template.get("deps", []), *own]} if own else {})
    for key in ("deps", "params", "outs", "metrics", "always_changed"):
        if key not in wanted:
            stage.pop(key, None)
    for key, value in wanted.items():
        if stage.get(key) != value:
            stage[key] = value


def _comments(text: str) -> set[str]:
    return set(re.findall(r"#.*", text))
