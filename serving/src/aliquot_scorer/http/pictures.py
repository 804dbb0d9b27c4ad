"""`/picture`: an uploaded sample in a form that any browser shows."""

from starlette.responses import Response

from aliquot_scorer.errors import InputError
from aliquot_scorer.http.endpoint import Call, Operation
from aliquot_scorer.http.native import MULTIPART
from aliquot_scorer.http.scratch import upload_folder
from aliquot_scorer.http.uploads import FILE, read_multipart, saved

PNG = "image/png"


def picture(call: Call) -> Response:
    """What the model measures of one uploaded file, if its samples are images. Nothing is scored."""
    if not call.live.traits.has_pictures:
        raise InputError("This model's samples are no images.")
    is_form = call.media_type == MULTIPART.encode()
    uploads = read_multipart(call.headers[b"content-type"], call.body) if is_form else []
    if [upload.field for upload in uploads] != [FILE]:
        raise InputError(f"Upload one file in the field {FILE!r}.")
    with upload_folder() as folder:
        drawn = call.live.scorer.preparation.picture(*saved(uploads[0], folder), call.query.sample)
    return Response(drawn, media_type=PNG)


OPERATIONS = [Operation("POST", "/picture", picture, PNG, (MULTIPART,), "filing", query=("sample",))]
