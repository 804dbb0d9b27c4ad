"""Where an encoder's own files are: an ONNX file, a folder, or a model hub's repository."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from aliquot.kinds.tiles.encoders.graphs import weights_beside
from aliquot.kinds.tiles.settings import is_onnx
from aliquot.runtime.store import Store, digest, remembered_digest
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.encoder import Pin

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?")
# No code, and no pickled weights, which are code too.
_MODEL_FILES = ("config.json", "preprocessor_config.json", "processor_config.json", "model*.safetensors*")
_FOR_CONVERSION = ("torch", "transformers", "onnxscript", "huggingface_hub")


@dataclass(frozen=True)
class ModelFiles:
    path: Path  # the ONNX file or the folder
    files: list[Path]
    pin: Pin


def is_on_hub(name: str, home: Path) -> bool:
    """A slip in a path must not be sent to a hub, so a name that starts with a folder here is a path."""
    return bool(_HUB_NAME.fullmatch(name)) and not (is_onnx(name) or (home / name.split("/")[0]).exists())


def model_files(name: str, study: StudyFolder, revision: str | None = None) -> ModelFiles:
    """A hub's are downloaded, at `revision` if that is given."""
    if is_on_hub(name, study.root):
        path = _downloaded(name, revision)
        revision = path.name
    else:
        path, revision = study.root / name, None
    files = files_of(path, name, study.cache)
    hashes = [remembered_digest(file, study.cache) for file in files]
    return ModelFiles(path, files, Pin(digest(hashes) if len(hashes) > 1 else hashes[0], revision))


def files_of(path: Path, name: str, cache: Path) -> list[Path]:
    if not path.exists():
        raise InputError(
            f"There is no encoder {name}. Give an ONNX file, a model's folder, or a name on the Hugging "
            "Face Hub, such as facebook/dinov2-small."
        )
    if path.is_file() and is_onnx(name):
        store, key = Store(cache / "hashes"), digest("weights beside", remembered_digest(path, cache))
        if (beside := store.get(key)) is None or not all(path.with_name(each).is_file() for each in beside):
            store.put(key, beside := weights_beside(path))
        return [path, *map(path.with_name, beside)]
    files = sorted((file for pattern in _MODEL_FILES for file in path.glob(pattern)), key=str)
    if path / "config.json" not in files or not any(file.suffix == ".safetensors" for file in files):
        raise InputError(
            f"The encoder {name} is no ONNX file, and no folder with config.json and model.safetensors. "
            "Pickled weights (.bin, .pt, .pth) can run code, and are not read. Export the model to ONNX."
        )
    return files


def require_converter(name: str) -> None:
    if not all(map(find_spec, _FOR_CONVERSION)):
        raise InputError(
            f"Converting the encoder {name} needs PyTorch. In Aliquot's folder, run "
            'pip install ".[encoder]". An ONNX file needs no conversion.'
        )


def _downloaded(name: str, revision: str | None) -> Path:
    require_converter(name)  # before gigabytes arrive
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import errors, snapshot_download

    repository, _, asked = name.partition("@")
    try:
        return Path(
            snapshot_download(
                repository, revision=revision or asked or None, allow_patterns=list(_MODEL_FILES)
            )
        )
    except errors.GatedRepoError:
        cause = "it is gated. Accept its terms on its page, wait for access, and run `hf auth login`"
    except errors.RevisionNotFoundError:
        cause = f"it has no revision {revision or asked}. Name another, as {repository}@REVISION"
    except errors.RepositoryNotFoundError:
        cause = "the hub has no such model. Check the name or, if it is private, run `hf auth login`"
    except Exception as error:  # the network's and the disk's, whose words may hold a signed address
        cause = f"{type(error).__name__}. Check the connection, or fetch it elsewhere and name its folder"
    raise InputError(f"The encoder {name} cannot be downloaded: {cause}.")
