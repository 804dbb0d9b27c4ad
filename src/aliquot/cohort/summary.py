"""What `aliquot check` tells of a cohort."""

from typing import Any

import numpy as np

from aliquot.cohort.cohort import Cohort


def summary(cohort: Cohort) -> dict[str, Any]:
    counts = np.bincount(cohort.labels, minlength=len(cohort.classes)).tolist()
    files = {f"{reason} (whole files)": count for reason, count in cohort.files_left_out.items()}
    return {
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
