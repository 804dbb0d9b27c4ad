"""`encoder.lock`: what each encoder that the study has named was when it was first read."""

import msgspec

from aliquot.kinds.tiles.encoders.sources import is_on_hub, model_files
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.encoder import Pin

LOCK, FORMAT = "encoder.lock", 1


class _Lock(msgspec.Struct):
    format: int
    encoders: dict[str, Pin] = {}


def pin_of(name: str, study: StudyFolder) -> Pin:
    """A hub is asked only once: afterwards its revision stays as pinned, wherever its branch has moved."""
    lock = _read(study)
    if (pin := lock.encoders.get(name)) is None:
        pin = lock.encoders[name] = model_files(name, study).pin
        (study.root / LOCK).write_bytes(msgspec.json.format(msgspec.json.encode(lock)) + b"\n")
    elif not is_on_hub(name, study.root):
        confirm(name, model_files(name, study).pin, pin)
    return pin


def confirm(name: str, found: Pin, pinned: Pin) -> None:
    if found.sha256 != pinned.sha256:
        raise InputError(
            f"The encoder {name} has changed: its hash begins {found.sha256[:12]}, and {LOCK} pins "
            f"{pinned.sha256[:12]}. Put the earlier files back or, to train on the new ones, delete {LOCK}."
        )


def _read(study: StudyFolder) -> _Lock:
    try:
        lock = msgspec.json.decode((study.root / LOCK).read_bytes(), type=_Lock)
    except FileNotFoundError:
        return _Lock(FORMAT)
    except msgspec.DecodeError as error:
        raise InputError(f"{LOCK} cannot be read ({error}). Restore it from git.") from None
    if lock.format > FORMAT:
        raise InputError(f"{LOCK} is of format {lock.format}, from a later release. Upgrade Aliquot.")
    return lock
