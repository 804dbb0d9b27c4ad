"""A served version, held whole in memory, since the cache and the registry may be deleted under a server."""

from pathlib import Path
from typing import Self

from aliquot.runtime.store import files_in
from aliquot.tracking.model_folder import BUNDLE
from aliquot_scorer.scorer import Scorer


class HeldScorer(Scorer):
    _files: dict[Path, bytes]

    @classmethod
    def of(cls, folder: Path, version: str) -> Self:
        """From an MLflow model folder."""
        files = [file.relative_to(folder) for file in files_in(folder)]
        held = {file: (folder / file).read_bytes() for file in files if file.parts[0] != BUNDLE}
        scorer = cls.load(folder / BUNDLE, version)
        scorer._files = held
        return scorer

    def unpack(self, folder: Path) -> None:
        """Write the tracked model and its code."""
        for file, content in self._files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
