from aliquot.analyses import leaderboard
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
