"""What a study of follow-up plans and shares."""

from dataclasses import replace

import numpy as np
import pytest

from aliquot.cohort.checks import check_size
from aliquot.cohort.folds import patient_folds
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.search.plan import plan
from aliquot.study.settings import Candidates, Decision
from aliquot.targets.time.analyses.charts import kaplan_meier_chart
from aliquot_scorer.errors import InputError
from tests.cohorts import cohort_of
from tests.targets.time.follow_up import TARGET, followed

LABELS, RISKS = followed(150)
COHORT = replace(cohort_of(RISKS, np.arange(150) % 2), target=TARGET, labels=LABELS)


def test_every_model_is_told_the_horizons():
    candidates = plan(COHORT, Candidates(extra=[{"survival-forest": {"n_estimators": 7}}]))
    models = [member.model for each in candidates for member in each.pipelines]

    assert {tuple(model.params["horizons"]) for model in models} == {(2, 5)}
    assert any(model.params.get("n_estimators") == 7 for model in models)
    with pytest.raises(InputError, match="takes 'horizons' from the section `data`"):
        plan(COHORT, Candidates(extra=[{"ridge-cox": {"horizons": [1]}}]))


def test_the_shared_curves_have_five_events_between_round_times():
    rule = TARGET.fit_rule(RISKS[None], LABELS, np.arange(150), Decision())
    own = kaplan_meier_chart("curves", "all", rule, COHORT, RISKS)
    (shared,) = own.stand_ins
    names, times = np.array(shared.data["curve"]), np.array(shared.data["time"])

    assert not (own.fault or shared.fault)
    assert set(own.data["time"]) & set(LABELS[:, 0])
    assert not set(times) & set(LABELS[:, 0])
    for position, name in enumerate(rule.groups):
        events = LABELS[(rule.group_of(RISKS) == position) & (LABELS[:, 1] == 1), 0]
        assert np.histogram(events, [*times[names == name], np.inf])[0].min() >= 5


@pytest.mark.parametrize("censored", [0, 1, 3])
def test_a_cohort_in_which_nearly_everyone_had_the_event_is_assessed_without_a_warning(censored):
    labels = np.column_stack([LABELS[:, 0], np.arange(150) >= censored])
    cohort = replace(COHORT, labels=labels)
    folds = patient_folds(cohort.strata, cohort.groups, 3, 1, 0)
    scores = Scores(("only",), RISKS[None, None], folds, TARGET, labels, cohort.groups, np.ones(1, bool))

    estimate = TARGET.assess(ModelChoice.of(scores, 0, 100), Decision(), 2, {}).corrected

    assert check_size(cohort, "data.csv") == []
    assert 0.5 < estimate.low < estimate.value < estimate.high < 1
