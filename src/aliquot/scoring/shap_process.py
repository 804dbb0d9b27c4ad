"""The explaining process: a line of prepared rows in, a line of SHAP values out, both as JSON.

Servers of later releases start this module from a model's folder, so its name and its lines must not change.
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.explain.explanation import Explanation
    from aliquot.explain.shap_values import ShapExplainer
    from aliquot.models.tracked import TrackedModel


def attributions(folder: Path, prepared: FloatArray) -> list[dict[str, Any]]:
    model, explainer = _loaded(folder)
    return _described(model, explainer.explain(model.widen(prepared)))


def unit_attributions(folder: Path, units: list[FloatArray]) -> list[dict[str, Any]]:
    """For each unit, from the prepared rows that its score is the mean of."""
    model, explainer = _loaded(folder)
    assert model.unit
    matrices = list(map(model.widen, units))
    return _described(model, explainer.explain_units(matrices, model.unit.calibration.apply))


def _described(model: "TrackedModel", explanation: "Explanation") -> list[dict[str, Any]]:
    """What is explained is the target's quantity, the positive class, or the likeliest of several."""
    from aliquot.targets import target_of

    target = target_of(model.rule)
    titles = [target.explained.title] if target.explained else target.stratum_names
    explanation = explanation.of(target.explained)
    chosen = np.ones(len(explanation.rows), int) if len(titles) == 2 else explanation.output.argmax(axis=1)
    wholes = model.preparation.columns().wholes
    explanation = explanation.with_wholes(wholes)
    names, valueless = explanation.columns.names, set(wholes.values())
    blocks = explanation.by_block()
    return [
        {
            "explained_class": titles[code],
            "scale": explanation.scale,
            "base_value": float(explanation.base[row, code]),
            "contributions": dict(zip(names, explanation.values[row, :, code].tolist(), strict=True)),
            "values": {
                name: value
                for name, value in zip(names, explanation.data[row].tolist(), strict=True)
                if name not in valueless
            },
            "by_block": dict(zip(blocks.columns.names, blocks.values[row, :, code].tolist(), strict=True))
            or None,
        }
        for row, code in enumerate(chosen.tolist())
    ]


@cache
def _loaded(folder: Path) -> tuple["TrackedModel", "ShapExplainer"]:
    # Imported here, so that a library which no longer suits this code is reported like any other failure.
    from aliquot.explain.shap_values import ShapExplainer
    from aliquot.tracking.model_folder import load_model

    model = load_model(folder)
    return model, ShapExplainer.of(model)


def _answer(folder: Path, asked: Any) -> list[dict[str, Any]]:
    if isinstance(asked, dict):
        return unit_attributions(folder, [np.array(rows, dtype=np.float64) for rows in asked["units"]])
    return attributions(folder, np.array(asked, dtype=np.float64))


def main(folder: Path) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    if hasattr(os, "nice"):
        os.nice(10)
    for line in sys.stdin.buffer:
        reply: dict[str, Any]
        try:
            reply = {"attributions": _answer(folder, msgspec.json.decode(line))}
        except Exception as error:
            reply = {"failure": f"{type(error).__name__}: {error}"}
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
