"""The files of a folder, less what systems and programs leave there."""

import os
from pathlib import Path

_CLUTTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"}
_CLUTTER |= {"__macosx", "$recycle.bin", "system volume information", "@eadir", "__pycache__"}


def is_clutter(name: str) -> bool:
    """Of a file's or a folder's name. `~$` begins Office's lock on an open file."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER or name.endswith(":Zone.Identifier")


def files_beside(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_clutter(path.name) and path.is_file())


def files_below(folder: Path) -> list[Path]:
    """In order. A link to a folder is followed, unless it leads back to one that holds it."""
    found = []
    for name, folders, files in os.walk(folder, followlinks=True):
        here = Path(name)
        folders[:] = [each for each in folders if not is_clutter(each) and not _leads_back(here / each)]
        found += [here / each for each in files if not is_clutter(each) and (here / each).is_file()]
    return sorted(found)


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(
        above.resolve().is_relative_to(folder.resolve()) for above in folder.absolute().parents
    )
