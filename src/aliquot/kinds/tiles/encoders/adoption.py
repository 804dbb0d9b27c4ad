"""What `init` does with an encoder: copy its files under `data/`, pin it, and try it."""

import shutil
from pathlib import Path

from aliquot.kinds.tiles.encoders.build import encoder_of
from aliquot.kinds.tiles.encoders.sources import files_of, is_on_hub
from aliquot.kinds.tiles.settings import TilesOptions
from aliquot.study.folder import StudyFolder


def adopt_encoder(draft: StudyFolder, name: str, options: TilesOptions) -> str:
    """Returns its name in the new study."""
    if not is_on_hub(name, Path.cwd()):
        source = Path(name).expanduser().absolute()
        copy = draft.data / "encoder" / (source.name or "model")
        folder = copy if source.is_dir() else copy.parent
        files = files_of(source, name, draft.cache)
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, folder / file.name)
        name = copy.relative_to(draft.root).as_posix()
    encoder_of(draft, options.model_copy(update={"encoder": name}))
    return name
