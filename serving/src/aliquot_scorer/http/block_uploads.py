"""One form with files for some blocks, and values for others."""

from typing import Any, cast

import msgspec

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.http.endpoint import Call, decoded
from aliquot_scorer.http.scratch import upload_folder
from aliquot_scorer.http.uploads import AXIS, FILE, Upload, read_multipart, saved
from aliquot_scorer.kinds.base import Batch, joined
from aliquot_scorer.kinds.blocks.intake import BlocksIntake
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.kinds.blocks.sorting import GivenFile
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.units import UNIT

SAMPLE = "sample"  # all the values as one JSON object, for names that a form's field cannot have
_SAMPLE = msgspec.json.Decoder(dict[str, Any])


def text_fields(scorer: Scorer) -> list[str]:
    manifest = scorer.manifest
    named = [
        block.prefix + name
        for block in scorer.blocks
        if block.preparation.traits.are_named
        for name in block.columns.names
    ]
    names = (SAMPLE, "id", manifest.id_column, manifest.patient_column, UNIT if manifest.unit else None)
    return list(dict.fromkeys([*filter(None, names), *named]))


def prepare_blocks(call: Call) -> Batch:
    live, query, scorer = call.live, call.query, call.live.scorer
    blocks = [*(block.name for block in scorer.blocks), *cast(BlocksPreparation, scorer.preparation).unused]
    uploads = read_multipart(call.headers[b"content-type"], call.body, text_fields(scorer), blocks)
    form = _form([each for each in uploads if not each.name])
    # A browser sends an empty file for a chooser that was left alone.
    files = [each for each in uploads if each.name and (each.content or each.name != "upload")]
    if sum(each.field == AXIS for each in files) > 1:
        raise InputError(f"A model of several blocks takes one file in {AXIS!r}, for all spectra.")
    intake = cast(BlocksIntake, scorer.intake(query.id, query.keep_going, True, query.unit))
    if not any(each.field != AXIS for each in files):
        if form is None or files:
            raise InputError(
                f"Upload files in {listing([*blocks, FILE])}, or give the model's inputs as fields."
            )
        return intake.samples([form])
    with upload_folder() as folder:
        given, axis = [], None
        for number, upload in enumerate(files):
            (own := folder / str(number)).mkdir()
            if upload.field == AXIS:
                axis = saved(upload, own)
            else:
                given.append(GivenFile(*saved(upload, own), None if upload.field == FILE else upload.field))
        items, batches, samples = intake.uploaded(given, axis, form), [], 0
        for batch in (batch for item in items for batch in intake.batches(item, len(items) > 1)):
            batches.append(batch)
            live.check_count(samples := samples + len(batch.ids))
    live.check_count(samples)
    return joined(batches)


def _form(texts: list[Upload]) -> dict[str, Any] | None:
    form: dict[str, Any] = {}
    for text in texts:
        is_json = text.field == SAMPLE and text.content.lstrip().startswith(
            b"{"
        )  # else it is the id's column
        values = (
            decoded(_SAMPLE, text.content, "one object")
            if is_json
            else {text.field: text.content.decode(errors="replace")}
        )
        if repeated := values.keys() & form.keys():
            raise InputError(
                f"The form gives {listing(sorted(repeated))} more than once. It is for one sample."
            )
        form |= values
    return form if any(value not in (None, "") for value in form.values()) else None
