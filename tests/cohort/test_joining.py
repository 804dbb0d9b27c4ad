from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.blocks import block_cohort, blocks_of
from aliquot.cohort.build import read_cohort, read_external
from aliquot.cohort.familiarity import Familiarity, with_usual
from aliquot.cohort.identifiers import replicate_pattern
from aliquot.cohort.kind import Origin, kind_named
from aliquot.cohort.propose import kind_of
from aliquot.cohort.summary import summary
from aliquot.cohort.withdrawn import _HEAD
from aliquot.scaffold.create import _fill, data_settings
from aliquot.study import params
from aliquot.study.folder import StudyFolder
from aliquot.study.recipes import preset
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.blocks.intake import BlocksIntake
from aliquot_scorer.kinds.reading import Reading
from tests import spectra_files
from tests.sheets import cohort_of, features_of, said, sheet, study_of, view_of
from tests.tile_files import tissue, write_image

NAMES = [f"P{number:02}" for number in range(40)]
LABELS = pd.DataFrame({"patient": NAMES, "diagnosis": np.resize(["benign", "malignant"], 40)})


def values(seed, columns="abc", names=NAMES):
    numbers = np.random.default_rng(seed).normal(size=(len(names), len(columns))).round(4)
    return pd.DataFrame(numbers, pd.Index(names, name="patient"), list(columns))


def spectra(names, seed=0):
    return pd.DataFrame(
        spectra_files.simulated(len(names), seed=seed), pd.Index(names, name="patient"), spectra_files.AXIS
    )


def joined(folder, labels=LABELS, options=None, **frames):
    """A frame may come with its block's settings."""
    blocks = {}
    for name, each in frames.items():
        frame, own = each if isinstance(each, tuple) else (each, {})
        frame.to_csv(folder / f"{name}.csv")
        blocks[name] = {"path": f"{name}.csv", **own}
    return cohort_of(folder, labels, blocks=blocks, **{"patient": "patient"} | (options or {}))


def test_blocks_are_joined_whatever_their_order_and_spelling_and_no_patient_is_lost(tmp_path):
    first, second = values(1), values(2).iloc[6:]
    shuffled = second.sample(frac=1, random_state=0).rename(lambda name: f" {name.lower()} ")
    cohort = joined(tmp_path, one=pd.concat([first, values(3, names=["X1"])]), two=shuffled)
    assert features_of(cohort) == [f"{block}: {name}" for block in ("one", "two") for name in "abc"]
    np.testing.assert_equal(view_of(cohort).matrix, pd.concat([first, second], axis=1).to_numpy())
    assert summary(cohort)["blocks"]["two"] == {
        "kind": "table",
        "features": 3,
        "patients": 34,
        "lacking": NAMES[:6],
    }
    assert "'X1'" in said(cohort) and "X1" not in said(cohort.for_storage())


def test_a_matrix_of_samples_in_columns_is_a_block_with_its_own_options(tmp_path):
    counts = (2 ** (values(1, "ABCDEFGH") + 12)).round().iloc[2:]
    (tmp_path / "data").mkdir()
    (tmp_path / "data/withdrawn.txt").write_text(f"{_HEAD}\nP39\n")
    logged = {"kind": "omics", "prepare": {"logged": True}}
    cohort = joined(tmp_path, raw=(counts.T, {"kind": "omics"}), kept=(counts, logged))
    assert cohort.ids.tolist() == NAMES[2:-1] and cohort.left_out["in no block"] == 2
    assert "P39" not in said(cohort)
    np.testing.assert_allclose(view_of(cohort).matrix, np.hstack([counts, np.log2(counts)])[:-1])


def test_a_patients_row_goes_with_each_of_their_replicates(tmp_path):
    raman = spectra(np.repeat(NAMES[4:], 2)), {"kind": "spectra"}
    cohort = joined(tmp_path, options={"covariates": ["a"]}, raman=raman, lab=values(1))
    assert [block.name for block in blocks_of(cohort)] == ["covariates", "lab", "raman"]
    assert cohort.ids.tolist()[3:6] == ["P03", "P04#1", "P04#2"]
    matrix = next(iter(cohort.views.values())).matrix
    np.testing.assert_equal(matrix[:, :3], values(1).loc[cohort.patients].to_numpy())
    assert block_cohort(cohort, "raman").details is not None

    name, view = next(iter(cohort.views.items()))
    origin = Origin(study_of(tmp_path), cohort, name, rows := np.arange(12))
    changes = dict(kind_named(cohort.kind).perturbed(view.take(rows), origin))
    shifted = next(each for change, each in changes.items() if "shift" in change).matrix
    differs = np.abs(shifted - matrix[rows]) > 0
    assert differs[4:, 3:].any(axis=1).all() and not differs[:, :3].any()


