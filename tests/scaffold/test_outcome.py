import pytest

from aliquot import Study
from aliquot.scaffold import create
from aliquot.study import params
from aliquot_scorer.errors import InputError
from tests.outcomes import SETTINGS, outcome_table
from tests.studies import change


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(create, "_version", lambda draft: None)  # git and DVC take most of its time

    def made(table, **options):
        study = Study.create(tmp_path / "study", outcome_table(table), **options)
        return study, params.parse((study.root / "params.yaml").read_text(), ""), capsys.readouterr().out

    return made


@pytest.mark.parametrize(("table", "label"), [("ordered", "grade"), ("number", "dose")])
def test_another_target_is_proposed_and_not_chosen(init, table, label):
    _, tree, printed = init(table, label=label)
    assert f"--target {table}" in printed
    assert not {"target", "order", "time", "horizons"} & set(tree["data"])


def test_it_says_what_it_took_the_outcome_for_and_writes_what_it_worked_out(init):
    study, tree, printed = init("ordered", **SETTINGS["ordered"])
    assert "Took the outcome for 3 ordered grades: G1 < G2 < G3." in printed and "--target" not in printed
    assert tree["data"]["order"] == ["G1", "G2", "G3"]
    assert "positive" not in tree["data"] and "threshold" not in tree["decision"]
    change(study.root, "decision.prevalence", 0.1)
    with pytest.raises(
        InputError, match=r"`decision\.prevalence` has no effect: it is for the target classes"
    ):
        study.check()


def test_horizons_stay_as_they_were_typed(init):
    study, tree, _ = init("time", **SETTINGS["time"], horizons=["90", "182.50"])
    assert tree["data"]["horizons"] == ["90", "182.50"]
    assert "182.50" in study.check()["outcome"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"positive": "1"}, "`data.positive` has no effect"),
        ({"horizons": "5"}, "`data.horizons` has no effect: it is for the target time"),
        ({"settings": {"explain.surrogate_depth": 2}}, "`explain.surrogate_depth` has no effect"),
        ({"recipe": "clinical-ann", "paper": True}, "--paper follows a paper's protocol for classes"),
        ({"recipe": "clinical-ann"}, "The recipe clinical-ann"),
    ],
)
def test_what_is_for_other_targets_is_refused_by_name(init, options, cause):
    with pytest.raises(InputError, match=cause):
        init("number", **SETTINGS["number"], **options)
