"""The spectra of a Bruker OPUS file, by brukeropus. Runs in `process`, and offers each as arrays."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from brukeropus import read_opus

if TYPE_CHECKING:
    from aliquot_scorer.io.binary.process import Caller, Rows

# Absorbance, transmittance, Kubelka-Munk, Raman, emission, reflectance, its logarithm, ATR, photoacoustic.
_RESULTS = {"a", "t", "km", "ra", "e", "r", "logr", "atr", "pas"}
_UNITS = {"WN": "cm-1", "MI": "µm", "PNT": "pixels"}


def read(path: str, caller: "Caller") -> "Rows":
    sys.stdout = sys.stderr  # the library prints its warnings, and the pipe is for messages
    file = read_opus(path)
    blocks = list(file.iter_all_data())
    if not blocks or any(block.is_data() or block.is_data_series() for block in file.parse_error_blocks):
        raise EOFError
    if any(entry["start"] + entry["size"] > Path(path).stat().st_size for entry in file.directory.toc):
        raise EOFError
    for block in blocks:
        key = block.key.removesuffix("_c")  # stored compactly
        if key in _RESULTS or key == "sm":  # a key with a number is an earlier state of the same block
            caller.check_cells(block.y.size)
            arrays = [(array.shape, array.astype("f8").tobytes()) for array in (block.y, block.x)]
            caller.offer((block.label, _UNITS.get(block.dxu, "another unit"), arrays), [])
    return ()
