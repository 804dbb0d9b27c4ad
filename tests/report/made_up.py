"""Facts from made-up out-of-fold scores, through the real assessment. No model is fitted."""

from functools import cache
from pathlib import Path

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.cohort.cohort import Cohort, Exclusion, Finding, View
from aliquot.cohort.folds import patient_folds
from aliquot.cohort.units import Answered
from aliquot.evidence.choice import ModelChoice
from aliquot.export.external import statuses_of
from aliquot.report.blocks import Figure, TableBlock
from aliquot.search.candidates import Candidate, Step
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot.targets.classes.assess import assess
from aliquot.targets.classes.target import Classes
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation

CANDIDATES = (
    Candidate("small", "table", (Step("panel", {"k": 1}),), Step("logistic"), panel_size=1),
    Candidate("large", "table", (Step("panel", {"k": 2}),), Step("forest"), panel_size=2),
    Candidate("neighbours", "table", (), Step("knn")),
    Candidate("baseline", "table", (), Step("logistic"), compare_only=True, baseline=True),
)


def made_up(classes=("benign", "malignant"), signals=(1.0, 2.0, 1.0, 1.0), warning=None, **sections):
    """60 patients with two samples each. `signals` says how well each of CANDIDATES separates the classes."""
    cohort, search, assessment = _assessed(classes, signals, warning)
    data = {"path": "data/cohort.csv", "label": "diagnosis", "patient": "patient"} | sections.pop("data", {})
    study = StudyFolder(Path("nowhere"))
    vars(study)["settings"] = Settings(data=data, **sections)
    facts = Probe(study)
    vars(facts).update(cohort=cohort, search=search, assessment=assessment, externals={})
    vars(facts)["statuses"] = statuses_of(Answered(cohort, facts.out_of_fold[0], assessment.rule, [7]))
    return facts


def named(section, name):
    return next(
        each for each in section.blocks if isinstance(each, TableBlock | Figure) and each.name == name
    )


@cache
def _assessed(classes, signals, warning):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 2)
    labels, rows = groups % len(classes), np.arange(120)
    cohort = Cohort(
        kind="table",
        target=Classes(classes),
        labels=labels,
        ids=np.char.add("sample-", rows.astype(str)),
        rows=rows,
        patients=np.char.add("patient-", groups.astype(str)),
        views={"table": View(TablePreparation((Input("age"), Input("size"))), rng.normal(size=(120, 2)))},
        exclusions=(Exclusion(120, "x", "no label"), Exclusion(121, "y", "no label")),
        findings=(Finding(warning, urgent=True),) if warning else (),
    )
    truth = np.eye(len(classes))[labels]
    odds = np.exp([signal * truth + rng.normal(size=(1, *truth.shape)) for signal in signals])
    search = SearchResult(
        CANDIDATES,
        embedding_rows=("neighbours",),
        failures={"broken": "It ran out of memory."},
        notes={"large": {"Nothing was selected.": 2}},
        raw=odds / odds.sum(axis=-1, keepdims=True),
        folds=patient_folds(labels, cohort.groups, 3, 1, 0),
    )
    choice = ModelChoice.of(search.scores(cohort, allow_training_rows=False), seed=0, draws=60)
    decision = Settings(data={"path": "", "label": ""}).decision
    return cohort, search, assess(choice, classes, decision, parameters=2)
