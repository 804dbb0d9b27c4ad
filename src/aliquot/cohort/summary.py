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
    target, names = cohort.target, cohort.target.stratum_names
    counts = np.bincount(cohort.strata, minlength=len(names)).tolist()
    files = {f"{reason} (whole files)": count for reason, count in cohort.files_left_out.items()}
    return _blocks(cohort) | {
        "kind": cohort.kind,
        "samples": len(cohort.labels),
        "patients": len(np.unique(cohort.groups)),
        "features": next(iter(cohort.views.values())).matrix.shape[1],
        **({} if target.has_classes else {"outcome": target.description}),
        "classes": dict(zip(names, counts, strict=True)),
        "positive": names[1] if target.has_classes and len(names) == 2 else None,
        "dropped": cohort.left_out.total(),
        "dropped_reasons": dict(cohort.left_out) | files,
        "warnings": [finding.message for finding in cohort.findings],
    }
