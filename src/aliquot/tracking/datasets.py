"""A run's inputs as MLflow records them: where each cohort is and its hash, and none of its values."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag

from aliquot.runtime.store import digest
from aliquot.study.folder import StudyFolder
from aliquot.tracking.lineage import external_hashes


def dataset_inputs(study: StudyFolder, data_hash: str, metrics: Mapping[str, Any]) -> list[DatasetInput]:
    data = study.settings.data
    size = {key: metrics[key] for key in ("samples", "patients")}
    return [
        _input("cohort", str(data.path), data_hash, size, "training"),
        *(_input(Path(name).name, name, data_hash, {}, "training") for name in data.added),
        *(
            _input(name, str(data.external[name]), content, {}, "evaluation")
            for name, content in external_hashes(study).items()
        ),
    ]


def _input(name: str, path: str, content: str, size: Mapping[str, int], use: str) -> DatasetInput:
    # MLflow keeps one record for a name and digest, so the digest covers all that the record says.
    mark = digest(path, content, size)[:8]
    dataset = Dataset(name, mark, "local", json.dumps({"uri": path}), profile=json.dumps(size))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", use)])
