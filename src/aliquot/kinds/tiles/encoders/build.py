"""A study's encoder, converted once and kept in its cache."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from aliquot.kinds.tiles.encoders import graphs
from aliquot.kinds.tiles.encoders.lock import confirm, pin_of
from aliquot.kinds.tiles.encoders.sources import model_files, require_converter
from aliquot.kinds.tiles.settings import TilesOptions, is_onnx
from aliquot.runtime.sources import sources_digest
from aliquot.runtime.store import Store, digest, file_digest
from aliquot.study.folder import StudyFolder
from aliquot_scorer import attachments
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.encoder import GRAPH, WEIGHTS, Encoder, Framing, Pin

_CODE = [Path(__file__).with_name(f"{name}.py") for name in ("build", "conversion", "graphs", "networks")]


def encoder_of(study: StudyFolder, options: TilesOptions) -> Encoder | None:
    if (name := options.encoder) is None:
        return None
    pin = pin_of(name, study)
    asked = options.model_dump(include={"encoder_input", "encoder_pooling"})
    key = digest(sources_digest(_CODE), pin.sha256, asked)
    store, folder = Store(study.cache / "encoders"), study.cache / "encoders" / digest(pin.sha256, asked)[:16]
    if (encoder := store.get(key)) is None or attachments.lacking(folder, encoder.files):
        store.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            encoder = _build(name, pin, study, options, draft)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        store.put(key, encoder)
    attachments.offer(folder, encoder.files)
    # A bundle names a file, but not the way to it.
    return msgspec.structs.replace(encoder, name=name if pin.revision else Path(name).name, pin=pin)


def _build(name: str, pin: Pin, study: StudyFolder, options: TilesOptions, folder: Path) -> Encoder:
    source, pooling = model_files(name, study, pin.revision), options.encoder_pooling
    confirm(name, source.pin, pin)
    if is_onnx(name):
        assert options.encoder_input
        graphs.adopt(source.path, folder, len(source.files) > 1)
        framing = options.encoder_input.framing
    else:
        framing = _converted(name, source.path, folder, is_pooled=pooling is None)
    output, width = graphs.tried(folder, name, framing, pooling)
    files = {each: file_digest(folder / each) for each in (GRAPH, WEIGHTS) if (folder / each).exists()}
    return Encoder(name, pin, files, framing, output, pooling, width)


def _converted(name: str, source: Path, folder: Path, is_pooled: bool) -> Framing:
    require_converter(name)
    print(f"Converting {name} to ONNX. This is done once.", file=sys.stderr)
    module, wanted = f"{__package__}.conversion", "pooled" if is_pooled else "tokens"
    done = subprocess.run([sys.executable, "-P", "-m", module, source, folder, wanted], capture_output=True)
    if done.returncode:
        failure = folder / graphs.FAILURE
        said = failure.read_bytes() if failure.exists() else done.stderr.strip().rpartition(b"\n")[2]
        cause = (
            said.decode(errors="replace").rstrip(".") or "its process was killed, perhaps for want of memory"
        )
        raise InputError(
            f"The encoder {name} cannot be converted: {cause}. Code that comes with a model is never run. "
            "If it needs any, export it to ONNX as its card loads it, and name that file."
        )
    return msgspec.json.decode((folder / graphs.FRAMING).read_bytes(), type=Framing)
