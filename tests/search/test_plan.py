import pytest

from aliquot.search.plan import plan
from aliquot.study.settings import Candidates
from aliquot_scorer.errors import InputError
from tests.cohorts import gaussian_cohort

COHORT = gaussian_cohort(width=30)


def names(*families):
    return [candidate.name for candidate in plan(COHORT, Candidates(families=families))]


def test_try_makes_a_grid_named_by_what_varies():
    forest = {"forest": {"n_estimators": 5, "max_depth": {"try": [3, 5]}}}
    assert names({"steps": ["scale", {"try": ["none", "smote"]}], "models": [forest]}) == [
        "forest (max_depth=3)",
        "forest (max_depth=5)",
        "smote + forest (max_depth=3)",
        "smote + forest (max_depth=5)",
        "baseline",
    ]


def test_names_stay_unique_across_families():
    plain = {"models": ["lda"]}
    assert names(plain, {"steps": ["pca"], "models": ["lda"]}, plain) == [
        "lda",
        "pca + lda",
        "baseline",
    ]


@pytest.mark.parametrize(
    ("families", "expected"),
    [
        ([{"models": ["logistic", {"logistic": {"C": 1}}]}], ["logistic (C not set)", "logistic (C=1)"]),
        (
            [{"models": ["lda"]}, {"steps": ["scale"], "models": ["lda"]}],
            ["lda (no scale)", "lda (with scale)"],
        ),
        (
            [{"steps": [{"screen": {"k": k}}], "models": ["lda"]} for k in (3, 9)],
            ["lda (screen k=3)", "lda (screen k=9)"],
        ),
        (
            [{"steps": steps, "models": ["lda"]} for steps in (["impute", "scale"], ["scale", "impute"])],
            ["lda (impute + scale + lda)", "lda (scale + impute + lda)"],
        ),
    ],
)
def test_namesakes_say_how_they_differ(families, expected):
    assert names(*families) == [*expected, "baseline"]


def test_an_extra_model_is_told_from_the_portfolios():
    found = [each.name for each in plan(COHORT, Candidates(portfolio=True, extra=["logistic"]))]
    assert {"logistic", "logistic (scale squash=False)"} <= set(found) and len(set(found)) == len(found)


def test_of_a_candidate_listed_twice_the_one_that_may_win_stays():
    families = [{"models": ["lda"], "compare_only": True}, {"models": ["lda"]}]
    lda, _ = plan(COHORT, Candidates(families=families))
    assert not lda.compare_only


@pytest.mark.parametrize(
    ("family", "message"),
    [
        ({"models": ["forrest"]}, "no model 'forrest'. Did you mean 'forest'"),
        ({"steps": ["smoat"], "models": ["lda"]}, "no step 'smoat'. Did you mean 'smote'"),
        ({"models": [{"forest": {"maxdepth": 3}}]}, "no setting 'maxdepth'. Did you mean 'max_depth'"),
        ({"models": [{"forest": {"max_depth": {"try": []}}}]}, "one value or more"),
        ({"models": [{"forest": 3}]}, "settings of 'forest'"),
        ({"models": ["no_such_module.Model"]}, "cannot be imported"),
        ({"models": ["pathlib.Path"]}, "not a scikit-learn estimator"),
        ({"view": "raw", "models": ["lda"]}, "view 'raw'"),
        ({"models": ["lda"], "compare_only": True}, "no candidate may win"),
    ],
)
def test_a_fault_is_named(family, message):
    with pytest.raises(InputError, match=message):
        names(family)


def test_the_portfolio_prefers_its_average_and_never_oversamples():
    average, *members, _ = plan(COHORT, Candidates(portfolio=True))
    assert average.preferred
    assert list(average.members) == members
    assert not any(hasattr(step.build(), "fit_resample") for member in members for step in member.steps)


def test_max_features_gives_each_size_one_shared_panel():
    *panels, _ = plan(COHORT, Candidates(portfolio=True, max_features=4))
    assert [(each.panel_size, each.preferred) for each in panels] == [
        (4, True),
        (1, False),
        (2, False),
        (3, False),
    ]
    for panel in panels:
        assert {member.steps[0].params["k"] for member in panel.members} == {panel.panel_size}
