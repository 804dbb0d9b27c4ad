from html import escape

import pytest
from markdown_it import MarkdownIt

from aliquot.report.model_card import model_card
from aliquot_scorer.bundle import Manifest
from tests.report.made_up import made_up


def card(facts):
    cohort, assessment = facts.cohort, facts.assessment
    manifest = Manifest.describe(
        name="study",
        preparation=cohort.views["table"].preparation,
        matrix=cohort.views["table"].matrix,
        groups=cohort.groups,
        scores=facts.out_of_fold[0],
        target=assessment.rule,
        metrics={},
    )
    return model_card(
        facts.settings, cohort, assessment, facts.winner, manifest, facts.externals, facts.statuses
    )


def test_it_gives_the_figures_and_the_inputs():
    facts = made_up()
    auc, text = facts.assessment.auc, card(facts)
    assert f"| AUC | {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f}) |" in text
    assert "2 inputs: “age” and “size”" in text
    assert text.count("not a medical device") == 1


def test_it_says_what_the_model_reveals():
    text = card(made_up())
    assert "not anonymous" in text and "whether that patient was in training" in text


def test_it_owns_up_to_warnings_without_naming_a_sample():
    text = card(made_up(warning="'sample-3' is a copy of 'sample-4'.", data={"simulated": True}))
    assert "1 serious warning" in text
    assert "The data are simulated" in text
    assert "sample-" not in text
    assert "patient-" not in text


@pytest.mark.parametrize("names", [("a|b *c*", "<b>[x](y) `z`"), ("1. _u_", "![i](j) &amp; \\")])
def test_class_names_stay_text(names):
    page = MarkdownIt("commonmark").enable("table").render(card(made_up(names)))
    assert all(f"<td>{escape(name)}</td>" in page for name in names)
