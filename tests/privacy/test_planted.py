"""Ids, names and rare values are planted in each kind of data, and sought in all that leaves the study."""

import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from aliquot.study.folder import StudyFolder
from tests import spectra_files, tile_files
from tests.leaks import assert_shareable, files_under, found_in, tables_by_sample
from tests.processes import serving
from tests.studies import ONE_MODEL, QUICK, SCRIPTS, aliquot, commit

SIZE = 47  # a prime, which no table has as its length by chance
IDS = [f"ZQS{7300 + row}" for row in range(SIZE)]
PATIENTS = [f"ZQP{5100 + row}" for row in range(SIZE)]
NAMES = [f"Featherstone{'abcdefg'[row // 7]}{'hijklmn'[row % 7]}" for row in range(SIZE)]
INSURED = [str(401_736_529 + 1_038_467 * row) for row in range(SIZE)]
ILL = np.arange(SIZE) % 2
DISEASE, CLINIC, ORIGIN, ODD_LABEL, VALUE = (
    "Erdheim-Chester",
    "Tristanclinic",
    "Pitcairner",
    "kuruoid",
    7319.4862,
)
SECRETS = [*IDS, *PATIENTS, *NAMES, *INSURED, DISEASE, CLINIC, ORIGIN, ODD_LABEL, str(VALUE)]
ROUTES = ("/", "/health", "/model", "/openapi.json", "/metrics", "/drift", "/v2/models/study")


def sheet():
    """One patient each has the rare clinic, the rare origin and a label that is in no class."""
    frame = pd.DataFrame(
        {
            "sample": IDS,
            "patient": PATIENTS,
            "diagnosis": np.where(ILL, "malignant", "benign"),
            "surname": NAMES,
            "clinic": np.where(np.arange(SIZE) // 2 % 2, "north", "south").astype(object),
            "origin": np.where(np.arange(SIZE) // 4 % 2, "coast", "inland").astype(object),
        }
    )
    frame.loc[3, "clinic"], frame.loc[6, "origin"] = CLINIC, ORIGIN
    stranger = frame.iloc[[0]].assign(sample=f"{IDS[0]}x", patient=f"{PATIENTS[0]}x", diagnosis=ODD_LABEL)
    return pd.concat([frame, stranger], ignore_index=True)


def signal(rng, width=1):
    return 3 * np.append(ILL, 0)[:, None] + rng.normal(size=(SIZE + 1, width))


def table(folder, rng):
    frame = sheet().assign(SSN=[*INSURED, INSURED[0]], marker=signal(rng).round(2), history="none")
    frame.loc[::3, "history"], frame.loc[4, "history"], frame.loc[8, "rare test"] = "goitre", DISEASE, VALUE
    frame.to_csv(folder / "cohort.csv", index=False)
    return [], folder / "cohort.csv"


def omics(folder, rng):
    logs = 20 + np.hstack([signal(rng, 3), rng.normal(size=(SIZE + 1, 57))])
    matrix = pd.DataFrame(2**logs.T, [f"P{10000 + each}" for each in range(60)], sheet()["sample"])
    matrix.loc["P99999", IDS[8]] = VALUE
    matrix.to_csv(folder / "cohort.csv", index_label="Protein")
    sheet().to_csv(folder / "sheet.csv", index=False)
    return ["--samples", "sheet.csv", "--set", "data.kind=omics"], folder / "cohort.csv"


def spectra(folder, _):
    frame = sheet().assign(file=lambda frame: frame["sample"] + "-" + frame.surname + ".txt")
    counts = spectra_files.simulated(SIZE + 1, marker=1 + np.append(ILL, 0))
    counts[5, 100] *= 30  # a spike, so that the report draws this spectrum
    for name, spectrum in zip(frame.file, counts, strict=True):
        (folder / name).write_text(spectra_files.text(zip(spectra_files.AXIS, spectrum, strict=True)))
    frame.to_csv(folder / "cohort.csv", index=False)
    return ["--set", "data.kind=spectra"], folder / frame.file[0]


def tiles(folder, _):
    frame = sheet().assign(file=lambda frame: frame["sample"] + "-" + frame.surname + ".png")
    for seed, (name, shade) in enumerate(zip(frame.file, 1 - 0.25 * np.append(ILL, 0), strict=True)):
        tile_files.write_image(folder / name, (tile_files.tissue(seed=seed) * shade).astype(np.uint8))
    frame.to_csv(folder / "cohort.csv", index=False)
    return ["--set", "data.kind=tiles"], folder / frame.file[0]


@dataclass
class Lived:
    study: StudyFolder
    places: dict[str, bytes]


@pytest.fixture(scope="module", params=[table, omics, spectra, tiles])
def lived(request, tmp_path_factory):
    """A study made in the folder of its data, then run, promoted, served, explained and committed."""
    root = tmp_path_factory.mktemp("planted") / "study"
    root.mkdir()
    options, upload = request.param(root, np.random.default_rng(0))
    aliquot(
        *("init", ".", "--data", "cohort.csv", "--label", "diagnosis", "--id", "sample"),
        *("--patient", "patient", "--site", "clinic", "--set", "data.subgroups=[origin]"),
        *("--set", "data.classes={benign: [benign], malignant: [malignant]}", *options, *QUICK, *ONE_MODEL),
        cwd=root,
    )
    aliquot("run", cwd=root)
    promoted = aliquot("promote", cwd=root)
    aliquot("explain", IDS[1], "--output", "waterfall.svg", cwd=root)
    (root / "scores.csv").write_text(aliquot("predict", upload, cwd=root).stdout)
    log = root.with_name("server.log")
    with (
        log.open("wb") as file,
        serving(SCRIPTS / "aliquot", "serve", cwd=root, stdout=file, stderr=file) as web,
    ):
        for route in ("/predict", "/explain"):
            answer = web.post(route, files={"file": (upload.name, upload.read_bytes())})
            assert answer.status_code == 200, answer.text
            assert IDS[0] in answer.text
        routes = {route: web.get(route).raise_for_status().content for route in ROUTES}
    commit(root)
    study = StudyFolder(root)
    git = subprocess.run(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=root, capture_output=True)
    assert b"data.dvc" in git.stdout
    logs = {"server's log": log.read_bytes(), "promotion": (promoted.stdout + promoted.stderr).encode()}
    stores = files_under(study.private / "mlflow", study.bundle, study.tracked_model)
    return Lived(study, {"git": git.stdout} | logs | routes | stores)


def test_nothing_planted_leaves_the_study(lived):
    assert not found_in(lived.places, SECRETS)
    packed = [np.float64(value).tobytes() for value in (VALUE, np.log2(VALUE))]
    assert not [place for place, content in lived.places.items() if any(each in content for each in packed)]


def test_no_table_outside_has_a_row_for_each_sample(lived):
    assert not tables_by_sample(lived.places, [SIZE, SIZE + 1])
    assert_shareable(lived.study)


def test_the_search_finds_them_in_the_studys_own_report(lived):
    own = files_under(lived.study.figures) | {"page": lived.study.report.read_bytes()}

    assert all(found_in(own, secrets) for secrets in (IDS, [CLINIC], [ORIGIN], [ODD_LABEL]))
    assert tables_by_sample(own, [SIZE])


def test_mlflow_holds_the_shareable_edition(lived):
    (logged,) = (
        content for place, content in lived.places.items() if place.endswith("artifacts/report.html")
    )

    assert logged == lived.study.shareable_report.read_bytes()
