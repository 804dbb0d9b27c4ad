"""The default recipe, whose average is named in advance."""

from tests.story import assert_one_story, quickly_staged
from tests.studies import clinic


def test_the_report_the_card_the_metrics_and_mlflow_tell_one_story(tmp_path):
    for seed, name in enumerate(["cohort", "north", "south"]):
        clinic(seed=seed, prefix=name).to_csv(tmp_path / f"{name}.csv", index=False)
    study = quickly_staged(
        tmp_path / "study",
        "auto",
        {"candidates.extra": ["knn"], "decision.prevalence": 0.1},
        data=tmp_path / "cohort.csv",
        label="diagnosis",
        external={name: tmp_path / f"{name}.csv" for name in ("north", "south")},
    )
    assert_one_story(study)
    page = study.report.read_text(encoding="utf-8")
    assert "“average” was named in advance" in page and "1 was barred" in page
    assert "which stay at this cohort&#39;s 50%" in page


def test_so_they_do_with_one_answer_per_patient(tmp_path):
    clinic().to_csv(tmp_path / "cohort.csv", index=False)
    family = {"steps": ["impute", "scale", "one-hot"], "models": [{"logistic": {"C": 1}}]}
    settings = {"decision.unit": "patient", "candidates.portfolio": False, "candidates.families": [family]}
    data = tmp_path / "cohort.csv"
    assert_one_story(quickly_staged(tmp_path / "study", "auto", settings, data=data, label="diagnosis"))