def test_covariates_leave_the_features_even_against_a_pattern(tmp_path):
    frame = sheet(_age=np.arange(40) % 23 + 50, _sex=np.resize(["f", "f", "m"], 40), _tau=np.arange(40) / 7)
    cohort = cohort_of(tmp_path, frame, covariates=["_AGE", "_sex"], exclude=["_*"])
    assert view_of(cohort).preparation.columns().blocks == ("covariates", "covariates", "table", "table")
    assert features_of(cohort) == ["_age", "_sex", "x", "y"]
    assert features_of(cohort_of(tmp_path, frame, covariates=["_*"], exclude=["_t*"])) == features_of(cohort)


def test_a_rare_level_of_a_covariate_is_not_kept(tmp_path):
    cohort = cohort_of(
        tmp_path, sheet(group=["Sami"] * 2 + ["a", "a", "b"] * 12 + ["b"] * 2), covariates="group"
    )
    assert view_of(cohort).preparation.levels() == {"group": ("a", "b")}
    assert cohort.rare_cells.tolist() == [[0, 0], [1, 0]] and "Sami" not in said(cohort.for_storage())


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ("wieght", "Did you mean 'weight'"),
        ("diagnosis", "is the label"),
        (["weight", "seen"], "'seen' cannot be covariates.*dates"),
        (["weight", "x", "y"], "nothing to learn from but the covariates"),
    ],
)
def test_unusable_covariates_are_named(tmp_path, covariates, message):
    frame = sheet(weight=np.arange(40) / 3, seen=pd.date_range("2020-01-01", periods=40))
    with pytest.raises(InputError, match=message):
        cohort_of(tmp_path, frame, covariates=covariates)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (values(1, names=[*NAMES, "p03"]), "row 42: 'p03' is also in row 5"),
        (values(1).rename(lambda name: name[1:] + "x"), "No row of one.csv is of a labelled sample"),
        (values(1).rename_axis("who"), "no column 'patient'.*data.blocks.one.id"),
        (values(1).iloc[[*range(0, 40, 2), 1, 3, 5]], "Lacking the block 'one' tells the outcome: 85%"),
        (values(1).assign(stage=LABELS.diagnosis.values), "one.csv: each value of 'stage'"),
    ],
)
def test_what_would_mislead_stops_the_study(tmp_path, block, message):
    with pytest.raises(InputError, match=message):
        joined(tmp_path, one=block, two=values(2))


def test_samples_of_one_patient_are_joined_by_id_or_not_at_all(tmp_path):
    visits = pd.concat([LABELS, LABELS]).assign(visit=[f"V{number}" for number in range(80)])
    block, options = values(1, names=NAMES * 2), {"id": "visit"}
    with pytest.raises(InputError, match="unclear which"):
        joined(tmp_path, visits, options, one=block)
    with pytest.raises(InputError, match="several samples both"):
        joined(tmp_path, visits, options, one=(spectra(NAMES * 2), {"kind": "spectra"}))
    cohort = joined(tmp_path, visits, options, one=block.assign(visit=visits.visit.values)[::-1])
    np.testing.assert_equal(view_of(cohort).matrix, block.to_numpy())
    with pytest.raises(InputError, match="is of the patient 'P00', but"):
        joined(tmp_path, visits, options, one=block.assign(visit=visits.visit.values[::-1]))


def test_an_external_cohort_that_lacks_a_block_is_unfamiliar_and_one_of_copies_is_refused(tmp_path):
    others = [f"E{number}" for number in range(40)]
    LABELS.assign(patient=others).to_csv(tmp_path / "new.csv", index=False)
    values(5, names=others).to_csv(tmp_path / "new-one.csv")
    frames = {"one": (values(1), {"external": {"new": "new-one.csv"}}), "two": values(2)}
    cohort = joined(tmp_path, options=(options := {"external": {"new": "new.csv"}}), **frames)
    assert "'new' lacks the block 'two'" in said(cohort)
    frozen = with_usual(view_of(cohort), cohort.groups)
    view = view_of(read_external(StudyFolder(tmp_path), "new", frozen, cohort.target))
    np.testing.assert_equal(view.matrix, np.hstack([values(5), np.full((40, 3), np.nan)]))
    reasons = Familiarity.fit(view_of(cohort), cohort.groups).reasons(view)
    assert len(reasons) == 40 and all("lacks 'two'" in why for why in reasons.values())

    values(1, names=others).to_csv(tmp_path / "new-one.csv")
    with pytest.raises(InputError, match="copies of training samples"):
        joined(tmp_path, options=options, **frames)


