import pytest
from msgspec.structs import replace

from aliquot.analyses import cohort
from aliquot.evidence.intervals import Estimate
from aliquot.report.blocks import Section
from aliquot.report.first_screen import first_screen
from aliquot.targets.classes.analyses import performance, sample_size
from tests.report.made_up import made_up


def test_it_states_the_corrected_figures_in_plain_words():
    facts = made_up()
    metrics, screen = facts.assessment.evidence.overall.metrics, first_screen(facts, [])
    assert screen.verdict == "In this cohort, the model tells “malignant” from “benign” very well."
    assert [gauge.estimate for gauge in screen.gauges] == [
        metrics[key] for key in ("auc", "sensitivity", "specificity")
    ]
    missed, flagged = (100 - round(100 * metrics[key].value) for key in ("sensitivity", "specificity"))
    assert f"misses {missed}." in screen.how_good[0]
    assert f"wrongly flags about {flagged}." in screen.how_good[0]
    assert f"between {metrics['auc'].low:.2f} and {metrics['auc'].high:.2f}" in screen.how_sure[1]
    assert "not been tried on an external cohort" in screen.concerns[-1]


def test_a_figure_that_is_much_lower_per_patient_is_a_concern():
    facts = made_up()
    assert not performance.render(facts).concerns
    evidence = facts.assessment.evidence
    metrics = evidence.per_patient.metrics | {"specificity": Estimate(0.42, 0.15, 0.7)}
    evidence = replace(evidence, per_patient=replace(evidence.per_patient, metrics=metrics))
    vars(facts)["assessment"] = replace(facts.assessment, evidence=evidence)
    usual = evidence.overall.metrics["specificity"].value
    assert performance.render(facts).concerns == [
        f"Per patient, specificity is 42% ({usual:.0%} per sample)."
    ]


def test_noise_gets_no_praise():
    screen = first_screen(made_up(signals=(0, 0, 0, 0)), [])
    assert screen.verdict.startswith("This study gives no evidence")
    assert screen.concerns[0].startswith("No evidence of signal")
    assert len(screen.how_good) == 1
    assert "due to chance" in screen.how_good[0]


def test_simulated_data_are_named_first():
    screen = first_screen(made_up(data={"simulated": True}), [Section("Other", [], ["A worry."])])
    assert screen.verdict.startswith("On simulated data")
    assert "simulated" in screen.subtitle
    assert "simulated" in screen.concerns[0]


def test_an_urgent_finding_qualifies_the_verdict_and_precedes_lesser_concerns():
    facts = made_up(warning="One column nearly gives the label.")
    screen = first_screen(facts, [sample_size.render(facts), cohort.render(facts)])
    assert ", but a check of the data" in screen.verdict
    assert screen.concerns[0] == "One column nearly gives the label."
    assert screen.concerns[1].startswith("60 patients are few")


@pytest.mark.parametrize(("signal", "is_missed"), [(3.0, False), (0.0, True)])
def test_several_classes_are_judged_one_by_one(signal, is_missed):
    facts = made_up(("low", "middle", "high"), (signal,) * 4)
    screen = first_screen(facts, [performance.render(facts)])
    assert ("of samples the right one of 3 classes" if signal > 1 else "no evidence") in screen.verdict
    assert "well" not in screen.verdict
    assert [gauge.label for gauge in screen.gauges] == ["AUC", "Balanced accuracy", "Accuracy"]
    accuracy = screen.gauges[-1].interval.replace(" to ", " and ")
    assert f"the true accuracy is likely to lie between {accuracy}" in screen.how_sure[1]
    assert any("called something else" in concern for concern in screen.concerns) == is_missed
