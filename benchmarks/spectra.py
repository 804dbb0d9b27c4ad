"""Preparing 10,000 spectra, against the same steps in RamanSPy.

    uv venv /tmp/ramanspy && uv pip install -p /tmp/ramanspy ramanspy
    python -m benchmarks.spectra /tmp/ramanspy/bin/python

Both sides start from the spectra in memory. Aliquot's time includes quality control, which RamanSPy lacks.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from aliquot.scaffold.demos.lines import lorentzians
from aliquot.scaffold.demos.raman_grading import MATRIX
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.readers import Spectra
from aliquot_scorer.kinds.spectra.steps import Steps
from benchmarks.common import cpu_seconds, publish

AXIS = np.arange(200.0, 2248.0, 2.0)
GRID = Grid(((400.0, 1800.0),), 2.0, 16.0)
SAVGOL = "denoise.SavGol(window_length=7, polyorder=2)"

# Each begins with the crop.
PIPELINES = {
    "Fifth-order polynomial, min-max": (
        Steps(baseline="poly", normalise="min-max"),
        "baseline.Poly(poly_order=5), normalise.MinMax()",
    ),
    "ModPoly, Savitzky-Golay, min-max": (
        Steps(baseline="modpoly", smoothing="savgol", normalise="min-max"),
        f"baseline.ModPoly(poly_order=5), {SAVGOL}, normalise.MinMax()",
    ),
    "arPLS, Savitzky-Golay, vector": (
        Steps(baseline="arpls", baseline_lam=4e5, smoothing="savgol", normalise="vector"),
        f"baseline.ARPLS(lam=4e5), {SAVGOL}, normalise.Vector()",
    ),
}

PEER = """
import sys, time, numpy, ramanspy, threadpoolctl
from ramanspy.preprocessing import Pipeline, baseline, denoise, misc, normalise
given = numpy.load(sys.argv[1])
spectra = ramanspy.SpectralContainer(given["intensities"], given["axis"])
pipeline = Pipeline([misc.Cropper(region=(400, 1800)), {steps}])
with threadpoolctl.threadpool_limits(1):
    pipeline.apply(spectra[:10])
    start = time.process_time()
    result = pipeline.apply(spectra)
    print(time.process_time() - start)
numpy.save(sys.argv[2], result.spectral_data)
"""


def simulate(count: int) -> FloatArray:
    random = np.random.default_rng(0)
    glow = random.lognormal(1, 0.3, (count, 1)) * np.exp(-np.square((AXIS - 1300) / 900))
    lines = np.array([lorentzians(MATRIX, AXIS, 0.2, random) for _ in range(count)])
    return random.poisson(1000 * (lines + glow)).astype(np.float64)


def prepare(steps: Steps, intensities: FloatArray, into: list[FloatArray]) -> None:
    batches = SpectraPreparation(GRID, steps, despike=False).from_spectra(
        Spectra.checked(AXIS, intensities, "simulated")
    )
    into[:] = [np.concatenate([batch.matrix for batch in batches])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="a Python that has RamanSPy")
    parser.add_argument("--spectra", type=int, default=10_000)
    options = parser.parse_args()
    intensities, rows = simulate(options.spectra), []
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "given.npz"), Path(folder, "result.npy")
        np.savez(given, axis=AXIS, intensities=intensities)
        for name, (steps, peer_steps) in PIPELINES.items():
            command = [options.python, "-c", PEER.format(steps=peer_steps), given, result]
            theirs = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            prepared: list[FloatArray] = []
            prepare(steps, intensities[:10], prepared)
            ours = cpu_seconds(partial(prepare, steps, intensities, prepared))
            difference = np.abs(prepared[0] - np.load(result)).max()
            rows.append((name, ours, theirs, theirs / ours, f"{difference:.0e}"))
    header = f"{options.spectra:,} spectra, CPU s", "Aliquot", "RamanSPy", "Ratio", "Largest difference"
    publish("benchmarks.spectra", header, rows)


if __name__ == "__main__":
    main()
