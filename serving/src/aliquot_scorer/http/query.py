"""A request's query. A parameter that would have no effect is an error."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import parse_qsl

import msgspec

from aliquot_scorer.errors import InputError, listing

_ROWS = r"^[1-9][0-9]{0,8}(,[1-9][0-9]{0,8})*$"
SCHEMAS = {
    "keep_going": {"type": "boolean", "description": "Give a bad sample the status `refused`, and go on."},
    "id": {"type": "string", "description": "The column or key that names the samples."},
    "unit": {"type": "string", "description": "All samples are of this one patient, specimen or slide."},
    "site": {"type": "string", "description": "Where the samples were taken, for the ledger."},
    "label": {"type": "string", "description": "The column or key that holds the labels."},
    "rows": {"type": "string", "pattern": _ROWS, "description": "Only these samples, from 1: `3,8`."},
    "units_only": {"type": "boolean", "description": "Explain the units, and none of their samples."},
    "of": {"type": "string", "description": "The request that scored them, so that they are recorded once."},
    "sample": {"type": "string", "description": "The id of one of the file's samples."},
}


class Query(msgspec.Struct, frozen=True):
    keep_going: bool = False
    id: str | None = None
    site: str | None = None
    label: str | None = None
    unit: str | None = None
    rows: Annotated[str, msgspec.Meta(pattern=_ROWS)] | None = None
    of: str | None = None
    sample: str | None = None
    units_only: bool = False


NO_QUERY = Query()


def read_query(text: bytes, path: str, taken: Sequence[str]) -> Query:
    if not text:
        return NO_QUERY
    pairs = parse_qsl(text.decode(errors="replace"), keep_blank_values=True)
    if unknown := [name for name, _ in pairs if name not in taken]:
        offer = f"It takes {listing(taken)}." if taken else "It takes none."
        hint = " The server has one version, which /health names." * ("version" in unknown)
        raise InputError(f"{path} has no query parameter {listing(unknown)}. {offer}{hint}")
    given: dict[str, str] = {}
    for name, value in pairs:
        if name in given or not value:
            raise InputError(f"The query parameter {name!r} needs one value.")
        given[name] = value
    try:
        return msgspec.convert(given, Query, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The query cannot be read: {error}.") from None