def test_init_recognises_and_copies_each_block(tmp_path):
    (draft := tmp_path / "study").mkdir()
    LABELS.to_csv(tmp_path / "labels.csv", index=False)
    frames = {
        "raman": spectra(np.repeat(NAMES, 2)),
        "lab": values(1).rename_axis("who"),
        "ms": 2 ** (values(2) + 12).T,
    }
    for name, frame in frames.items():
        (tmp_path / name).mkdir()
        frame.to_csv(tmp_path / name / "data.csv")
    files = {name: tmp_path / name / "data.csv" for name in frames}
    given = data_settings(path=tmp_path / "labels.csv", label="diagnosis", blocks=files)
    _fill(tree := preset("auto", False), draft, "auto", False, given)
    params.write(tree, draft / "params.yaml")
    settings = (study := StudyFolder(draft)).settings
    assert [block.kind for block in settings.data.blocks.values()] == ["spectra", "table", "omics"]
    assert (settings.data.blocks["lab"].path, settings.decision.unit) == (
        "data/blocks/lab/data.csv",
        "patient",
    )
    assert [block.present.all() for block in blocks_of(read_cohort(study))] == [True] * 3


def test_serial_codes_are_no_replicates_and_numbered_metabolites_no_spectrum():
    random = np.random.default_rng(0)
    codes = {f"A{stem:02}{chr(65 + letter)}" for stem in range(8) for letter in random.choice(26, 6)}
    assert replicate_pattern("patient", sorted(codes)) is None
    assert replicate_pattern(
        "patient", [f"A{stem:02}{letter}" for stem in range(8) for letter in "ABCDEFGHIJKLM"]
    )
    header = (
        *(f"acid {number}b" for number in range(300)),
        *(f"X_{11000 + 7 * number}" for number in range(100)),
    )
    table = Table("metabolome.csv", header, np.full((2, 400), "0.5"), np.arange(2), np.arange(2))
    assert kind_of(table, None).value == "table"


def test_a_sample_sheets_columns_join_its_matrix_and_its_external_cohort(tmp_path):
    ages = np.arange(40) % 23 + 50.5
    for stem, names in ("data", NAMES), ("new", [f"E{number}" for number in range(40)]):
        (2 ** (values(len(stem), "ABCDEFGH", names) + 12)).T.iloc[:, :0:-1].to_csv(tmp_path / f"{stem}.csv")
        LABELS.assign(patient=names, age=ages).to_csv(tmp_path / f"{stem}-sheet.csv", index=False)
    external = {"external": {"new": "new.csv"}, "external_samples": {"new": "new-sheet.csv"}}
    data = {"kind": "omics", "samples": "data-sheet.csv", "id": "patient", "exclude": ["H"]}
    cohort = cohort_of(tmp_path, covariates="age", **data, **external)
    other = read_external(StudyFolder(tmp_path), "new", view_of(cohort).preparation, cohort.target)
    for each, seed in (cohort, 4), (other, 3):
        assert each.left_out == {"not in the matrix": 1}
        np.testing.assert_allclose(view_of(each).matrix, np.c_[ages, values(seed, "ABCDEFGH") + 12][1:, :-1])


def test_tiles_and_spectra_of_a_patient_are_paired_in_scoring_as_in_training(tmp_path):
    files = [f"{number}.png" for number in range(36)]
    for seed, file in enumerate(files):
        write_image(tmp_path / file, tissue(64, seed))
    tiles = pd.DataFrame({"file": files}, pd.Index(np.repeat(NAMES[:12], 3), name="patient"))
    raman = spectra(np.repeat(NAMES[:12], 2)), {"kind": "spectra"}
    labels, options = LABELS[:12].assign(age=np.arange(12) * 1.5), {"covariates": "age"}
    view = next(
        iter(joined(tmp_path, labels, options, he=(tiles, {"kind": "tiles"}), raman=raman).views.values())
    )
    intake = BlocksIntake(view.preparation, replace(Reading.of(view.preparation), patient="patient"))
    (item,) = intake.items([(tmp_path / name, name) for name in ("raman.csv", "data.csv", "he.csv")])
    (batch,) = intake.batches(item)
    assert len(view.matrix) == 36
    np.testing.assert_allclose(np.unique(batch.matrix, axis=0), np.unique(view.matrix, axis=0))
