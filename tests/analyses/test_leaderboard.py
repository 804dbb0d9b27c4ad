import pytest
from msgspec.structs import replace

from aliquot.analyses import leaderboard
from aliquot.targets.classes.frozen import with_auc
from tests.report.made_up import made_up, named


def test_it_lists_candidates_failures_and_notes():
    section = leaderboard.render(made_up())
    table = named(section, "leaderboard")
    assert table.rows[table.marked][0] == "large"
    assert {row[0]: row[-1] for row in table.rows} == {
        "large": "winner",
        "small": "",
        "neighbours": "holds training rows",
        "baseline": "plain logistic regression",
    }
    assert named(section, "failures").rows == [("broken", "It ran out of memory.")]
    assert named(section, "fit-notes").rows == [["Nothing was selected.", 1, 2]]
    assert section.concerns == ["1 candidate failed and took no part."]


@pytest.mark.parametrize("change", [-0.01, 0.01])
def test_a_headline_above_the_winners_own_auc_is_explained(change):
    facts = made_up()
    own = next(each.estimate for each in facts.assessment.leaderboard if each.name == "large")
    evidence = with_auc(facts.assessment.evidence, replace(own, value=own.value + change))
    vars(facts)["assessment"] = replace(facts.assessment, evidence=evidence)
    assert ("which is no gain" in leaderboard.render(facts).blocks[1].text) == (change > 0)


def test_auc_is_drawn_against_panel_size():
    facts = made_up()
    aucs = {each.name: each.estimate.value for each in facts.assessment.leaderboard}
    data = named(leaderboard.render(facts), "panel-size").data
    assert data["Inputs in the panel"] == (1, 2)
    assert data["AUC"] == [aucs["small"], aucs["large"]]


def test_better_models_that_could_not_ship_are_concerns():
    barred, baseline, _ = leaderboard.render(made_up(signals=(0.5, 0.5, 4, 4))).concerns
    assert "“neighbours”, scored higher" in barred
    assert "patients' data" in barred
    assert baseline.startswith("Plain logistic regression did better")
