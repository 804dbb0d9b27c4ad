"""A searched study in memory, for tests of what comes after the search."""

from aliquot.cohort.folds import patient_folds
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from aliquot.search.result import search
from aliquot.stress.probe import Probe
from tests.cohorts import study_at

LOGISTIC = Step("logistic", {"C": 1.0})


def pipeline(*steps, model=LOGISTIC, name="model", view="table"):
    return Candidate(name, view, steps, model)


def probe_of(root, cohort, winner=None, rivals=(), **stress):
    winner, study = winner or pipeline(), study_at(root, stress=stress)
    folds = patient_folds(cohort.labels, cohort.groups, 4, 1, 0)
    return Probe(study, cohort, search(Engine(cohort, study), [winner, *rivals], folds), winner)
