"""Settings that belong elsewhere now. A plain change of name is one entry in `study/renamed.py`."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from aliquot.study import params
from aliquot.study.migrations.comments import dumped
from aliquot.study.renamed import rename
from aliquot_scorer.errors import InputError

_WATERFALLS = "data/waterfalls.txt"


def _waterfalls_under_dvc(tree: CommentedMap, root: Path) -> dict[str, str]:
    """Sample ids in params.yaml would reach git and MLflow."""
    ids = params.validate(tree).report.waterfalls
    if isinstance(ids, str) or not ids:
        return {}
    if not (root / "data").is_dir():
        raise InputError("The study has no data/ to move report.waterfalls to. Fetch it with `dvc pull`.")
    tree["report"]["waterfalls"] = _WATERFALLS
    return {_WATERFALLS: "".join(f"{each}\n" for each in ids)}


# Each edits the tree, and returns the files that the edit needs.
_MOVES: tuple[Callable[[CommentedMap, Path], dict[str, str]], ...] = (_waterfalls_under_dvc,)


def moved_settings(root: Path) -> dict[str, str]:
    """The text of each file that must change, by its name. params.yaml follows the files that it names."""
    written = (root / "params.yaml").read_bytes()
    tree = params.parse(written, "params.yaml", keep_comments=True)
    before = deepcopy(tree)
    files: dict[str, str] = {}
    rename(tree)
    for move in _MOVES:
        files |= move(tree, root)
    if tree != before:
        files["params.yaml"] = dumped(tree, written.decode("utf-8-sig", "replace"))
    return files
