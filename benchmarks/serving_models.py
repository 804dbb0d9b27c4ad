"""The models and requests that the benchmarks of serving share. All are of the same 30 measurements."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from aliquot.estimators.graph import Graph
from aliquot.models.forest.trees import Trees
from aliquot_scorer.bundle import Manifest, write_bundle
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.targets.classes import ClassRule
from benchmarks.common import aliquot

NAME, BATCH = "model", 1000
INFER = f"/v2/models/{NAME}/infer"
HEADER_LENGTH = "Inference-Header-Content-Length"
COHORT = load_breast_cancer()
INPUTS = COHORT.feature_names.tolist()
ROWS = np.resize(COHORT.data, (BATCH, len(INPUTS)))


def write_forest(folder: Path) -> Path:
    forest = RandomForestClassifier(100, max_depth=5, random_state=0).fit(COHORT.data, COHORT.target)
    output = Trees.from_sklearn(forest).to_onnx(graph := Graph(), "features")
    return _write(folder, graph, output, forest.predict_proba(COHORT.data))


def write_linear(folder: Path) -> Path:
    """A graph that takes next to no time, so that what is measured is everything else."""
    weights = -0.2 / COHORT.data.std(axis=0)[:, None]
    offset = -COHORT.data.mean(axis=0) @ weights
    output = (graph := Graph()).probabilities(graph.affine("features", weights, offset), 1)
    risks = 1 / (1 + np.exp(-COHORT.data @ weights - offset))
    return _write(folder, graph, output, np.hstack([1 - risks, risks]))


def write_auto(folder: Path) -> Path:
    """What a study under the default recipe exports."""
    table = load_breast_cancer(as_frame=True).frame
    folder.mkdir()
    table.to_csv(folder / "cohort.csv", index=False)
    options = "--data", "cohort.csv", "--label", "target", "--set", "validation.repeats=1"
    aliquot("init", NAME, *options, cwd=folder)
    aliquot("run", cwd=folder / NAME)
    return folder / NAME / "results/model"


def _write(folder: Path, graph: Graph, output: str, scores: np.ndarray) -> Path:
    manifest = Manifest.describe(
        name=NAME,
        preparation=TablePreparation(tuple(map(Input, INPUTS))),
        matrix=COHORT.data,
        groups=np.arange(len(scores)),
        scores=scores,
        target=ClassRule(tuple(COHORT.target_names.tolist()), 0.5, (0.4, 0.4)),
        metrics={},
    )
    write_bundle(folder, manifest, graph.model(output, len(INPUTS), 2).SerializeToString())
    return folder


@dataclass(frozen=True)
class Load:
    """One request, sent over and over."""

    title: str
    rows: int
    path: str
    body: bytes
    connections: int = 1
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})


def _load(form: str, rows: int, path: str, message: object, connections: int) -> Load:
    title = f"{rows:,} rows, {form}" if rows > 1 else f"1 row, {form}, {connections} at a time"
    return Load(title, rows, path, json.dumps(message).encode(), connections)


def _tensor(rows: int, **fields: object) -> dict[str, object]:
    return {"inputs": [{"name": "features", "shape": [rows, len(INPUTS)], "datatype": "FP64", **fields}]}


def json_tensor(rows: int, connections: int = 1) -> Load:
    return _load("JSON tensor", rows, INFER, _tensor(rows, data=ROWS[:rows].ravel().tolist()), connections)


def binary_tensor(rows: int) -> Load:
    data = ROWS[:rows].tobytes()
    message = _tensor(rows, parameters={"binary_data_size": len(data)})
    head = _load("binary tensor", rows, INFER, message | {"parameters": {"binary_data_output": True}}, 1)
    return Load(head.title, rows, INFER, head.body + data, 1, {HEADER_LENGTH: str(len(head.body))})


def named_values(rows: int, connections: int = 1) -> Load:
    samples = [
        {"id": f"S{number}", **dict(zip(INPUTS, row, strict=True))}
        for number, row in enumerate(ROWS[:rows].tolist())
    ]
    return _load("named values", rows, "/predict", {"samples": samples}, connections)


def mlflow_format(rows: int, connections: int = 1) -> Load:
    return _load("MLflow's format", rows, "/invocations", {"inputs": ROWS[:rows].tolist()}, connections)


def probabilities(response: httpx.Response) -> np.ndarray:
    """Those in any server's answer to any of the requests, row by row."""
    if length := int(response.raise_for_status().headers.get(HEADER_LENGTH, 0)):
        size = json.loads(response.content[:length])["outputs"][0]["parameters"]["binary_data_size"]
        return np.frombuffer(response.content[length : length + size])
    answer = response.json()
    if "outputs" in answer:
        return np.ravel(answer["outputs"][0]["data"])
    if given := answer.get("predictions"):
        return np.ravel(given["probabilities"] if isinstance(given, dict) else given)
    return np.ravel([[*each["probabilities"].values()] for each in answer["results"]])
