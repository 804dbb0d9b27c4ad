"""A pretrained encoder beside PyTorch, and what it adds to the 56 features on Kather's tiles.

Run `python -m benchmarks.encoder [speed|gain]`. It needs the extra `encoder`, and downloads the model.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from aliquot import Study
from aliquot.kinds.tiles.encoders.build import encoder_of
from aliquot.report.facts import Facts
from aliquot.stages import run_stage
from aliquot.study.folder import StudyFolder
from aliquot_scorer.kinds.tiles.readers.image import read_image
from benchmarks.common import cohorts, cpu_seconds, show

MODEL = "facebook/dinov2-small"
TILES, ROUNDS, DRAWS = 16, 3, 2000


def compare_with_pytorch(study: StudyFolder) -> None:
    """From pixels to embeddings, in float32 on one thread."""
    import torch
    from transformers import AutoModel
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    torch.set_num_threads(1)
    encoder = encoder_of(study, study.settings.prepare.tiles)
    files = sorted(study.data.rglob("*.tif"))
    tiles = [read_image(file, file.name) for file in files[:: len(files) // TILES][:TILES]]
    processor = AutoImageProcessor.from_pretrained(MODEL, revision=encoder.pin.revision, backend="pil")

    def ours() -> Any:
        return np.array([encoder.embed(tile) for tile in tiles])

    def theirs(model: Any, batch: int) -> Any:
        with torch.inference_mode():
            pixels = processor(images=list(map(Image.fromarray, tiles)), return_tensors="pt")["pixel_values"]
            return torch.cat([model(part).pooler_output for part in pixels.split(batch)]).numpy()

    works = {"Aliquot": ours}
    for attention in ("sdpa", "eager"):
        model = AutoModel.from_pretrained(MODEL, revision=encoder.pin.revision, attn_implementation=attention)
        works |= {
            f"PyTorch, {attention}, batches of {batch}": partial(theirs, model, batch)
            for batch in (1, 4, TILES)
        }
    found = {name: work() for name, work in works.items()}
    # Interleaved, so that a busy spell of the machine slows all alike.
    times = np.min([[cpu_seconds(work) for work in works.values()] for _ in range(ROUNDS)], axis=0)
    rows = [
        [name, 1000 * seconds / TILES, seconds / times[0], float(np.abs(own - found["Aliquot"]).max())]
        for (name, own), seconds in zip(found.items(), times, strict=True)
    ]
    title = f"{MODEL} on {TILES} tiles, whose values reach {np.abs(found['Aliquot']).max():.1f}"
    show(title, ["", "CPU ms a tile", "Ratio", "Largest difference"], rows)


def paired_gain(study: StudyFolder) -> None:
    """Of candidates that were fixed beforehand. Intervals resample the slides."""
    from scipy.stats import rankdata

    for stage in ("stamp", "ingest", "search"):
        run_stage(study, stage)
    facts = Facts(study)
    labels, slides = facts.cohort.labels, facts.cohort.groups
    raw = {
        each.name: scores
        for each, scores in zip(facts.search.candidates, facts.search.raw, strict=True)
        if each.fused or each.name.startswith(("average", "forest", "logistic"))
    }
    plain = [name for name in raw if "features alone" in name]

    def figures(scores: Any, rows: Any) -> Any:
        """Means over the repeats, and over the classes that these rows have."""
        own, classes = scores[:, rows], np.unique(labels[rows])
        members = labels[rows, None] == classes
        accuracy = ((own.argmax(axis=2)[..., None] == classes) & members).sum(axis=1) / members.sum(axis=0)
        size = members.sum(axis=0)
        wins = (rankdata(own[..., classes], axis=1) * members).sum(axis=1) - size * (size + 1) / 2
        return np.array([accuracy.mean(), np.mean(wins / size / (len(rows) - size))])

    count, everyone = slides.max() + 1, np.arange(len(labels))
    drawn = np.random.default_rng(0).integers(count, size=(DRAWS, count))
    samples = [everyone, *(np.concatenate([everyone[slides == slide] for slide in draw]) for draw in drawn)]
    found = {name: np.array([figures(scores, rows) for rows in samples]) for name, scores in raw.items()}
    for rival in (name for name in plain if not name.startswith("logistic")):
        rows = []
        for name, own in found.items():
            gains = own - found[rival]
            low, high = np.quantile(gains[1:], [0.025, 0.975], axis=0)
            texts = [f"{gains[0, at]:+.3f} ({low[at]:+.3f} to {high[at]:+.3f})" for at in range(2)]
            rows.append([name, own[0, 0], texts[0], own[0, 1], texts[1]])
        show(f"Beside {rival}", ["", "Balanced accuracy", "Gain", "Macro AUC", "Gain"], rows)


def main(parts: list[str]) -> None:
    data = cohorts() / "kather2016"
    settings: dict[str, Any] = {
        "prepare.tiles.encoder": MODEL,
        "validation.folds_file": str(data / "folds.csv"),
    }
    settings["candidates.families"] = [{"models": [{"forest": {"n_estimators": 450}}]}]  # the paper's
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        Study.create(folder, data / "samples.csv", settings=settings, label="diagnosis", patient="patient")
        for part in parts:
            {"speed": compare_with_pytorch, "gain": paired_gain}[part](StudyFolder(folder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", "gain"])
