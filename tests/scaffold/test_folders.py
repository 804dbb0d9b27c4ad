import csv
import json
import os
from pathlib import Path, PurePosixPath

import numpy as np
import pytest
from click.testing import CliRunner

from aliquot.api import Study
from aliquot.cli import main
from aliquot.scaffold import create
from aliquot.scaffold.folders import layout
from aliquot.study.params import read_settings
from aliquot_scorer.errors import InputError
from tests.spectra_files import AXIS, simulated, text
from tests.tile_files import tissue, write_boxes, write_image, write_slide

CLASSES = ("benign", "malignant")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(create, "_version", lambda draft: None)  # git and DVC take most of the time


def put(name, content):
    (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")


def spectra(*names, count=1):
    for seed, name in enumerate(names):
        put(name, text(np.vstack([AXIS, simulated(count, seed=seed)]).T))


def names(form, patients=4, replicates=2):
    return [
        form.format(c=label, p=f"{10 * at + number:02}", n=number, r=replicate)
        for at, label in enumerate(CLASSES)
        for number in range(1, patients + 1)
        for replicate in range(1, replicates + 1)
    ]


def init(*options, data="in"):
    return CliRunner().invoke(main, ["init", "s", "--data", str(data), *options], catch_exceptions=False)


def manifest():
    with Path("s/data/manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def counts():
    found = Study("s").check()
    return found["samples"], found["patients"], found["classes"]


BALANCED = (16, 8, {"benign": 8, "malignant": 8})


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("{c}/P{p}/{r}.txt", []),
        ("export/2024/{c}/P{p}/spot{r}/a.txt", []),
        ("{c}_{n}/{r}.txt", []),
        ("{c}-{n}/{r}.txt", ["--label", "diagnosis"]),
        ("{c}/P{p}_{r}.txt", ["--set", "data.patient_pattern=^([^_]+)_"]),
        ("P{p}/{c}/{r}.txt", ["--layout", "patient/class/file"]),
    ],
)
def test_layouts(form, options):
    spectra(*(listed := names(form)))
    for clutter in ("Thumbs.db", ".DS_Store", "~$book.xlsx", "__MACOSX/a.txt", "notes.txt"):
        put(Path(listed[0]).parent / clutter, "Measured in the morning.\n")

    said = init(*options).output

    assert "Passed over, as no spectra: 'notes.txt'." in said
    assert sorted(row["file"] for row in manifest()) == sorted(listed)
    assert counts() == BALANCED


def test_a_recurring_folder_is_one_patient(capsys):
    spectra(*names("{c}/P{n}/{r}.txt"))
    Study.create("s", "in")
    assert "recurs under several classes is one patient: 'P1', 'P2'" in capsys.readouterr().out
    assert counts()[1] == 4


def test_files_in_class_folders_wait_for_their_patients():
    spectra(*names("{c}/{p}.txt", replicates=1), count=2)
    stopped = init()
    assert stopped.exit_code == 1
    assert "data.patient_pattern" in stopped.output
    assert os.listdir() == ["in"]  # noqa: PTH208

    assert "finds no patient in 'benign/01.txt'" in init("--set", "data.patient_pattern=(P.)").output
    init("--set", "data.independent_rows=true")
    assert counts() == BALANCED  # a file's two spectra stay together


@pytest.mark.parametrize(
    "folders",
    [
        "AD_1 AD_2 MCI_1 MCI_2",
        "P01 P02 P03 P04 P05 P06",
        "P01_1 P01_2 P01_3 P02_1 P02_2 P02_3",
        "P1/tumour P1/normal P2/tumour P2/normal P3/tumour P3/normal",
        "train/01_a train/02_b train/03_c test/01_a test/02_b test/03_c",
        "benign/adenosis benign/fibroma malignant/ductal malignant/lobular",
        "a/batch1 a/batch2 a/batch3 b/batch1 b/batch4",
        "site1/P1 site1/P2 site2/P3 site2/P4",
        "north/ill/P1 north/well/P2 south/ill/P3 south/well/P4",
        "ill_1 ill_2 ill_3 well_1 well_2 well_3 blank",
        "ill ill/P1 well/P2 well/P3",
    ],
)
def test_nothing_is_guessed(folders):
    with pytest.raises(InputError, match="--layout"):
        layout.recognised([PurePosixPath(folder, "a.txt") for folder in folders.split()], "in")


@pytest.mark.parametrize(
    ("folders", "last"),
    [
        ("grade1 grade2 grade3 normal", {"class": "normal"}),
        ("01_TUMOR 02_STROMA", {"class": "02_STROMA"}),
        ("0/17 0/18 1/19 1/20", {"class": "1", "patient": "20"}),
        ("A+_1 A+_2 A+_3 A-_1 A-_2 A-_30H", {"class": "A-", "patient": "A-_30H"}),
        ("T1D_1 T1D_2 T1D_3 T2D_1 T2D_2 T2D_3", {"class": "T2D", "patient": "T2D_3"}),
        ("HC1 HC2 HC3 AD1 AD2 AD3", {"class": "AD", "patient": "AD3"}),
    ],
)
def test_names(folders, last):
    files = [PurePosixPath(folder, "a.txt") for folder in folders.split()]
    assert layout.read(files[-1], layout.recognised(files, "in"), "in") == last


