"""`/outcomes`."""

from typing import Annotated, Any

import msgspec
import numpy as np
from starlette.exceptions import HTTPException
from starlette.responses import Response

from aliquot_scorer import LEDGER_VARIABLE
from aliquot_scorer.errors import InputError
from aliquot_scorer.http.endpoint import Call, Operation, answer, check_values, decoded, log
from aliquot_scorer.http.invocations import CSV
from aliquot_scorer.http.native import MULTIPART
from aliquot_scorer.http.scratch import upload_folder
from aliquot_scorer.http.uploads import FILE, Upload, read_multipart, saved
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.named import cell_text
from aliquot_scorer.ledger.database import LedgerError
from aliquot_scorer.ledger.outcomes import OutcomeDesk, Receipt


class OutcomeRows(msgspec.Struct, forbid_unknown_fields=True):
    outcomes: Annotated[list[dict[str, str | int | float | bool | None]], msgspec.Meta(min_length=1)]


_ROWS = msgspec.json.Decoder(OutcomeRows)


def outcomes(call: Call) -> Response:
    """Record true labels, by the ids that the samples were scored under."""
    records, query = call.service.records, call.query
    if records is None:
        raise HTTPException(501, f"This server keeps no ledger. Start it with {LEDGER_VARIABLE} set.")
    try:
        with records.location.open() as ledger:  # a connection of its own, which no answer waits for
            desk = OutcomeDesk(ledger, call.live.scorer, records.outcome_form, query.id, query.label)
            return answer(_take(desk, call))
    except LedgerError as error:
        log.error("%s", error)
        raise HTTPException(503, "The ledger cannot be written. The server's log says why.") from None


def _take(desk: OutcomeDesk, call: Call) -> Receipt:
    if call.media_type == MULTIPART.encode():
        uploads = read_multipart(call.headers[b"content-type"], call.body)
    elif call.media_type == CSV.encode():
        uploads = [Upload(FILE, "request.csv", call.body)]
    else:
        form = '{"outcomes": [{"id": ..., "label": ...}, ...]}'
        return desk.take(_table(decoded(_ROWS, call.body, form).outcomes))
    if [upload.field for upload in uploads] != [FILE]:
        raise InputError(f"Upload one table, in the field {FILE!r}.")
    with upload_folder() as folder:
        return desk.take_file(*saved(uploads[0], folder))


def _table(rows: list[dict[str, Any]]) -> Table:
    header = tuple(dict.fromkeys(name for row in rows for name in row))
    check_values(len(rows) * len(header))
    cells = np.array([[cell_text(row.get(name)) for name in header] for row in rows], dtype=object)
    return Table("The request", header, cells, np.arange(len(rows)), np.arange(len(rows)) + 1)


OPERATIONS = [
    Operation(
        "POST", "/outcomes", outcomes, Receipt, (OutcomeRows, CSV, MULTIPART), "filing", query=("id", "label")
    )
]
