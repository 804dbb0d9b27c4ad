import json

import numpy as np
import pytest

from aliquot_scorer import InputError, Scorer
from aliquot_scorer.bundle import read_bundle, write_bundle
from aliquot_scorer.novelty import Novelty
from aliquot_scorer.trial import trial_rows
from tests.scorer.bundles import spectra_bundle, table_bundle


def edit(folder, **fields):
    (folder / "manifest.json").write_text(
        json.dumps(json.loads((folder / "manifest.json").read_bytes()) | fields)
    )


def edit_rule(folder, **fields):
    edit(folder, target=json.loads((folder / "manifest.json").read_bytes())["target"] | fields)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_the_same_model_gives_the_same_bytes_and_version(tmp_path):
    first = read_bundle(table_bundle(tmp_path / "a", card="# é").folder)
    write_bundle(tmp_path / "b", first.manifest, first.graph, first.card)
    for name in ("manifest.json", "model.onnx", "model-card.md"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    other = table_bundle(tmp_path / "c", seed=1).folder
    assert (
        Scorer.load(tmp_path / "a").version
        == Scorer.load(tmp_path / "b").version
        != Scorer.load(other).version
    )


def test_no_summary_is_a_training_row(tmp_path):
    made = spectra_bundle(tmp_path)
    manifest = read_bundle(tmp_path).manifest
    assert manifest.extra == "spectra"
    for summary in (
        manifest.novelty.low,
        manifest.novelty.high,
        *np.transpose(manifest.reference.edges[:-2]),
    ):
        matrix = made.matrix if len(summary) > 200 else made.matrix[:, manifest.reference.watched]
        assert np.isclose(matrix, summary, rtol=1e-5, atol=0).mean(axis=1).max() < 0.05


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "is not a bundle"),
        (lambda folder: halve(folder / "manifest.json"), "damaged: manifest.json cannot be read"),
        (lambda folder: (folder / "manifest.json").write_bytes(b'{"format": "\xff"}'), "cannot be read"),
        (lambda folder: (folder / "model.onnx").unlink(), "model.onnx cannot be read"),
        (lambda folder: halve(folder / "model.onnx"), "model.onnx does not match its hash"),
        (lambda folder: halve(folder / "model-card.md"), "model-card.md does not match its hash"),
        (lambda folder: edit(folder, hashes={}), "model.onnx does not match its hash"),
        (lambda folder: edit_rule(folder, cutoffs=[0.1]), "do not fit the classes"),
        (lambda folder: edit(folder, inputs=["age"]), "do not fit the preparation"),
        (lambda folder: edit(folder, format=3, target=7), "format 3, and this scorer reads up to 2"),
        (lambda folder: write_bundle(folder, read_bundle(folder).manifest, b"text"), "does not run"),
        (
            lambda folder: edit_rule(folder, classes=[*"abc"], cutoffs=[0] * 3, threshold=None),
            "for each class",
        ),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    damage(table_bundle(tmp_path, card="# A card").folder)
    with pytest.raises(InputError, match=message):
        Scorer.load(tmp_path)


def test_a_runtime_that_gives_other_answers_than_at_export_is_refused(tmp_path):
    scorer = Scorer.load(table_bundle(tmp_path).folder)
    answers = scorer.outputs(trial_rows(scorer.manifest.novelty)).round(6)
    edit(tmp_path, answers=answers.tolist())
    assert Scorer.load(tmp_path).manifest.answers

    answers[-1] += [0.002, -0.002]
    edit(tmp_path, answers=answers.tolist())
    with pytest.raises(InputError, match="does not give the answers"):
        Scorer.load(tmp_path)


def test_the_trial_rows_are_those_that_stored_bundles_were_scored_on():
    rows = trial_rows(Novelty([10, 0], [20, 7], [1, 1], [1, 1], {1: [0, 3, 7]}, None))
    np.testing.assert_allclose(rows[:2], [[12.247449, 3], [14.494897, 0]], atol=1e-6)
    assert len(rows) == 32
