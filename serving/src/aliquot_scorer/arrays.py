"""Names for the arrays that both packages pass around."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
StrArray = NDArray[np.str_]

INPUT, OUTPUT = "features", "probabilities"  # in a bundle's graph
RAW = "raw_scores"  # before calibration; only a model of units has this output
