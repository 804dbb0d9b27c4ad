"""A study's registered model: its versions, and the aliases `challenger` and `champion`."""

import json
import logging
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from aliquot.runtime.store import digest
from aliquot.study.folder import StudyFolder
from aliquot.tracking.client import connect
from aliquot.tracking.failures import plain_failures
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.numbers import FOLDER, mark, recorded_numbers
from aliquot.tracking.transfer import download_model
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.scorer import Scorer

CHALLENGER, CHAMPION = "challenger", "champion"
RESULT_TAG, METRICS_FILE = "aliquot.result", "metrics.json"
PARENT_TAG = "aliquot.parent"  # of a recalibration: the result that it was made from
WITHDRAWN_TAG = "aliquot.withdrawn"  # it has learnt from a patient who has withdrawn since
PENDING_TAG = "aliquot.pending"  # until a new version's number is known to be free

log = logging.getLogger("aliquot")


@dataclass(frozen=True)
class Version:
    number: str
    tags: dict[str, str]
    run_id: str | None
    created: int  # milliseconds since 1970
    is_copy: bool  # of another version, with its tags, as MLflow's "Promote model" makes


class Registry:
    @plain_failures()
    def __init__(self, study: StudyFolder) -> None:
        self.study = study
        self.name = study.settings.study.name
        self.client = connect(study)

    def aliases(self) -> dict[str, str]:
        """Alias: version, as they are now; another person may have moved them."""
        model = self._model()
        return {alias: str(number) for alias, number in model.aliases.items()} if model else {}

    def tags(self) -> dict[str, str]:
        """The registered model's own."""
        model = self._model()
        return model.tags if model else {}

    @plain_failures()
    def _model(self) -> RegisteredModel | None:
        try:
            return self.client.get_registered_model(self.name)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise

    def version_of(self, alias: str) -> str | None:
        return self.aliases().get(alias)

    @plain_failures()
    def versions(self) -> list[Version]:
        """Oldest first."""
        found: list[ModelVersion] = self.client.search_model_versions(f"name = '{self.name}'")
        versions = [
            Version(str(each.version), each.tags, each.run_id, each.creation_timestamp, _is_copy(each))
            for each in found
            if PENDING_TAG not in each.tags
        ]
        return sorted(versions, key=lambda version: int(version.number))

    def resolve(self, wanted: str) -> Version:
        """The version that a number or an alias stands for."""
        versions = {version.number: version for version in self.versions()}
        if not versions:
            advice = f"Run `aliquot run` first. {self.absence()}".strip()
            raise InputError(f"No version of {self.name!r} is registered. {advice}")
        number = self.aliases().get(wanted, wanted.removeprefix("v"))
        if number in versions:
            if clash := self.clash(versions[number]):
                log.warning("Warning: %s.", clash)
            return versions[number]
        if wanted == CHAMPION:
            raise InputError(f"{self.name!r} has no champion yet. Run `aliquot promote`.")
        raise InputError(
            f"{self.name!r} has no version {wanted!r}. Its versions are {listing(versions, 20)}. "
            f"{self.absence()}".strip()
        )

    def default(self) -> Version:
        """The champion, or without one the challenger."""
        return self.resolve(self.version_of(CHAMPION) or CHALLENGER)

    def clash(self, version: Version) -> str:
        """Words on a number that the study's record gives to another model, if it does."""
        own = mark(version.tags.get(RESULT_TAG, ""))
        marks = recorded_numbers(self.study).get(int(version.number), set())
        if len(marks | {own} - {""}) < 2:
            return ""
        return (
            f"version {version.number} of {self.name!r} is {own or 'unmarked'} here, but by {FOLDER}/ that "
            f"number was also given to {', '.join(sorted(marks - {own}))} in another registry. "
            "`aliquot run` on its settings gives this model a number of its own"
        )

    def absence(self) -> str:
        """A sentence on the recorded versions that this registry lacks, if it lacks any."""
        absent = recorded_numbers(self.study).keys() - {int(each.number) for each in self.versions()}
        if not absent:
            return ""
        return (
            f"This registry lacks versions that the study has had ({', '.join(map(str, sorted(absent)))}): "
            "they were deleted, or are in a registry elsewhere (MLFLOW_TRACKING_URI)."
        )

    @plain_failures()
    def location(self, number: str) -> str:
        return self.client.get_model_version_download_uri(self.name, number)

    @plain_failures()
    def fetch(self, number: str, part: str = "") -> Path:
        """The version's MLflow model folder, or one file or folder of it, downloaded once."""
        location = self.location(number)
        # By place, not by number: one cache may see several registries.
        whole = self.study.cache / "versions" / digest(location)[:16]
        folder = whole if whole.is_dir() or not part else whole.with_suffix(f".{part}")
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = download_model(self.client, location, part, Path(scratch))
                try:
                    draft.rename(folder)
                except OSError:
                    if not folder.is_dir():  # otherwise another process was quicker
                        raise
        return folder / part

    def scorer(self, number: str) -> Scorer:
        return Scorer.load(self.fetch(number, BUNDLE), number)

    def metrics(self, number: str) -> dict[str, Any]:
        return json.loads(self.fetch(number, METRICS_FILE).read_text(encoding="utf-8"))

    def copy(self, number: str, part: str, destination: Path) -> None:
        if destination.exists():
            raise InputError(f"{destination} exists already. Name a new folder.")
        shutil.copytree(self.fetch(number, part), destination, ignore=shutil.ignore_patterns("__pycache__"))


def _is_copy(version: ModelVersion) -> bool:
    return re.fullmatch(r"models:/.+[/@].+", version.source or "") is not None  # `models:/ID` is no version
