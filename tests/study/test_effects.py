import re

import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.build import read_cohort
from aliquot.cohort.effects import check_cohort_effects
from aliquot.search.study_folds import study_folds
from aliquot.study import params
from aliquot.study.effects import check_effects
from aliquot.study.recipes import has_paper, preset, recipe_names
from aliquot_scorer.errors import InputError
from tests import sheets
from tests.cohorts import gaussian_cohort, study_at
from tests.spectra_files import AXIS, simulated, text
from tests.tile_files import tissue, write_image

MATRIX = {"data.kind": "omics", "data.samples": "sheet.csv"}


def study_with(root, settings, recipe="auto", paper=False):
    tree = preset(recipe, paper)
    for key, value in ({"data.path": "cohort.csv", "data.label": "label"} | settings).items():
        params.assign(tree, key.split("."), value)
    return study_at(root, **tree)


def named(key):
    return pytest.raises(InputError, match=re.escape(f"`{key}` has no effect"))


@pytest.mark.parametrize(
    ("key", "value", "others"),
    [
        ("prepare.omics.replicates", "specimen", {"data.kind": "spectra"}),
        ("prepare.omics.run_column", "run", {"data.kind": "omics"}),
        ("prepare.omics.run_pattern", "(.+)_", {"data.kind": "omics"}),
        ("prepare.omics.quantity", "iBAQ", {"data.kind": "spectra"}),
        ("prepare.spectra.crop", [600, 1800], {}),
        ("prepare.spectra.views.a.window", 30, {"data.kind": "spectra"}),
        ("prepare.spectra.views.a.baseline_lam", 1e5, {"data.kind": "spectra"}),
        ("prepare.tiles.min_tissue", 0.5, MATRIX),
        ("data.categorical", ["stage"], MATRIX),
        ("data.censored_as_limit", True, {"data.kind": "spectra"}),
        ("data.keep", ["stain"], {"data.kind": "tiles"}),
        ("data.external_samples", {"lter": "b.csv"}, MATRIX | {"data.external": {"later": "a.csv"}}),
        ("data.external_samples", {"later": "b.csv"}, {"data.external": {"later": "a.csv"}}),
        ("decision.min_sensitivity", 0.95, {}),
        ("explain.band_importance", True, {}),
        ("report.lines", {1003: "phenylalanine"}, {}),
        ("compute.jobs", 4, {"compute.scheduler": "tcp://cluster:8786"}),
    ],
)
def test_a_setting_that_nothing_would_read_is_named(tmp_path, key, value, others):
    check_effects(study_with(tmp_path, others).settings)
    with named(key):
        check_effects(study_with(tmp_path, others | {key: value}).settings)


@pytest.mark.parametrize("recipe", recipe_names())
def test_what_a_recipe_wrote_is_never_refused(tmp_path, recipe):
    for paper in {False, has_paper(recipe)}:
        for changed in ({}, {"decision.threshold": 0.3}, {"data.kind": "table"}):
            check_effects(study_with(tmp_path, changed, recipe, paper).settings)
        check_cohort_effects(study_with(tmp_path, {}, recipe, paper), gaussian_cohort(classes=3))


@pytest.mark.parametrize(("key", "value"), [("decision.threshold", 0.3), ("decision.prevalence", 0.1)])
def test_a_setting_for_two_classes_is_refused_with_three(tmp_path, key, value):
    check_cohort_effects(study_with(tmp_path, {key: value}), gaussian_cohort())
    with named(key):
        check_cohort_effects(study_with(tmp_path, {key: value}), gaussian_cohort(classes=3))


def test_a_misspelt_sample_is_named(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(12, 1, (40, 6)), columns=[*"ABCDE", "weight"])
    frame.assign(label=["benign", "malignant"] * 20).to_csv(tmp_path / "cohort.csv", index=False)
    cohort = read_cohort(study := study_with(tmp_path, {"data.kind": "omics"}))
    check_cohort_effects(study, cohort)

    with named("report.waterfalls"):
        check_cohort_effects(study_with(tmp_path, {"report.waterfalls": ["nobody"]}), cohort)


def test_a_number_of_folds_must_be_that_of_the_folds_file(tmp_path):
    cohort, given = gaussian_cohort(), {"validation.folds_file": "folds.csv"}
    folds = pd.DataFrame({"row": cohort.rows, "repeat": 0, "fold": cohort.groups // 2 % 3})
    folds.to_csv(tmp_path / "folds.csv", index=False)
    assert study_folds(cohort, study_with(tmp_path, given | {"validation.folds": 3})).max() == 2
    with named("validation.folds"):
        study_folds(cohort, study_with(tmp_path, given | {"validation.folds": 10}))


def checked(root, settings):
    check_cohort_effects(study := study_with(root, settings), read_cohort(study))


@pytest.mark.parametrize(("kind", "suffix"), [("spectra", "txt"), ("tiles", "png")])
def test_a_manifest_has_nothing_to_exclude(tmp_path, kind, suffix):
    files = [f"{name}.{suffix}" for name in "ABCDEFGH"]
    for seed, file in enumerate(files):
        if kind == "tiles":
            write_image(tmp_path / file, tissue(seed=seed))
        else:
            (tmp_path / file).write_text(text(np.vstack([AXIS, simulated(1, seed=seed)]).T))
    sheets.sheet(8, file=files, sex=[*"mmffmmff"]).to_csv(tmp_path / "cohort.csv", index=False)
    given = {"data.kind": kind, "data.label": "diagnosis", "compute.jobs": 1}

    checked(tmp_path, given | {"data.exclude": "sex", "data.subgroups": "sex"})
    with named("data.exclude"):
        checked(tmp_path, given | {"data.exclude": "sex"})
    if kind == "tiles":
        with named("prepare.tiles.tiles_per_slide"):
            checked(tmp_path, given | {"prepare.tiles.tiles_per_slide": 5})


def test_beside_a_sample_sheet_only_analytes_are_excluded(tmp_path):
    runs = [f"S{number}" for number in range(12)]
    matrix = pd.DataFrame(np.random.default_rng(0).lognormal(12, 1, (6, 12)), [*"ABCDEF"], runs)
    matrix.to_csv(tmp_path / "cohort.csv", index_label="protein")
    sheets.sheet(12, run=runs).to_csv(tmp_path / "sheet.csv", index=False)
    given = MATRIX | {"data.label": "diagnosis", "data.id": "run"}
    checked(tmp_path, given | {"data.exclude": "A"})
    with named("data.exclude"):
        checked(tmp_path, given | {"data.exclude": "x"})
