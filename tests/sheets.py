"""Cohorts read from files that a test writes, without a whole study around them."""

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from aliquot.cohort.build import read_cohort
from aliquot.cohort.propose import propose
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings


def study_of(folder, omics=None, spectra=None, **data):
    settings = {
        "data": {"path": "data.csv", "label": "diagnosis", **data},
        "prepare": {"omics": omics or {}, "spectra": spectra or {}},
        "compute": {"jobs": 1},
    }
    settings = {section: {} for section in Settings.model_fields} | settings
    YAML(typ="safe").dump(settings, folder / "params.yaml")
    return StudyFolder(folder)


def cohort_of(folder, frame=None, **data):
    if frame is not None:
        frame.to_csv(folder / "data.csv", index=False)
    return read_cohort(study_of(folder, **data))


def proposed_cohort(folder, path, label, samples=None, **given):
    """With the settings that `init` would write."""
    settings = Settings(data={"path": str(path), "label": label, "samples": samples and str(samples)})
    proposed = {key: proposal.value for key, proposal in propose(settings, given).items()}
    return cohort_of(
        folder, path=str(path), label=label, samples=samples and str(samples), **proposed, **given
    )


def sheet(rows=40, seed=0, **columns):
    """One row for each patient: a label, two measurements of noise and the given columns."""
    rng = np.random.default_rng(seed)
    noise = {name: rng.normal(size=rows).round(4) for name in ("x", "y")}
    return pd.DataFrame({"diagnosis": np.resize(["benign", "malignant"], rows), **noise, **columns})


def view_of(cohort):
    (view,) = cohort.views.values()
    return view


def features_of(cohort):
    return list(view_of(cohort).preparation.columns().names)


def said(cohort, urgent=False):
    return " ".join(finding.message for finding in cohort.findings if finding.urgent or not urgent)
