"""Uploaded files, prepared by the same readers as files on disk."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.http.live import LiveModel
from aliquot_scorer.http.query import NO_QUERY, Query
from aliquot_scorer.http.scratch import upload_folder
from aliquot_scorer.intake import Item, shortened
from aliquot_scorer.io.allowance import check_wanted
from aliquot_scorer.kinds.base import Batch, NamedFile, joined
from aliquot_scorer.units import UNIT

FILE, AXIS = "file", "axis"
MOST_FILES = 1_000
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9_]{1,12}){0,2}\Z")


class Upload(NamedTuple):
    field: str
    name: str
    content: bytes


def read_multipart(
    content_type: bytes, body: bytes, texts: Sequence[str] = (), blocks: Sequence[str] = ()
) -> list[Upload]:
    """The files, and then any of the text fields `texts`. A file's field may be one of the `blocks`."""
    from python_multipart import create_form_parser
    from python_multipart.multipart import Field, File

    parts: list[Field | File] = []
    ended: list[bool] = []
    counts = [0, 0]  # of texts, and of files

    def take(part: Field | File) -> None:
        parts.append(part)
        counts[isinstance(part, File)] += 1
        if max(counts) > MOST_FILES:
            raise InputError(f"A request may hold {MOST_FILES:,} files. Split it.")

    try:
        parser = create_form_parser(
            {"Content-Type": content_type}, take, take, {"MAX_MEMORY_FILE_SIZE": len(body)}
        )
        parser.on_end = lambda: ended.append(True)
        parser.write(body)
    except InputError:
        raise
    except ValueError:
        ended.clear()
    if not ended:
        raise InputError("The upload is incomplete, or is not multipart/form-data. Send it again.")
    if strays := [
        _text(part.field_name)
        for part in parts
        if _text(part.field_name) not in ((FILE, AXIS, *blocks) if isinstance(part, File) else texts)
    ]:
        raise InputError(
            f"The form's fields {listing(strays)} would have no effect. It takes files in "
            f"{', '.join(map(repr, (*blocks, FILE)))} and {AXIS!r}, "
            f"{f'text in {listing(texts)}, ' * bool(texts)}and nothing else."
        )
    return [
        Upload(_text(part.field_name), _text(part.file_name) or "upload", part.file_object.getvalue())
        for part in parts
        if isinstance(part, File) and isinstance(part.file_object, io.BytesIO)
    ] + [Upload(_text(part.field_name), "", part.value or b"") for part in parts if isinstance(part, Field)]


def prepare_uploads(
    live: LiveModel, uploads: Sequence[Upload], query: Query = NO_QUERY, pools: bool = False
) -> Batch:
    files, axes = ([upload for upload in uploads if upload.field == field] for field in (FILE, AXIS))
    if not files or len(axes) not in (0, 1, len(files)):
        raise InputError(
            f"Upload one file or more in the field {FILE!r}. {AXIS!r} takes one for all, or one for each."
        )
    units = _declared(uploads, len(files), query)
    batches, samples = [], 0
    intake = live.scorer.intake(query.id, query.keep_going, pools, query.unit)
    # Units go by their folders' last names only if those cannot clash.
    is_flat = (
        not units and len({PurePosixPath(file.name.replace("\\", "/")).parent.parent for file in files}) == 1
    )
    with upload_folder() as folder:
        axis = saved(axes[0], folder) if len(axes) == 1 else None
        for number, file in enumerate(files):
            if len(axes) > 1:
                axis = saved(axes[number], folder) if axes[number].content else None
            place = PurePosixPath(file.name.replace("\\", "/"))  # a dropped folder's files keep their paths
            own = replace(intake, unit=units[number]) if units else intake
            item = Item(*saved(file, folder), axis)
            if not own.unit:
                item = intake.held(item, place, is_folder_given=not units)
            (item,) = shortened([item]) if is_flat else [item]
            for batch in own.batches(item, len(files) > 1):
                check_wanted()
                batches.append(batch)
                if (samples := samples + len(batch.ids)) > live.most_samples:
                    live.check_count(samples)
    live.check_count(samples)
    return joined(batches)


def _declared(uploads: Sequence[Upload], files: int, query: Query) -> list[str | None]:
    """Each file's unit, if the form gives them. Then the names of folders declare nothing."""
    units = [_text(upload.content).strip() or None for upload in uploads if upload.field == UNIT]
    if units and (query.unit or len(units) != files):
        raise InputError(
            f"Give the field {UNIT!r} once for each file, in their order and empty for none, "
            f"or else one {UNIT!r} for all in the query."
        )
    return units


def saved(upload: Upload, folder: Path) -> NamedFile:
    """Of the sender's name only the suffix, which tells the format, reaches the disk."""
    suffix = _SUFFIXES.search(upload.name[-32:])
    path = folder / f"{upload.field}{suffix[0] if suffix else ''}"
    path.write_bytes(upload.content)
    return path, upload.name


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")
