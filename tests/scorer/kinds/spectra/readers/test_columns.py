import numpy as np
import pytest

from aliquot_scorer import InputError, read_spectra
from aliquot_scorer.kinds.spectra.readers import stream_spectra
from tests.spectra_files import AXIS, cohort_of, simulated, text

THREE = simulated(3)


def write(path, titles, columns=THREE):
    path.write_text(text([["Shift", *titles], *np.column_stack([AXIS, *columns[: len(titles)]])]))
    return path


@pytest.mark.parametrize(
    ("titles", "samples"),
    [
        (["Raw_Data", "Background_Data", "Processed_Data"], [2]),
        (["DarkCounts", "Intensity", "Reference"], [1]),
        (["Mean", "Std. Dev."], [0]),
        (["s1", "s1 SD", "s2"], [0, 2]),
        (["s1", "s2", "Average"], [0, 1]),
        (["SD01", "SD02"], [0, 1]),
        (["A", "B", "C"], [0, 1, 2]),
    ],
)
def test_columns_that_are_clearly_samples(tmp_path, titles, samples):
    np.testing.assert_array_equal(read_spectra(write(tmp_path / "a", titles)).intensities, THREE[samples])


@pytest.mark.parametrize("titles", [["Roh", "Dunkel"], ["WT01", "SD01"], ["Baseline", "Week 4"]])
def test_the_user_chooses_among_unclear_columns(tmp_path, titles):
    path = write(tmp_path / "a", titles)
    for wrong in None, "absent":
        with pytest.raises(InputError, match=r"prepare\.spectra\.column"):
            read_spectra(path, column=wrong)
    np.testing.assert_array_equal(read_spectra(path, column=titles[1].lower()).intensities, THREE[[1]])
    np.testing.assert_array_equal(read_spectra(path, column="*").intensities, THREE[:2])


def test_a_column_that_is_the_others_difference_is_no_sample_by_default(tmp_path):
    with pytest.raises(InputError, match="not clear"):
        read_spectra(write(tmp_path / "a", ["1a", "2a", "3a"], [THREE[0] + THREE[1], *THREE[:2]]))


def test_the_choice_holds_in_training_and_in_scoring(tmp_path):
    rows = [[f"{number}.csv", "ab"[number % 2]] for number in range(12)]
    for number, (name, _) in enumerate(rows):
        write(tmp_path / name, ["Dunkel", "Probe"], simulated(2, seed=number))
    (tmp_path / "spectra.csv").write_text(text([["file", "class"], *rows]))
    cohort = cohort_of(tmp_path, column="Probe")
    view = cohort.views["plain"]
    np.testing.assert_allclose(view.matrix[3], simulated(2, seed=3)[1])
    (batch,) = view.preparation.from_file(tmp_path / "3.csv", "3.csv")
    np.testing.assert_allclose(batch.matrix, view.matrix[[3]])
    assert any("Dunkel" in str(finding) for finding in cohort.findings)


@pytest.mark.parametrize("lengths", [(240, 200), (200, 240), (240, 240)])
def test_each_spectrum_of_a_pair_keeps_its_axis(tmp_path, lengths):
    pairs = [np.column_stack([AXIS + 61 * at, THREE[at]])[:size] for at, size in enumerate(lengths)]
    rows = [
        [cell for pair in pairs for cell in (pair[at] if at < len(pair) else ["", ""])] for at in range(240)
    ]
    (tmp_path / "a").write_text(text([["x1", "s1", "x2", "s2"], *rows], "\t"))
    together = [(axis, values) for _, axis, values in read_spectra(tmp_path / "a").measured()]
    apart = [(part.axis, part.intensities) for part in stream_spectra(tmp_path / "a", "a")]
    for (axis, values), pair in zip(together + apart, pairs * 2, strict=True):
        np.testing.assert_array_equal([axis, *values], pair.T)


def test_repeated_wavenumbers_are_averaged(tmp_path):
    pairs = np.column_stack([AXIS, THREE[0]])[:20]
    (tmp_path / "a").write_text(text(sorted([*pairs.tolist(), *(pairs[[0, 7]] + [0, 10]).tolist()])[::-1]))
    spectra = read_spectra(tmp_path / "a")
    np.testing.assert_array_equal(spectra.intensities[0] - pairs[:, 1], 5 * np.isin(range(20), [0, 7]))


def test_spectra_stacked_in_one_column_need_an_axis_of_their_length(tmp_path):
    (tmp_path / "y").write_text(text(THREE.reshape(-1, 1)))
    (tmp_path / "x").write_text(text(AXIS[:, None]))
    np.testing.assert_array_equal(read_spectra(tmp_path / "y", tmp_path / "x").intensities, THREE)
    (tmp_path / "y").write_text(text(THREE[0, :, None]))
    (tmp_path / "x").write_text(text(AXIS[:80, None]))
    with pytest.raises(InputError, match="neither would fit"):
        read_spectra(tmp_path / "y", tmp_path / "x")


@pytest.mark.parametrize(
    "head", [["Fichier SpectraSuite"], [">>>>>Beginn<<<<<"], ["x_nm", "y"], ["Wellenlänge", "y"]]
)
def test_nanometres_in_other_words(tmp_path, head):
    (tmp_path / "a").write_text(text([head, *np.column_stack([AXIS, THREE[0]])], "\t"), encoding="utf-8")
    assert read_spectra(tmp_path / "a").unit == "nm"


@pytest.mark.parametrize("roles", [["class"], ["meta", *[""] * len(AXIS)], [""]])
def test_quasars_rows_of_types_and_roles(tmp_path, roles):
    head = [["group", *AXIS], ["d", *"c" * len(AXIS)], roles]
    (tmp_path / "a").write_text(text([*head, *(["ill", *row] for row in THREE)]))
    np.testing.assert_array_equal(read_spectra(tmp_path / "a").intensities, THREE)


@pytest.mark.parametrize("spectra", [1, 2])
def test_an_untitled_sd_is_not_taken_for_a_sample(tmp_path, spectra):
    groups = [simulated(5, seed=seed) for seed in range(spectra)]
    columns = [column for group in groups for column in (group.mean(axis=0), group.std(axis=0))]
    (path := tmp_path / "a.txt").write_text(text(np.column_stack([AXIS, *columns])))
    with pytest.raises(InputError, match="not clear which"):
        read_spectra(path)
    np.testing.assert_allclose(read_spectra(path, column="column 2").intensities, columns[:1])

    path.write_text(text(np.column_stack([AXIS, THREE[0], 0.6 * THREE[1]])))
    assert len(read_spectra(path)) == 2
