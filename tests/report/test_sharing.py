from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot.analyses import cohort, leaderboard
from aliquot.report.blocks import Paragraph, Picture, Section, TableBlock
from aliquot.report.coarse_curves import coarse
from aliquot.report.crowds import crowded_bins, crowded_levels, hides_each
from aliquot.report.describe import describe_crowds
from aliquot.report.page import render
from aliquot.report.sharing import aggregate, all_aggregate, private, shareable, shared_as
from aliquot.targets.classes.analyses import calibration, performance
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from tests.report.made_up import made_up, named


def test_only_what_is_declared_is_shared():
    mean, rows, bins = Paragraph("mean"), TableBlock(["id"], [["P1"]]), TableBlock(["bin"], [[5]])
    section = Section("Ages", [Paragraph("P1"), aggregate(mean), shared_as(rows, bins)], ["P1 is odd."])

    shared = shareable(section)

    assert shared.blocks == [mean, bins]
    assert shared.concerns == ["The study's own report has a warning that is not shared (Ages)."]
    assert shareable(Section("New", [rows], methods="P1")) is None
    assert shareable(all_aggregate(Section("", [private(rows), mean]))).blocks == [mean]
    assert shareable(all_aggregate(Section("", [aggregate(mean)]), when=False)) is None


def test_tissue_cannot_be_declared_an_aggregate():
    with pytest.raises(TypeError, match="tissue"):
        all_aggregate(Section("", [Picture(np.zeros((2, 2, 3), np.uint8), "")]))


def test_warnings_reasons_and_errors_are_counted_but_not_quoted():
    facts = made_up(warning="Check sample-7.")
    full = [cohort.render(facts), leaderboard.render(facts)]
    page = render("", [shareable(each) for each in full])

    for text in ("sample-7", "no label", "ran out of memory"):
        assert text in render("", full)
        assert text not in page
    assert all(text in page for text in ("1 serious warning", "2 left out", "broken"))
    assert shareable(full[0]).caveat == full[0].caveat != ""


@given(st.lists(st.tuples(st.sampled_from([0, 0, 0, 1, 2, 3.5, 7, 8, 1e9, np.nan]), st.integers(0, 30))))
def test_bins_are_ordered_and_hold_five_patients_each(samples):
    values, patients = np.array(samples).reshape(-1, 2).T
    bins, known = crowded_bins(values, patients, 5), ~np.isnan(values)

    assert all(len(set(patients[rows])) >= 5 for rows in bins)
    assert all(values[low].max() < values[high].min() for low, high in pairwise(bins))
    assert sum(map(len, bins)) == (known.sum() if len(set(patients[known])) >= 5 else 0)


def test_a_small_level_cannot_be_had_by_subtraction():
    assert crowded_levels({"a": [30, 30], "b": [9, 0], "c": [8, 2]}) == ["a", "b"]
    assert crowded_levels({"a": [30, 30], "b": [9, 9], "c": [1, 1]}) == ["a"]


def test_a_mean_that_gives_a_value_away_is_kept_back():
    patients = np.arange(20)
    assert hides_each(patients * 1.0, patients)
    assert not hides_each(patients * 1.0, patients // 5)
    assert not hides_each(np.where(patients == 3, 41.0, 0), patients)


def test_the_inputs_are_described_without_small_cells():
    patients = np.arange(20)
    preparation = TablePreparation((Input("age"), Input("test"), Input("skin", ("I", "II", "VI"))))
    matrix = np.column_stack(
        [patients, np.where(patients < 4, 7.5, np.nan), np.repeat([0, 1, 2], [10, 8, 2])]
    )

    table = describe_crowds(preparation, {"All": (matrix, patients)}, "", "inputs")

    assert table.rows == [
        ["age", "9.5 (5.77)"],
        ["test", None],
        ["skin: I", "10 (50%)"],
        ["skin: II", "8 (40%)"],
    ]


def test_no_step_of_a_shared_curve_is_one_patient():
    facts = made_up()
    evidence, scores = facts.assessment.evidence, facts.out_of_fold[0]
    full, shared = evidence.curves["malignant"], coarse(evidence, facts.cohort, scores).curves["malignant"]

    assert (30 * np.diff(shared.roc.x) + 30 * np.diff(shared.roc.y)).min() >= 5 - 1e-6
    assert set(zip(shared.roc.x, shared.roc.y, strict=True)) - {(0, 0)} < set(
        zip(full.roc.x, full.roc.y, strict=True)
    )
    assert np.trapezoid(shared.roc.y, shared.roc.x) == pytest.approx(facts.assessment.auc.value, abs=0.04)
    between = np.digitize(scores[:, 1], shared.net_benefit.x)
    assert min(len(set(facts.cohort.groups[between == each])) for each in range(between.max() + 1)) >= 5
    bars = named(shareable(performance.render(facts)), "probabilities").data
    assert (60 * bars["share"]).min() >= 5


def test_several_classes_have_shared_figures_too():
    facts = made_up(("low", "middle", "high"))
    sections = [shareable(each.render(facts)) for each in (performance, calibration)]

    assert named(sections[0], "probabilities").data["group"] == ("low", "middle", "high")
    assert set(named(sections[1], "calibration").data["curve"]) == {"low", "middle", "high"}
