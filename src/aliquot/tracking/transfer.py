"""A model folder's way to MLflow's store and back.

A server takes a request for each file, and a model's code is hundreds of them. MLflow's own loaders need
that folder, so it stays, and Aliquot downloads a packed copy from beside it.
"""

import shutil
from pathlib import Path, PurePosixPath

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts, list_artifacts

from aliquot.tracking.location import server_uri
from aliquot.tracking.model_folder import CODE

_PACKED_CODE = "code-format-1.zip"


def upload_model(client: MlflowClient, model_id: str, folder: Path) -> None:
    """`folder` is a scratch copy, which this may add to."""
    if server_uri():
        shutil.make_archive(str((folder / _PACKED_CODE).with_suffix("")), "zip", folder / CODE)
    client.log_model_artifacts(model_id, str(folder))


def download_model(client: MlflowClient, location: str, part: str, scratch: Path) -> Path:
    """A folder in `scratch` with the whole model, or with one file or folder of it."""
    folder, uri = scratch / "model", client.tracking_uri

    def download(source: str) -> Path:
        return Path(download_artifacts(source, dst_path=str(folder), tracking_uri=uri))

    if part:
        return download(f"{location}/{part}").parent
    names = {PurePosixPath(each.path).name for each in list_artifacts(location, tracking_uri=uri)}
    if _PACKED_CODE not in names:
        return download(location)
    for name in names - {CODE}:
        download(f"{location}/{name}")
    shutil.unpack_archive(folder / _PACKED_CODE, folder / CODE)
    (folder / _PACKED_CODE).unlink()
    return folder
