"""Run every analysis that applies to this study, and write the metrics."""

import json

from aliquot.analyses.probe import Probe
from aliquot.analyses.registry import run_all
from aliquot.study.folder import StudyFolder


def run(study: StudyFolder) -> None:
    probe = Probe(study)
    metrics = {**probe.bundle.manifest.metrics, **run_all(probe)}  # the bundle's headline, so they agree
    defined = {key: value for key, value in metrics.items() if value is not None and value == value}
    study.metrics.write_bytes(json.dumps(defined, indent=2, allow_nan=False).encode() + b"\n")
