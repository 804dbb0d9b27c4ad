"""The sections of the clinical and the proteomics recipes, on searches that run in memory."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import false_discovery_control, ttest_ind
from sklearn.metrics import log_loss

from aliquot.analyses import correlations, genetic_panel, network, surrogate
from aliquot.analyses.probe import Probe
from aliquot.cohort.folds import patient_folds
from aliquot.evidence.choice import ModelChoice
from aliquot.kinds.omics.analyses import replicates
from aliquot.kinds.omics.details import ReplicateDetails
from aliquot.report.blocks import Caution, Figure, TableBlock
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.targets.classes.analyses import prior_category, volcanoes
from aliquot.targets.classes.assess import assess
from tests.cohorts import cohort_of, study_at
from tests.probes import section_of

SECTIONS = correlations, genetic_panel, network, prior_category, replicates, surrogate, volcanoes
STEPS = [
    {"screen": {"k": 8}},
    "impute",
    {"differential": {"known": ["x4", "TG"], "at_least": 6}},
    {"genetic-panel": {"max_features": 3, "searches": 3, "generations": 3}},
    "scale",
    "smote",
]


def cohort_with(classes=2, shift=1.5):
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 5 % classes
    matrix = rng.normal(size=(120, 10))
    matrix[:, :2] += shift * labels[:, None]
    matrix[::9, 1] = np.nan
    matrix[:, 9] = np.where(rng.random(120) < 0.1 + 0.2 * shift * labels, 1, rng.choice([0, 2], 120))
    cohort = cohort_of(matrix, labels, levels={9: ("low", "$mid$", "<high>")})
    subgroups = {"cytology": rng.choice(["II", "III", ""], 120), "subtype": (np.arange(120) % 5).astype(str)}
    return replace(cohort, subgroups=subgroups)


def facts_of(root, cohort, steps, model, **settings):
    study = study_at(root, candidates={"families": [{"steps": steps, "models": [model]}]}, **settings)
    engine, facts = Engine(cohort, study), Probe(study)
    folds = patient_folds(cohort.labels, cohort.groups, 3, 1, 0)
    result = search(engine, plan(cohort, study.settings.candidates), folds)
    choice = ModelChoice.of(result.scores(cohort, False), 0)
    assessment = assess(choice, cohort.classes, study.settings.decision, 10, {})
    (shipped,) = engine.fit(result.candidate(assessment.winner), [cohort.rows])
    model = SimpleNamespace(
        ensemble=shipped, calibration=assessment.calibration, threshold=assessment.threshold
    )
    facts.__dict__.update(cohort=cohort, search=result, assessment=assessment, model=model, externals={})
    return facts


@pytest.fixture(scope="module", params=[2, 3], ids=["two classes", "three classes"])
def facts(request, tmp_path_factory):
    return facts_of(
        tmp_path_factory.mktemp("study"),
        cohort_with(request.param),
        STEPS,
        {"network": {"epochs": {"try": [30, 1]}}},
        data={"path": "data/none.csv", "label": "label", "subgroups": ["cytology", "subtype"]},
        explain={"surrogate_depth": 2},
        report={"prior_category": "cytology"},
    )


def blocks(section, kind):
    return [block for block in section.blocks if isinstance(block, kind)]


def test_no_section_appears_without_its_step_or_setting(tmp_path):
    facts = facts_of(tmp_path, cohort_with(), ["impute"], "naive-bayes", study={"recipe": "protein-panel"})
    assert [section_of(section, facts) for section in SECTIONS] == [None] * len(SECTIONS)


def test_the_curves_are_those_of_the_network_that_was_scored(facts):
    curves, latent = blocks(section_of(network, facts), Figure)
    held_out = facts.search.folds[0] == 0
    scored = log_loss(facts.cohort.labels[held_out], facts.search.raw[0, 0, held_out])
    assert curves.data["held_out_loss"][-1] == pytest.approx(scored, rel=1e-4)
    assert latent.data["id"].tolist() == facts.cohort.ids[held_out].tolist()


def test_the_networks_are_compared_at_their_likeliest_class(facts):
    (table,) = blocks(section_of(network, facts), TableBlock)
    assert [row[0] for row in table.rows] == ["network (epochs=30)", "network (epochs=1)"]
    truth, calls = facts.cohort.labels, facts.search.raw[1, 0].argmax(axis=1)
    shown = [1] if len(facts.class_names) == 2 else range(3)
    sensitivity = np.mean([np.mean(calls[truth == label] == label) for label in shown])
    assert table.rows[1][1:3] == pytest.approx([np.mean(calls == truth), sensitivity])


def test_the_correlation_map_names_a_categorys_level(facts):
    (figure,) = blocks(section_of(correlations, facts), Figure)
    r = dict(
        zip(zip(figure.data["first"], figure.data["second"], strict=True), figure.data["r"], strict=True)
    )
    matrix, is_last = facts.cohort.views["table"].matrix, facts.cohort.labels == len(facts.class_names) - 1
    assert r[facts.class_names[-1], "x9 = $mid$"] == pytest.approx(
        np.corrcoef(is_last, matrix[:, 9] == 1)[0, 1]
    )
    assert r["x0", "x5"] == pytest.approx(np.corrcoef(matrix[:, 0], matrix[:, 5])[0, 1])


def test_the_trees_leaves_share_out_the_cohort(facts):
    section = section_of(surrogate, facts)
    (table,) = blocks(section, TableBlock)
    assert sum(row[1] for row in table.rows) == 120
    assert {row[2] for row in table.rows} == set(facts.class_names)
    assert 0.6 < surrogate.run(facts).metrics()["surrogate_fidelity"] < 1


def test_volcanoes_compare_classes_and_subtypes_but_not_the_prior_category(facts):
    section = section_of(volcanoes, facts)
    classes, subtypes = blocks(section, TableBlock)
    assert (len(classes.rows), len(subtypes.rows)) == ({2: 1, 3: 3}[len(facts.class_names)], 10)
    assert "'TG'" in blocks(section, Caution)[0].text
    figure = next(each for each in blocks(section, Figure) if "class 1 against class 0" in each.caption)
    sides = (facts.cohort.views["table"].matrix[facts.cohort.labels == label, :9] for label in (1, 0))
    p_values = ttest_ind(*sides, equal_var=False, nan_policy="omit").pvalue
    np.testing.assert_allclose(figure.data["p_adjusted"], false_discovery_control([*p_values, 1]))
    assert not section.concerns


def test_a_screen_that_finds_nothing_is_a_concern(tmp_path):
    facts = facts_of(tmp_path, cohort_with(shift=0), ["impute", "differential"], "naive-bayes")
    assert "may be noise" in section_of(volcanoes, facts).concerns[0]


def test_the_panel_is_the_shipped_models(facts):
    section = section_of(genetic_panel, facts)
    (table,), (heat_map,) = blocks(section, TableBlock), blocks(section, Figure)
    assert {row[0] for row in table.rows} == set(facts.model.ensemble.pipelines[0].inputs)
    x0, shown = facts.cohort.views["table"].matrix[:, 0], heat_map.data["feature"] == "x0"
    expected = ((x0 - x0.mean()) / x0.std())[heat_map.data["id"][shown].astype(int)]
    np.testing.assert_allclose(heat_map.data["z_score"][shown], expected)


def test_the_prior_category_table_counts_every_sample_once(facts):
    (table,) = blocks(section_of(prior_category, facts), TableBlock)
    assert sum(row[2] for row in table.rows) == 120
    row = next(row for row in table.rows if row[:2] == ["III", "class 1"])
    called = facts.out_of_fold[0, (facts.cohort.subgroups["cytology"] == "III") & (facts.cohort.labels == 1)]
    threshold = facts.assessment.threshold
    assert row[4] == np.sum(called.argmax(axis=1) == 1 if threshold is None else called[:, 1] >= threshold)


def test_a_poor_pair_of_replicates_is_a_concern():
    details = ReplicateDetails(
        replicate_cv=np.array([0.1, np.nan, 0.3]),
        replicate_spearman=np.array([0.98, 0.97, 0.4]),
        replicated_patients=np.array([5]),
    )
    section = section_of(replicates, probe := SimpleNamespace(cohort=replace(cohort_with(), details=details)))
    assert replicates.run(probe).metrics() == {"replicate_cv": 0.2, "replicate_spearman": 0.97}
    assert "1 pair of" in section.concerns[0]
