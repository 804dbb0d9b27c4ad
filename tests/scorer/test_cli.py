import csv
import io
import sys
import tracemalloc
from contextlib import redirect_stdout

import numpy as np
import pytest
from click.testing import CliRunner

from aliquot_scorer import Scorer
from aliquot_scorer.batch import predict_to_csv
from aliquot_scorer.cli import main
from tests.scorer.bundles import AXIS, csv_text, spectra_bundle, table_bundle, tile_bundle
from tests.studies import command
from tests.tile_files import tissue, write_slide


def predict(*arguments):
    done = CliRunner().invoke(main, ["predict", *map(str, arguments)], catch_exceptions=False)
    return done, list(csv.DictReader(io.StringIO(done.stdout)))


def test_files_are_scored_under_one_header(tmp_path):
    made = table_bundle(tmp_path / "model")
    (tmp_path / "a.csv").write_text(csv_text([{"id": "=1+1"} | made.samples[0]]))
    (tmp_path / "b b.csv").write_text(csv_text(made.samples[1:4]))
    _, rows = predict(made.folder, tmp_path / "a.csv", tmp_path / "b b.csv")
    assert list(rows[0]) == ["id", "prediction", "p_benign", "p_malignant", "status"]
    assert [row["id"] for row in rows] == ["'=1+1", *(f"{tmp_path}/b b.csv, row {n}" for n in (2, 3, 4))]
    assert [float(row["p_malignant"]) for row in rows] == pytest.approx(made.expected[:4, 1], abs=1e-12)


def test_reasons_are_told_briefly_or_in_a_column(tmp_path):
    made = table_bundle(tmp_path / "model")
    (file := tmp_path / "a.csv").write_text(csv_text([sample | {"age": 460} for sample in made.samples]))
    done, _ = predict(made.folder, file)
    assert done.stderr.count("'age' is 460") == 5 and "200 samples are unfamiliar" in done.stderr
    done, rows = predict(made.folder, file, "--reasons")
    (notice,) = done.stderr.splitlines()
    assert "have moved as a whole" in notice and all("'age' is 460" in row["reason"] for row in rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["short.csv"], "'size'"),
        (["good.csv", "absent.csv"], "absent.csv does not exist"),
        (["good.csv", "--axis", "good.csv"], "takes no spectra"),
    ],
)
def test_a_refusal_prints_no_csv(tmp_path, monkeypatch, arguments, message):
    made = table_bundle(tmp_path / "model")
    (tmp_path / "good.csv").write_text(csv_text(made.samples))
    (tmp_path / "short.csv").write_text("age,margin\n50,smooth\n")
    monkeypatch.chdir(tmp_path)
    done, _ = predict("model", *arguments)
    assert (done.exit_code, done.stdout) == (1, "") and message in done.stderr


def test_spectra_with_their_axis_in_another_file(tmp_path):
    made = spectra_bundle(tmp_path / "model")
    np.savetxt(tmp_path / "axis.txt", AXIS)
    np.savetxt(tmp_path / "rows.txt", [sample["intensities"] for sample in made.samples[:3]])
    _, rows = predict(made.folder, tmp_path / "rows.txt", "--axis", tmp_path / "axis.txt")
    assert [float(row["p_malignant"]) for row in rows] == pytest.approx(made.expected[:3, 1])


def test_a_slide_gets_its_maps(tmp_path):
    slide = write_slide(tmp_path / "slide.tif", tissue(256))
    _, rows = predict(tile_bundle(tmp_path / "model").folder, slide, "--maps", tmp_path / "maps")
    assert len(rows) == 16
    assert {file.suffix for file in (tmp_path / "maps").iterdir()} == {".png", ".geojson"}


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("aliquot_scorer.io.table._BLOCK_CELLS", 2000)
    scorer = Scorer.load(table_bundle(tmp_path / "model").folder)
    peaks = []
    for rows in (2000, 8000):
        (tmp_path / "a.csv").write_text("age,size,margin,note\n" + f"50,1.5,smooth,{'x' * 100}\n" * rows)
        with (tmp_path / "out.csv").open("w") as output, redirect_stdout(output):
            tracemalloc.start()
            predict_to_csv(scorer, [tmp_path / "a.csv"])
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert len((tmp_path / "out.csv").read_text().splitlines()) == rows + 1
    assert peaks[1] < 1.3 * peaks[0]


def test_help_imports_nothing_heavy():
    done = command(sys.executable, "-X", "importtime", "-m", "aliquot_scorer", "serve", "--help")
    assert "--workers" in done.stdout and "click" in done.stderr
    assert not any(name in done.stderr for name in ("numpy", "onnxruntime", "uvicorn"))
