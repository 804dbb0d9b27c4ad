"""Windows ends a path at 259 characters unless told otherwise, and DVC and MLflow nest their files deep."""

import secrets
from pathlib import Path

from aliquot_scorer.errors import InputError

_SHORTEST_LIMIT = 259
_DEEPEST = 175  # below a study: a draft in DVC's cache of runs, which is named by two hashes


def require_room(root: Path) -> None:
    """Try a path as long as the study will need. Otherwise a late stage would fail with 'file not found'."""
    root = root.absolute()
    if (needed := len(str(root)) + _DEEPEST) <= _SHORTEST_LIMIT:
        return
    nearest = next(place for place in (root, *root.parents) if place.is_dir())
    probe = nearest / secrets.token_hex(8).ljust(min(needed - len(str(nearest)) - 1, 255), "0")
    try:
        probe.touch()
    except PermissionError:
        return  # whatever writes next names that cause
    except OSError:
        raise InputError(
            f"The path {root} is too long for the files that a study keeps below it. Move the study to a "
            f"path of at most {_SHORTEST_LIMIT - _DEEPEST} characters, or on Windows set LongPathsEnabled."
        ) from None
    probe.unlink()
