"""The arrays of numbers in a MATLAB file, by pymatreader. Runs in `process`, and offers each."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import h5py
import numpy as np
from pymatreader import read_mat

if TYPE_CHECKING:
    from aliquot_scorer.io.binary.process import Caller, Rows


def read(path: str, caller: "Caller") -> "Rows":
    if h5py.is_hdf5(path) and _reaches_outside(path):
        caller.refuse(" takes data from other files, which are not read. Save it again from MATLAB.")
    cells = 0
    for name, value in read_mat(path).items():
        for title, array in _arrays(name, value):
            caller.check_cells(cells := cells + array.size)
            caller.offer((title, "cm-1", [(array.shape, array.astype("f8").tobytes())]), [])
    return ()


def _reaches_outside(path: str) -> bool:
    """HDF5 can name any file of this computer as the place of its data. MATLAB never does."""

    def is_outside(name: str, link: object) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        item = file[name]
        return (isinstance(item, h5py.Dataset) and bool(item.external or item.is_virtual)) or None

    with h5py.File(path) as file:
        return bool(file.visititems_links(is_outside))


def _arrays(name: str, value: object) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _arrays(f"{name}.{field}", inner)
    elif isinstance(value, list):
        for number, inner in enumerate(value, start=1):
            yield from _arrays(f"{name}({number})", inner)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.size > 1:
        yield name, value.squeeze()
