import re
import struct

import h5py
import numpy as np
import pytest
from scipy.io import loadmat, savemat

from aliquot_scorer import InputError, read_spectra
from aliquot_scorer.io.allowance import ALLOWANCE, Allowance
from tests.spectra_files import AXIS, simulated

THREE = simulated(3)


def opus(blocks):
    """`blocks` maps a type, 0x100F for absorbance and 0x407 for the sample's channel, to its values."""
    numbers = {b"FXV": AXIS[0], b"LXV": AXIS[-1], b"CSF": 1}
    contents = []
    for kind, values in blocks.items():
        stated = numbers | {b"MXY": values.max(), b"MNY": values.min()}
        status = b"".join(struct.pack("<4shhd", key, 1, 4, value) for key, value in stated.items())
        status += struct.pack("<4shhi4shhi", b"NPT", 0, 2, len(AXIS), b"DPF", 0, 2, 1)
        status += struct.pack("<4shh4s8s", b"DXU", 3, 2, b"WN", b"END")
        contents += [(kind, values.astype("<f4").tobytes()), (kind | 0x10, status)]
    file, at = struct.pack("<4sdiii", b"\n\n\xfe\xfe", 920622, 24, len(contents), len(contents)), 120
    for kind, content in contents:
        file, at = file + struct.pack("<3i", kind, len(content) // 4, at), at + len(content)
    return file.ljust(120, b"\0") + b"".join(content for _, content in contents)


def test_an_opus_file_gives_its_result_unless_another_block_is_chosen(tmp_path):
    content, path = opus({0x407: THREE[0], 0x100F: THREE[1]}), tmp_path / "a.0"
    path.write_bytes(content)
    np.testing.assert_array_equal([(found := read_spectra(path)).axis, *found.intensities], [AXIS, THREE[1]])
    np.testing.assert_array_equal(read_spectra(path, column="Sample Spectrum").intensities, THREE[:1])
    for end in 60, len(content) - 500:
        path.write_bytes(content[:end])
        with pytest.raises(InputError, match="Bruker OPUS file: it is damaged"):
            read_spectra(path)


def test_matlabs_variables_are_told_by_their_shapes_or_chosen(tmp_path):
    savemat(path := tmp_path / "a.mat", {"run": {"wn": AXIS, "counts": THREE.T, "age": [50, 60, 70]}})
    np.testing.assert_array_equal(read_spectra(path).intensities, THREE)
    savemat(path, {"wn": AXIS, "X": THREE, "Y": THREE + 1})
    with pytest.raises(InputError, match=r"not clear.*'X', 'Y'"):
        read_spectra(path)
    np.testing.assert_array_equal(read_spectra(path, column="Y").intensities, THREE + 1)


def test_matlabs_hdf5_is_read_but_not_beyond_the_file(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, values in {"wn": AXIS[:, None], "X": THREE.T}.items():
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    np.testing.assert_array_equal(read_spectra(path).intensities, THREE)
    with h5py.File(path, "r+") as file:
        file["Y"] = h5py.ExternalLink(str(tmp_path / "other.mat"), "X")
    with pytest.raises(InputError, match="from other files"):
        read_spectra(path)


def test_a_small_matlab_upload_cannot_swell(tmp_path):
    savemat(path := tmp_path / "a.mat", {"X": np.zeros((4000, 4000), np.uint8)}, do_compression=True)
    token = ALLOWANCE.set(Allowance(path.stat().st_size))
    try:
        with pytest.raises(InputError, match="too large"):
            read_spectra(path)
    finally:
        ALLOWANCE.reset(token)


def assert_reads(path, axis, values, unit="cm-1", **options):
    spectra, order = read_spectra(path, **options), np.argsort(axis)
    assert spectra.unit == unit
    np.testing.assert_allclose(spectra.axis, axis[order], rtol=1e-12)
    np.testing.assert_allclose(spectra.intensities, np.atleast_2d(values)[:, order], rtol=1e-12)


@pytest.mark.cohorts
def test_real_text_exports_equal_numpys_reading(cohorts):
    at = (cohorts / "lab-formats").joinpath
    lines = at("OceanView_nonEN.txt").read_text("latin-1").replace(",", ".").splitlines()
    assert_reads(at("OceanView_nonEN.txt"), *np.loadtxt(lines[17:2065]).T, "nm")
    assert_reads(path := at("PST_532_SEX139.txt"), *np.loadtxt(path, delimiter=",", skiprows=12)[:, [3, 6]].T)
    x, y = np.loadtxt(path := at("paracetamol.txt")).T
    assert_reads(path, np.unique(x), [y[x == point].mean() for point in np.unique(x)])
    x, y = at("Witec-Map-x.dat"), at("Witec-Map-y.dat")
    spectra = read_spectra(y, x)
    np.testing.assert_array_equal(
        [spectra.axis, *spectra.intensities], [np.loadtxt(x), *np.loadtxt(y).reshape(25, -1)]
    )
    header, _, _, *rows = at("collagen.csv").read_text().splitlines()
    table = np.loadtxt([header, *rows], delimiter=",", usecols=range(1, 235))
    assert_reads(at("collagen.csv"), table[0], table[1:])


@pytest.mark.cohorts
def test_real_binary_files_equal_their_bytes(cohorts, tmp_path):
    at = (cohorts / "lab-formats").joinpath
    for name in "ftir_ps.0", "test.0000":
        content = at(name).read_bytes()
        starts = {kind & 0xFFFFF: start for kind, _, start in struct.iter_unpack("<3I", content[24:504])}
        status = content[starts[0x101F] :]
        first, last, points = (
            struct.unpack_from(form, status, status.index(key) + 8)[0]
            for key, form in [(b"FXV", "<d"), (b"LXV", "<d"), (b"NPT", "<i")]
        )
        assert_reads(
            at(name), np.linspace(first, last, points), np.frombuffer(content, "<f4", points, starts[0x100F])
        )
    content = at("S0N_50x.spe").read_bytes()
    nanometres = np.array(re.search(rb'"preserve">([^<]+)', content)[1].split(b","), dtype=float)
    assert_reads(
        at("S0N_50x.spe"), 1e7 / 531.988 - 1e7 / nanometres, np.frombuffer(content, "<u4", 1340, 4100)
    )
    content = at("single_PE_spectrum.sp").read_bytes()
    values = np.frombuffer(content, "<f8", 1626, content.index(struct.pack("<HI", 29974, 8 * 1626)) + 6)
    assert_reads(at("single_PE_spectrum.sp"), np.arange(4000.0, 749, -2), values)
    # One has no axis, and the other three points.
    np.savetxt(tmp_path / "axis", np.arange(400, 496))
    spectra = read_spectra(at("als2004dataset.MAT"), tmp_path / "axis", "m1")
    np.testing.assert_array_equal(spectra.intensities, loadmat(at("als2004dataset.MAT"))["m1"])
    with pytest.raises(InputError, match="8 wavenumbers or more"):
        read_spectra(at("wavenumbers.mat"))
