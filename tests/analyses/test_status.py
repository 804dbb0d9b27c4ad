import re
from dataclasses import replace

import numpy as np

from aliquot.analyses import external, status
from aliquot.cohort.cohort import View
from aliquot.export.external import assess_external
from aliquot_scorer import Scorer
from aliquot_scorer.bundle import read_bundle
from tests.probes import section_of
from tests.report.made_up import made_up, named
from tests.scorer.bundles import make


def facts_with(tmp_path, spoilt=(), external_shift=None, monkeypatch=None):
    """The bundle asks for the second of the view's two columns only."""
    facts = made_up(data={"external": {"north": "data/north.csv"}})
    view, assessment = facts.cohort.views["table"], facts.assessment
    matrix = view.matrix.copy()
    matrix[5, 0] = matrix[list(spoilt), 1] = 460
    narrowed = view.preparation.narrowed(np.array([1]))
    samples = [{"size": value} for value in view.matrix[:, 1].tolist()]
    make(tmp_path, narrowed, samples, threshold=assessment.threshold, cutoffs=assessment.cutoffs)
    externals = {}
    if external_shift is not None:
        cohort = replace(facts.cohort, views={"table": View(narrowed, view.matrix[:, 1:] + external_shift)})
        monkeypatch.setattr("aliquot.cohort.build.read_external", lambda *_: cohort)
        externals["north"] = assess_external(facts.study, "north", Scorer.load(tmp_path))
        externals["north"] = replace(externals["north"], evidence=assessment.evidence)
    cohort = replace(facts.cohort, views={"table": View(view.preparation, matrix)})
    vars(facts).update(cohort=cohort, bundle=read_bundle(tmp_path), externals=externals)
    return facts


def test_the_statuses_share_out_the_samples(tmp_path):
    facts = facts_with(tmp_path)
    ok, uncertain, unfamiliar, every = named(section_of(status, facts), "statuses").rows
    assert ok[2] + uncertain[2] + unfamiliar[2] == every[2] == 120 and uncertain[2] > 0
    right = (facts.out_of_fold[0, :, 1] >= facts.assessment.threshold) == facts.cohort.labels
    assert abs(float(every[4].rstrip("%")) - 100 * right.mean()) <= 0.5
    assert float(ok[4].rstrip("%")) > float(uncertain[4].rstrip("%"))
    stated = re.search(r"not uncertain, (\d+)%", section_of(status, facts).blocks[0].text)
    assert abs(int(stated[1]) - float(ok[4].rstrip("%"))) <= 5


def test_a_sample_is_judged_by_other_patients_and_on_the_models_inputs_only(tmp_path):
    facts = facts_with(tmp_path, spoilt=[10, 11])  # both of one patient
    cohort, columns = facts.cohort, facts.bundle.manifest.preparation.columns()
    marked = status.held_out_unfamiliar(
        cohort.views["table"].matrix[:, 1:], columns, cohort.groups, facts.scores.folds[0]
    )
    assert marked[[10, 11]].all() and not marked[5]
    assert status.run(facts).metrics() == {"unfamiliar": marked.mean()}


def test_an_external_cohort_on_another_scale_is_unfamiliar_and_one_concern(tmp_path, monkeypatch):
    assert not section_of(external, facts_with(tmp_path, external_shift=0, monkeypatch=monkeypatch)).concerns
    facts = facts_with(tmp_path, external_shift=50, monkeypatch=monkeypatch)
    statuses = section_of(status, facts)
    assert ["north", "unfamiliar", 120] in [row[:3] for row in named(statuses, "statuses").rows]
    (concern,) = [*statuses.concerns, *section_of(external, facts).concerns]
    assert "“north”, 100% of the samples were unlike" in concern
