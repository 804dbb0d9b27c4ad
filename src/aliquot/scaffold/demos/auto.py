"""The Breast Cancer Wisconsin (Diagnostic) table, as scikit-learn ships it.

These are real measurements of cell nuclei in 569 fine-needle aspirates, by W. H. Wolberg, W. N. Street and
O. L. Mangasarian of the University of Wisconsin, from the UCI Machine Learning Repository.
"""

import csv
from pathlib import Path
from typing import Any

_CREDIT = """\
# breast-cancer.csv

Breast Cancer Wisconsin (Diagnostic), as scikit-learn ships it: real measurements of cell nuclei in 569
fine-needle aspirates. Created by William H. Wolberg, W. Nick Street and Olvi L. Mangasarian, University of
Wisconsin, and distributed by the UCI Machine Learning Repository. The column `sample` is added.
"""


def write(folder: Path) -> dict[str, Any]:
    from sklearn.datasets import load_breast_cancer

    cancer = load_breast_cancer()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "breast-cancer.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["sample", "diagnosis", *cancer.feature_names])
        for number, (target, values) in enumerate(zip(cancer.target, cancer.data.tolist(), strict=True), 1):
            writer.writerow([f"S{number:03}", cancer.target_names[target], *values])
    (folder / "CREDIT.md").write_bytes(_CREDIT.encode())
    return {
        "data.path": "data/breast-cancer.csv",
        "data.kind": "table",
        "data.label": "diagnosis",
        "data.positive": ["malignant"],
        "data.id": "sample",
    }
