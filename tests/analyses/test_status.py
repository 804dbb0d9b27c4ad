from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as changed

from aliquot.analyses import external, status
from aliquot.cohort.cohort import View
from aliquot.evidence.intervals import Estimate
from aliquot.export.external import assess_external
from aliquot.report.sharing import shareable
from aliquot_scorer import Scorer
from aliquot_scorer.bundle import read_bundle
from tests.probes import section_of
from tests.report.made_up import made_up, named
from tests.scorer.bundles import make


def with_external(tmp_path, monkeypatch, shift):
    """The bundle asks for the second of the view's two columns only. Also returns the scorer's results."""
    facts = made_up(data={"external": {"north": "data/north.csv"}})
    view, assessment = facts.cohort.views["table"], facts.assessment
    narrowed, sizes = view.preparation.narrowed(np.array([1])), view.matrix[:, 1:]
    samples = [{"size": value} for value in sizes[:, 0].tolist()]
    make(tmp_path, narrowed, samples, threshold=assessment.threshold, cutoffs=assessment.cutoffs)
    cohort, scorer = (
        replace(facts.cohort, views={"table": View(narrowed, sizes + shift)}),
        Scorer.load(tmp_path),
    )
    monkeypatch.setattr("aliquot.cohort.build.read_external", lambda *_: cohort)
    north = replace(assess_external(facts.study, "north", scorer), evidence=assessment.evidence)
    vars(facts).update(bundle=read_bundle(tmp_path), externals={"north": north})
    return facts, scorer.predict([{"size": each["size"] + shift} for each in samples])


def test_the_statuses_share_out_the_samples():
    facts = made_up()
    ok, uncertain, unfamiliar = facts.statuses.by_name.values()
    assert ok.samples + uncertain.samples == 119 and uncertain.samples > 0
    right = (facts.out_of_fold[0, :, 1] >= facts.assessment.threshold) == facts.cohort.labels
    assert ok.right + uncertain.right + unfamiliar.right == right.sum()
    assert ok.right / ok.samples > uncertain.right / uncertain.samples


def test_one_call_gives_no_percentage_and_its_fate_is_not_shared():
    section = status.render(made_up())
    assert named(section, "statuses").rows[-1][1:] == ["unfamiliar", 1, "0.8%", "0 of 1"]
    assert named(shareable(section), "statuses").rows[-1][1:] == ["unfamiliar", 1, "0.8%", "–"]


def test_the_first_screens_warning_quotes_the_tables_shares():
    assert not status.render(made_up()).concerns
    section = status.render(made_up(signals=(0, 0, 0, 0)))
    (concern,) = section.concerns
    assert all(f"{share} “{name}”" in concern for _, name, _, share, _ in named(section, "statuses").rows)


@pytest.mark.parametrize("shift", [0, 3, 50])
def test_an_external_cohorts_statuses_are_the_scorers(tmp_path, monkeypatch, shift):
    facts, results = with_external(tmp_path, monkeypatch, shift)
    counts = {row[1]: row[2] for row in named(status.render(facts), "statuses").rows if row[0] == "north"}
    assert Counter(counts) == Counter(result.status for result in results)
    assert external.run(facts).metrics()["external_north_uncertain"] == counts["uncertain"] / 120
    concerns = "".join(section_of(external, facts).concerns)
    assert ("“north”, 100% of the samples were unlike" in concerns) == (shift == 50)


@pytest.mark.parametrize(
    ("cases", "intercept", "cause"),
    [
        (30, -1.0, "too high, as 25% of its samples"),
        (90, 1.0, "too low, as 75% of its samples"),
        (90, -1.0, "too high, which its mix of classes does not explain"),
        (58, -1.0, "too high, which its mix of classes does not explain"),
    ],
)
def test_the_mix_of_classes_is_a_reason_only_if_it_points_that_way(
    tmp_path, monkeypatch, cases, intercept, cause
):
    facts, _ = with_external(tmp_path, monkeypatch, 0)
    north = facts.externals["north"]
    shift = {"calibration_intercept": Estimate(intercept, intercept - 0.2, intercept + 0.2)}
    overall = north.evidence.overall
    overall = changed(overall, class_samples=[120 - cases, cases], metrics=overall.metrics | shift)
    facts.externals["north"] = replace(north, evidence=changed(north.evidence, overall=overall))
    assert cause in section_of(external, facts).concerns[0]
