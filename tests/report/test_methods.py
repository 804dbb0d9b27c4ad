from msgspec.structs import replace

from aliquot.evidence.choice import CLEAR_LEAD
from aliquot.report.blocks import Section
from aliquot.report.methods import methods
from aliquot.report.page import render
from tests.report.made_up import made_up


def text(facts):
    before, after = Section("A", [], methods="We collected."), Section("B", [], methods="We probed.")
    return render("", [methods(facts, [before], [after])])


def test_it_tells_what_was_done_in_order():
    facts = made_up()
    phrases = [
        "We collected.",
        "3 candidates (penalised logistic regression, a random forest and nearest neighbours)",
        "Another 1 failed",
        "forward selection of a panel",
        "stratified 3-fold cross-validation, with all samples of a patient in one fold",
        "Of the 3 candidates, 2 could win; 1 was barred because the model would hold training rows.",
        "Of those that could win, the one with the highest",
        "The final model, a random forest",
        f"threshold, {facts.assessment.threshold:.3g}",
        "We probed.",
    ]
    places = list(map(text(facts).index, phrases))
    assert places == sorted(places)


def test_only_a_papers_recipe_cites_it():
    assert "10.1038/s41598-023-43856-7" in text(made_up(study={"recipe": "raman-bands"}))
    assert "Bellantuono" not in text(made_up())


def test_several_classes_have_no_threshold():
    assert "threshold" not in text(made_up(("low", "middle", "high"), (3.0,) * 4))


def test_a_candidate_named_in_advance_is_described_with_the_real_margin():
    facts = made_up()
    ranking = [replace(each, preferred=each.name == "large") for each in facts.assessment.leaderboard]
    vars(facts)["assessment"] = replace(facts.assessment, leaderboard=ranking)
    # The report does not import the margin, whose module brings numba.
    assert ("more than two standard errors" in text(facts), CLEAR_LEAD) == (True, 2)
