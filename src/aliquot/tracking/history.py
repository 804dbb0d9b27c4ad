"""Moving `champion`, and the record of who did so, when and why.

Each move is recorded twice. A tag of the version shows it on that version's page in MLflow's UI, where it
may be edited, deleted, or copied to another version. A tag of the registered model, which is never copied and
has a checksum, is the one that counts while it is intact.
"""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from aliquot.runtime.store import digest
from aliquot.tracking.client import user
from aliquot.tracking.consent import CAUSE, holds_withdrawn
from aliquot.tracking.failures import plain_failures
from aliquot.tracking.registry import CHAMPION, Registry, Version
from aliquot_scorer.errors import InputError

PROMOTED, OVERRIDDEN, ROLLED_BACK = "promoted", "promoted despite gates", "rolled back"
RECALIBRATED, UNREADABLE = "promoted as a recalibration", "made champion"
FORMAT = 1
_KEY = "%Y-%m-%d %H.%M.%S.%f champion"  # the digits put it first among the tags in MLflow's UI


class Event(msgspec.Struct, frozen=True, order=True):
    when: str  # UTC, in ISO 8601
    version: str
    action: str
    who: str
    why: str
    replaced: str | None


class Champion(NamedTuple):
    version: str
    action: str | None  # that began it; None if the alias was moved in MLflow's UI


class _Sealed(msgspec.Struct):
    format: int
    event: Event
    checksum: str


def events(registry: Registry) -> list[Event]:
    """Oldest first."""
    found: dict[str, Event] = {}
    for version in registry.versions():  # oldest first, so an original comes before its copies
        for event in _shown_on(version):
            found.setdefault(event.when, event)
    return sorted((found | _sealed(registry.tags())).values())


def champions(registry: Registry) -> list[Champion]:
    """The champions so far, oldest first, without those that were rolled back."""
    line: list[Champion] = []

    def note(champion: str | None, action: str | None = None) -> None:
        if champion is not None and not (line and line[-1].version == champion):
            line.append(Champion(champion, action))

    for event in events(registry):
        note(event.replaced)  # news only if the alias was moved in MLflow's UI
        # An unreadable return to an earlier champion counts as a rollback, lest the undone one come back.
        if event.action in (ROLLED_BACK, UNREADABLE) and event.version in dict(line):
            while line[-1].version != event.version:
                line.pop()
        elif event.action == ROLLED_BACK:
            del line[-1:]
        note(event.version, event.action)
    note(registry.version_of(CHAMPION))
    return line


@plain_failures()
def set_champion(registry: Registry, number: str, replaced: str | None, action: str, why: str) -> None:
    """The record comes first: a record of a move that failed does less harm than a move without one."""
    earlier, sealed = events(registry), _sealed(registry.tags())
    if (champion := registry.version_of(CHAMPION)) != replaced:
        raise InputError(f"Someone has just made version {champion} the champion. Run the command again.")
    now = datetime.now(UTC)
    if earlier:  # a colleague's clock may be ahead
        now = max(now, datetime.fromisoformat(earlier[-1].when) + timedelta(microseconds=1))
    event = Event(now.isoformat(timespec="microseconds"), number, action, user(), why, replaced)
    for each in [*earlier, event]:
        if each.when not in sealed and each.action != UNREADABLE:
            record = msgspec.json.encode(_Sealed(FORMAT, each, _checksum(each))).decode()
            registry.client.set_registered_model_tag(registry.name, _key(each), record)
    shown = {key: getattr(event, key) for key in ("action", "who", "when", "why", "replaced")}
    text = json.dumps(shown, ensure_ascii=False)
    registry.client.set_model_version_tag(registry.name, number, _key(event), text)
    registry.client.set_registered_model_alias(registry.name, CHAMPION, number)


def roll_back(registry: Registry, why: str, override: bool = False) -> str:
    """Restore the previous champion, and return its version. Rolling back again goes further back."""
    if override and not why.strip():
        raise InputError('An override needs a reason: add --reason "...".')
    champion = registry.version_of(CHAMPION)
    others = {version.number for version in registry.versions()} - {champion}
    if earlier := [term.version for term in champions(registry) if term.version in others]:
        if holds_withdrawn(registry, version := registry.resolve(earlier[-1])):
            if not override:
                raise InputError(
                    f"Version {version.number} was not restored: it {CAUSE}. To restore it anyway, add "
                    '--override --reason "...".'
                )
            why += " (failed: consent)"
        set_champion(registry, version.number, champion, ROLLED_BACK, why or "no reason given")
        return earlier[-1]
    raise InputError(f"{registry.name!r} has no earlier champion to roll back to. See `aliquot models`.")


def _shown_on(version: Version) -> Iterator[Event]:
    """Even a tag whose text was spoilt says, by its name and place, when this version was made champion."""
    for key, text in version.tags.items():
        try:
            time = datetime.strptime(key, _KEY).replace(tzinfo=UTC)
        except ValueError:
            continue
        if version.is_copy and time.timestamp() * 1000 < version.created:
            continue
        known = {"when": time.isoformat(timespec="microseconds"), "version": version.number}
        try:
            event = msgspec.convert(msgspec.json.decode(text, type=dict) | known, Event)
        except msgspec.DecodeError:
            event = None
        if event and event.action in (PROMOTED, OVERRIDDEN, RECALIBRATED, ROLLED_BACK):
            yield event
        else:
            yield Event(**known, action=UNREADABLE, who="unknown", why="its tag was edited", replaced=None)


def _sealed(tags: Mapping[str, str]) -> dict[str, Event]:
    """The intact records, by their time."""
    intact = {}
    for text in tags.values():
        try:
            record = msgspec.json.decode(text, type=_Sealed)
        except msgspec.DecodeError:
            continue
        if record.format == FORMAT and record.checksum == _checksum(record.event):
            intact[record.event.when] = record.event
    return intact


def _checksum(event: Event) -> str:
    return digest(msgspec.structs.asdict(event))[:16]


def _key(event: Event) -> str:
    return datetime.fromisoformat(event.when).strftime(_KEY)
