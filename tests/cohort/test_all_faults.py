"""`check` names all of a file's faults at once."""

import re

import numpy as np
import pytest

from aliquot_scorer.errors import SCREENFUL, InputError
from tests import sheets, spectra_files
from tests.spectra_files import AXIS, simulated, text


def faults(read, *arguments, **options):
    with pytest.raises(InputError) as raised:
        read(*arguments, **options)
    return str(raised.value).splitlines()


def rows(lines):
    return sorted(int(re.search(r"row (\d+)", line)[1]) for line in lines)


def test_a_tables_cells_rows_and_ids(tmp_path):
    frame = sheets.sheet(id=[f"S{number}" for number in range(40)]).astype(str)
    frame.loc[[3, 9], "x"], frame.loc[12, "y"], frame.loc[20, "id"] = "1.2.3", "high", "S0"
    lines = frame.to_csv(index=False).splitlines()
    lines[30], lines[35] = "benign,1", lines[35] + ",7"
    (tmp_path / "data.csv").write_text("\n".join(lines))
    found = faults(sheets.cohort_of, tmp_path, id="id", independent_rows=True)
    assert rows(found) == [5, 11, 14, 22, 31, 36]


def test_no_more_than_a_screenful(tmp_path):
    frame = sheets.sheet(**{f"m{at}": [*np.arange(39) / 7, "1..2"] for at in range(30)})
    found = faults(sheets.cohort_of, tmp_path, frame)
    assert len(found) == SCREENFUL + 1
    assert "more faults" in found[-1]


def test_a_matrix(tmp_path):
    runs = [f"S{number}" for number in range(12)]
    matrix = [[f"P{at}", *row] for at, row in enumerate(np.random.default_rng(0).uniform(1e4, 1e6, (30, 12)))]
    matrix[4][2], matrix[4][5], matrix[20][7] = "1e", "oops", "2x"
    (tmp_path / "data.csv").write_text(text([["protein", *runs], *matrix]))
    sheets.sheet(12, run=runs).to_csv(tmp_path / "sheet.csv", index=False)
    found = faults(sheets.cohort_of, tmp_path, kind="omics", samples="sheet.csv", id="run")
    assert rows(found) == [6, 22]
    assert "'S4' ('oops')" in found[0]


def test_the_files_of_a_manifest_of_spectra(tmp_path):
    points = np.vstack([AXIS, simulated(1)]).T.tolist()
    (tmp_path / "good.txt").write_text(text(points))
    points[20][1], points[50], points[90][0] = "1O3", [525.0], "stop"
    (tmp_path / "bad.txt").write_text(text(points))
    (tmp_path / "spectra.csv").write_text("file,class\ngood.txt,a\ngone.txt,a\nbad.txt,b\nlost.txt,b\n")
    found = faults(spectra_files.cohort_of, tmp_path)
    assert rows(line for line in found if line.startswith("bad.txt")) == [21, 51, 91]
    assert rows(line for line in found if "there is no file" in line) == [3, 5]


def test_the_files_of_a_manifest_of_images(tmp_path):
    (tmp_path / "data.csv").write_text("file,diagnosis\ngone.png,benign\nlost.png,malignant\n")
    assert rows(faults(sheets.cohort_of, tmp_path, kind="tiles")) == [2, 3]