def test_sites_and_an_external_folder():
    spectra(*names("own/north/{c}/P{p}/{r}.txt"), *names("other/south/{c}/Q{p}/{r}.txt"))
    init("--layout", "site/class/patient", "--external", "later=in/other", data="in/own")
    data = read_settings(Path("s/params.yaml")).data
    assert (data.site, data.external) == ("site", {"later": "data/external/later/manifest.csv"})
    assert counts() == BALANCED


@pytest.mark.parametrize(
    ("form", "axis"),
    [
        ("{c}/P{p}/{r}.csv", "{c}/P{p}/raman_shift.csv"),
        ("{c}/P{p}/{r}.csv", "wavenumbers.txt"),
        ("{c}/P{p}/{r} (Y-Axis).txt", "{c}/P{p}/{r} (X-Axis).txt"),
    ],
)
def test_axis_files(form, axis):
    pairs = dict(zip(names(form), names(axis), strict=True))
    for seed, (file, its_axis) in enumerate(pairs.items()):
        put(file, text(simulated(1, seed=seed)))
        put(its_axis, text(AXIS[:, None] + seed / 100))
    init()
    assert {row["file"]: row["axis"] for row in manifest()} == pairs
    assert counts() == BALANCED


def test_two_axes_that_fit_are_no_choice_of_ours():
    for seed, file in enumerate(names("{c}/P{p}/{r}.csv")):
        put(file, text(simulated(1, seed=seed)))
    for name in ("old.txt", "new.txt"):
        put(name, text(AXIS[:, None]))
    assert "any of 'new.txt', 'old.txt' could be its axis" in init().output


@pytest.mark.parametrize(
    ("form", "key", "options"),
    [
        ("{p}/{r}.txt", "code", []),  # the sheet has lost the zero of 01
        ("{p}_{r}.txt", "code", ["--set", "data.patient_pattern=^(\\d+)_"]),
        ("{p}/{r}.txt", "code", ["--id", "code", "--samples", "in/sheet.csv"]),
    ],
)
def test_a_sheet_of_patients(form, key, options):
    spectra(*names(form), form.format(p=50, r=1))
    rows = [[str(10 * at + n), label, "4,5"] for at, label in enumerate(CLASSES) for n in range(1, 5)]
    put("sheet.csv", text([[key, "Diagnosis", "size"], *rows, ["99", "benign", "1"]], ";"))

    said = init("--label", "diagnosis", *options).output

    assert "without a label: '50" in said
    assert "without a file: '99'" in said
    assert counts() == BALANCED


def test_a_sheet_of_files():
    spectra(*(listed := names("m{p}{r}.txt")))
    rows = [[name[:-4].upper(), name[1:3], CLASSES[int(name[1])]] for name in listed]
    put("sheet.csv", text([["scan", "subject", "diagnosis"], *reversed(rows)]))
    assert "'scan', 'subject', 'diagnosis'" in init().output
    assert "Did you mean 'diagnosis'?" in init("--label", "diagnosys").output
    init("--label", "diagnosis")
    assert counts() == BALANCED


def test_images_and_annotated_slides():
    for seed, name in enumerate(names("in/{c}/P{p}/{r}.png")):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_image(Path(name), tissue(seed=seed))
    write_slide(slide := Path("in/benign/P01/whole.svs").absolute(), tissue(512))
    write_boxes(slide.with_suffix(".geojson"), ("benign", 0, 0, 256, 256))
    spectra("benign/P01/raman.txt")
    assert "--set data.kind=" in init().output

    init("--set", "data.kind=tiles")

    listed = {row["file"]: row["annotations"] for row in manifest()}
    assert len(listed) == 17
    assert listed[slide.as_posix()] == "benign/P01/whole.geojson"


def test_globs_in_a_manifest():
    spectra(*names("{c}/P{p}_{r}.txt"))
    put("benign/Thumbs.db", "")
    put("list.csv", "file,label\nbenign/*,benign\nmalignant\\P*.txt,malignant\n")
    Study.create("s", "in/list.csv", label="label", patient_pattern=r"(P\d+)_")
    assert Path("s/data/list.csv").read_bytes() == Path("in/list.csv").read_bytes()
    assert counts() == BALANCED

    with pytest.raises(InputError, match="row 2: the glob matches several files"):
        Study.create("t", "in/list.csv", label="label").check()


@pytest.mark.cohorts
@pytest.mark.parametrize(
    ("folder", "options", "expected"),
    [
        ("raman-saliva-covid", [], (1515, 101, 3)),
        ("kather2016", ["--set", r"data.patient_pattern=(CRC-Prim-HE-\d\d)"], (121, 10, 8)),
    ],
)
def test_real_folders(cohorts, folder, options, expected, monkeypatch):
    print(init(*options, data=cohorts / folder).output)
    with (cohorts / folder / "samples.csv").open() as file:
        patients = {row["file"]: row["patient"] for row in csv.DictReader(file)}
    assert {row["file"]: row["patient"] for row in manifest()} == patients

    monkeypatch.chdir("s")
    found = json.loads(CliRunner().invoke(main, ["check", "--json"], catch_exceptions=False).stdout)
    assert (found["samples"], found["patients"], len(found["classes"])) == expected
