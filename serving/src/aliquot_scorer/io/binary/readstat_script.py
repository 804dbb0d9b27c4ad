"""The rows of an SPSS, Stata or SAS file, by ReadStat. Runs in `process`."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyreadstat

if TYPE_CHECKING:
    from aliquot_scorer.io.binary.process import Caller, Rows

# The labels of codes that stand for a gap, though the file does not declare them missing.
_GAP_LABEL = re.compile(
    r"missing(?: data| value)?|unknown|refused|no (?:answer|data|response)|n/?a|(?:don.?t|do not) know"
    r"|not (?:applicable|available|known|done|measured|recorded|reported|stated|assessed|asked|answered)",
    re.IGNORECASE,
)


def read(path: str, caller: "Caller") -> "Rows":
    """Declared missing codes, such as SPSS's 999 or Stata's `.a`, come from ReadStat as gaps."""
    function = getattr(pyreadstat, caller.offer(None, []))
    with Path(path).open("rb") as stream:
        _, about = function(stream, metadataonly=True, output_format="dict")
        width = len(about.column_names)
        caller.check_cells((about.number_rows or 0) * width)
        stream.seek(0)
        # Some files do not state how many rows they have.
        limit = 0 if about.number_rows else caller.most_cells // width + 1
        data, about = function(stream, row_limit=limit, output_format="dict")
    caller.check_cells(about.number_rows * width)
    columns = [
        _texts(data.pop(name), about.variable_value_labels.get(name, {}), about.readstat_variable_types[name])
        for name in about.column_names
    ]
    return enumerate(chain([list(about.column_names)], map(list, zip(*columns, strict=True))), start=1)


def _texts(values: Any, labels: Mapping[Any, str], storage: str) -> list[str]:
    found = {value for value in values if value is not None and value == value and value != ""}
    gaps = {code for code, label in labels.items() if _GAP_LABEL.fullmatch(label.strip())}
    levels = {code: label.strip() for code, label in labels.items() if code not in gaps and code == code}
    texts = {value: _text(value, storage) for value in found - gaps}
    if _is_category(set(texts), levels):
        texts |= levels
    return [texts.get(value, "") for value in values]


def _is_category(found: set[Any], levels: Mapping[Any, str]) -> bool:
    """A scale whose ends alone have labels stays a number. One stray code does not undo a category."""
    codes = [code for code in levels if not isinstance(code, str)]
    is_unbroken = not codes or max(codes) - min(codes) == len(codes) - 1
    strays = len(found - set(levels))
    return len(levels) > 1 and (not strays or (is_unbroken and strays < len(levels)))


def _text(value: object, storage: str) -> str:
    if isinstance(value, float):
        # Stata's usual type has four bytes: 5.1 is stored as 5.099999904632568.
        return repr(float(str(np.float32(value))) if storage == "float" else float(value)).removesuffix(".0")
    return str(value).strip()
