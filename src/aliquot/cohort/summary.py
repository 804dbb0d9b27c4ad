"""What `aliquot check` tells of a cohort."""

from typing import Any

import numpy as np

from aliquot.cohort.blocks import BLOCKS, blocks_of
from aliquot.cohort.cohort import Cohort


def _blocks(cohort: Cohort) -> dict[str, Any]:
    if cohort.kind != BLOCKS:
        return {}
    return {
        "blocks": {
            block.name: {
                "kind": block.kind,
                "features": len(block.positions),
                "patients": len(np.unique(cohort.groups[block.present])),
                "lacking": np.unique(cohort.patients[~block.present]).tolist(),
            }
            for block in blocks_of(cohort)
        }
    }


def summary(cohort: Cohort) -> dict[str, Any]:
    counts = np.bincount(cohort.labels, minlength=len(cohort.classes)).tolist()
    files = {f"{reason} (whole files)": count for reason, count in cohort.files_left_out.items()}
    return _blocks(cohort) | {
        "kind": cohort.kind,
        "samples": len(cohort.labels),
        "patients": len(np.unique(cohort.groups)),
        "features": next(iter(cohort.views.values())).matrix.shape[1],
        "classes": dict(zip(cohort.classes, counts, strict=True)),
        "positive": cohort.classes[1] if len(cohort.classes) == 2 else None,
        "dropped": cohort.left_out.total(),
        "dropped_reasons": dict(cohort.left_out) | files,
        "warnings": [finding.message for finding in cohort.findings],
    }
