"""Gives a tracked model another calibration and rule. It runs with the code that the model carries.

So it uses only what every release has. It reads the new fields and some prepared rows as JSON, rewrites the
model's file, and prints the model's scores for those rows.
"""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

import msgspec
import numpy as np


def _changed(struct: Any, fields: dict[str, Any]) -> Any:
    """A field that is a struct itself is changed in the same way."""
    values = {
        key: _changed(getattr(struct, key), value) if isinstance(value, dict) else value
        for key, value in fields.items()
    }
    tuples = {key: tuple(value) for key, value in values.items() if isinstance(value, list)}
    return msgspec.structs.replace(struct, **(values | tuples))


def rewrite(file: Path, question: bytes) -> list[Any]:
    asked, model = json.loads(question), pickle.loads(file.read_bytes())
    holder = model["model"] if hasattr(model, "steps") else model
    for name, fields in asked["changes"].items():
        if name == "rule" and not hasattr(holder, name):  # Aliquot 0.1.0 kept the threshold alone
            holder.threshold = fields["threshold"]
        else:
            setattr(holder, name, _changed(getattr(holder, name), fields))
    with file.open("wb") as pickled:
        pickler = pickle.Pickler(pickled, protocol=5)
        pickler.fast = True
        pickler.dump(model)
    return model.predict_prepared(np.array(asked["rows"], dtype=float)).tolist()


if __name__ == "__main__":
    print(f"\n{json.dumps(rewrite(Path(sys.argv[1]), sys.stdin.buffer.read()))}")
