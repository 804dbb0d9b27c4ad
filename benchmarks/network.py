"""Training the network against the same network in PyTorch, at both papers' sizes.

    python -m venv /tmp/torch && /tmp/torch/bin/pip install torch==2.13.0 numpy
    python -m benchmarks.network --torch /tmp/torch/bin/python

Both sides train on one thread, in float32, from the same weights, on the same batches and dropout masks.
PyTorch gets those for free, and its time is the better of its default Adam's and its fused one's.
"""

import argparse
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from aliquot.models.network.classifier import NetworkClassifier, _dropout_masks
from aliquot.models.network.perceptron import Perceptron
from benchmarks.common import cpu_seconds, publish, show

CLINICAL = {
    "hidden": [512, 256, 128, 64, 32], "dropout": [0, 0, 0.2, 0.2, 0.2], "optimiser": "adam",
    "learning_rate": 0.001, "weight_decay": 0, "manifold": 0, "batch_size": 10, "class_weights": [1, 1],
}  # fmt: skip
PROTEOMICS = {"dropout": [0, 0], "class_weights": [1.6, 0.4]}
# Rows and columns: nine tenths of 1,232 nodules, and four fifths of 579 specimens.
CASES = {"clinical": (1109, 18, CLINICAL), "proteomics": (463, 19, PROTEOMICS)}


def replay(network: NetworkClassifier, rows: np.ndarray, labels: np.ndarray, path: Path) -> None:
    """Save the data and every random draw that `fit` makes, in its order."""
    rng = np.random.default_rng(network.random_state)
    widths = network.network_.widths
    initial = Perceptron.initial(widths, rng).parameters
    orders, masks = [], []
    for _ in range(network.epochs):
        orders.append(rng.permutation(len(rows)))
        for start in range(0, len(rows), network.batch_size):
            size = min(network.batch_size, len(rows) - start)
            drawn = _dropout_masks(size, widths[1:-1], network.dropout, rng)
            masks.append(np.hstack([np.empty((size, 0), np.float32), *(m for m in drawn if m is not None)]))
    settings = json.dumps(network.get_params() | {"widths": widths})
    np.savez(
        path,
        rows=rows,
        labels=labels,
        initial=initial,
        orders=orders,
        masks=np.vstack(masks),
        settings=settings,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--torch", required=True, help="a Python that has PyTorch")
    parser.add_argument("--epochs", type=int, default=100)
    options = parser.parse_args()
    speeds, losses = [], []
    for name, (size, width, settings) in CASES.items():
        rng = np.random.default_rng(0)
        labels = (rng.random(size) < 0.4).astype(np.int64)
        rows = rng.normal(size=(size, width)) + np.outer(labels, rng.normal(0, 0.4, width))
        network = NetworkClassifier(**settings, epochs=1).fit(rows, labels)  # compiles
        ours = cpu_seconds(partial(network.set_params(epochs=options.epochs).fit, rows, labels))
        with tempfile.TemporaryDirectory() as folder:
            replay(network, rows, labels, path := Path(folder, "case.npz"))
            command = [options.torch, str(Path(__file__).with_name("network_torch.py")), str(path)]
            peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        theirs = min(peer[kind]["seconds"] for kind in ("default", "fused"))
        speeds.append([f"The {name} network, {size:,} × {width}", ours, theirs, theirs / ours])
        own = np.add(network.history_.loss, network.history_.manifold)
        for epoch in sorted({1, min(2, options.epochs), min(10, options.epochs), options.epochs}):
            values = own[epoch - 1], *(peer[kind]["losses"][epoch - 1] for kind in ("default", "fused"))
            losses.append([name, epoch, *(f"{value:.6f}" for value in values)])
    publish("benchmarks.network", [f"{options.epochs} epochs, CPU s", "Aliquot", "PyTorch", "Ratio"], speeds)
    show("Training loss", ["network", "epoch", "Aliquot", "PyTorch", "PyTorch, fused"], losses)


if __name__ == "__main__":
    main()
