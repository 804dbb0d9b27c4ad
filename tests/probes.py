"""A searched study in memory, for tests of what comes after the search."""

from inspect import get_annotations
from pathlib import Path
from tempfile import TemporaryDirectory

from aliquot.analyses.probe import Probe
from aliquot.cohort.folds import patient_folds
from aliquot.runtime import packing
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from aliquot.search.result import search
from tests.cohorts import study_at

LOGISTIC = Step("logistic", {"C": 1.0})


def pipeline(*steps, model=LOGISTIC, name="model", view="table"):
    return Candidate(name, view, steps, model)


def probe_of(root, cohort, winner=None, rivals=(), **stress):
    winner, study = winner or pipeline(), study_at(root, stress=stress)
    folds = patient_folds(cohort.labels, cohort.groups, 4, 1, 0)
    found = search(Engine(cohort, study), [winner, *rivals], folds)
    return knowing(Probe(study), cohort=cohort, search=found, winner=winner)


def knowing(probe, **facts):
    """With these facts in place of the study's files."""
    vars(probe).update(facts)
    return probe


def section_of(analysis, probe):
    """Run it and render it, by way of the stored form. None if it does not apply."""
    if hasattr(analysis, "applies") and not analysis.applies(probe):
        return None
    if not hasattr(analysis, "run"):
        return analysis.render(probe)
    with TemporaryDirectory() as folder:
        packing.save(analysis.run(probe), Path(folder, "result"))
        result = packing.load(Path(folder, "result"), get_annotations(analysis.run)["return"])
    return result and analysis.render(probe, result)
