"""`predict`, `outcomes` and `audit`, as the light scorer has them."""

import csv
import io
import json

import msgspec
import pytest
from click.testing import CliRunner

from aliquot_scorer.bundle import read_bundle, write_bundle
from aliquot_scorer.cli import main
from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.scorer import Scorer
from tests.scorer.bundles import spectra_bundle, spectrum_text, table_bundle
from tests.scorer.ledgers import MODEL

# Samples and patients are numbered alike.
NEW = (
    "sample,person,hospital,age,size\n1,2,Leeds,30,1\n2,1,York,60,2\n3,1,York,70,3\naB,7,,40,1\nAb,8,,50,1\n"
)


def with_columns(folder):
    bundle = read_bundle(folder)
    columns = {"id_column": "sample", "patient_column": "person", "site_column": "hospital"}
    write_bundle(folder, msgspec.structs.replace(bundle.manifest, **columns), bundle.graph)
    return folder


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return with_columns(table_bundle(tmp_path_factory.mktemp("bundle"), with_category=False).folder)


class Clinic:
    def __init__(self, folder, bundle):
        self.folder, self.bundle, self.address = folder, bundle, str(folder / "ledger.db")

    def run(self, *arguments):
        environment = {"ALIQUOT_LEDGER": self.address}
        return CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)

    def give(self, command, text, *options):
        (self.folder / "given.csv").write_text(text)
        return self.run(command, self.bundle, self.folder / "given.csv", *options)

    def audit(self, name):
        return json.loads(self.run("audit", name, "--json").stdout)

    def known(self):
        with Location(self.address).open() as ledger:
            return {case.answer.id: case.outcome.value for case in cases(ledger, MODEL) if case.outcome}


@pytest.fixture
def clinic(tmp_path, bundle):
    clinic = Clinic(tmp_path, bundle)
    clinic.scored = clinic.give("predict", NEW, "--with-version")
    return clinic


def test_the_audit_has_what_was_printed(clinic):
    rows = list(csv.DictReader(io.StringIO(clinic.scored.stdout)))
    audited = clinic.audit(clinic.scored.stderr.split()[-1].rstrip("."))
    fields = "id", "version", "prediction", "status"
    assert [[each[key] for key in fields] for each in audited] == [
        [row[key] for key in fields] for row in rows
    ]
    assert [each["scores"]["p_malignant"] for each in audited] == [float(row["p_malignant"]) for row in rows]
    assert rows[0]["version"] == Scorer.load(clinic.bundle).version
    assert [(each["id"], each["patient"], each["site"]) for each in clinic.audit("1")] == [
        ("1", "2", "Leeds"),
        ("2", "1", "York"),
        ("3", "1", "York"),
    ]
    assert clinic.audit("nobody") == [] and "no answer for 'nobody'" in clinic.run("audit", "nobody").stdout


def test_an_id_cannot_forge_a_line_of_the_audit(clinic):
    clinic.give("predict", 'sample,person,age,size\n"A\x1b[2J",9,30,1\n')
    assert "'A\\x1b[2J'" in clinic.run("audit", "9").stdout


def test_outcomes_are_repeated_corrected_and_taken_back(clinic):
    assert "2 new" in clinic.give("outcomes", "sample,label\n1,benign\n2,BENIGN\n").stdout
    said = clinic.give(
        "outcomes", "Pathology, May\n\nLabel;Sample\nbenign;1\nmalignant;2\nbenign;99\n"
    ).stdout
    assert said.splitlines() == [
        "Outcomes: 0 new, 1 repeated, 1 corrected, 1 unmatched, 0 left out.",
        "Corrected: '2'.",
        "No answer has the id: '99'.",
    ]
    clinic.give("outcomes", "sample\n1\n", "--retract")
    assert clinic.known() == {"2": "malignant"}
    assert "then taken back" in clinic.run("audit", "1").stdout


def test_a_patients_outcome_goes_to_their_samples_and_not_to_a_sample_of_that_number(clinic):
    clinic.give("outcomes", "person,label\n1,malignant\n")
    assert clinic.known() == {"2": "malignant", "3": "malignant"}


def test_doubtful_rows_are_named_and_the_rest_recorded(clinic):
    text = "sample,label\n1,benign\n1,malignant\n2,bening\n3,\n,benign\nab,benign\naB,malignant\n"
    receipt = json.loads(clinic.give("outcomes", text, "--json").stdout)
    assert {each["id"]: each["reason"] for each in receipt["left_out"]} == {
        "1": "it is given as 'benign', 'malignant'; keep the right one",
        "2": "'bening' is no known label",
        "3": "it has no label",
        "row 6": "it has no id",
        "ab": "it could be any of 'Ab', 'aB'",
    }
    assert clinic.known() == {"aB": "malignant"}


def test_row_numbers_are_never_matched(clinic):
    assert "row 2," in clinic.give("predict", "age,size\n30,1\n").stdout
    assert "1 unmatched" in clinic.give("outcomes", "sample,label\nrow 2,benign\n").stdout
    assert "never matched" in clinic.give("outcomes", "age,size,label\n30,1,benign\n").stderr
    assert not clinic.known() and not clinic.audit("row 2")


def test_a_manifests_id_stands_for_all_its_spectra(tmp_path):
    made = spectra_bundle(tmp_path / "bundle")
    clinic = Clinic(tmp_path, with_columns(made.folder))
    (tmp_path / "drop").mkdir()
    for number in range(2):
        (tmp_path / f"drop/{number}.txt").write_text(spectrum_text(made.samples[number]))
    clinic.give("predict", "sample,person,file\nS1,P1,drop\n", "--site", "Hull")
    assert [(each["patient"], each["site"]) for each in clinic.audit("S1")] == [("P1", "Hull")] * 2
    clinic.give("outcomes", "sample,label\nS1,benign\n")
    assert clinic.known() == {"S1#1": "benign", "S1#2": "benign"}


def test_nothing_is_printed_that_is_not_recorded(clinic):
    clash = clinic.give("predict", NEW, "--site", "Hull")
    assert (clash.exit_code, clash.stdout) == (1, "") and "'Leeds', 'York'" in clash.stderr
    clinic.address = str(clinic.folder / "given.csv")
    broken = clinic.give("predict", NEW)
    assert (broken.exit_code, broken.stdout) == (1, "") and "not a database" in broken.stderr


def test_a_missing_ledger_is_named_and_not_made(clinic):
    clinic.address = str(clinic.folder / "mistyped.db")
    assert "no ledger at" in clinic.run("audit", "1").stderr and not (clinic.folder / "mistyped.db").exists()
    clinic.address = ""
    assert "ALIQUOT_LEDGER" in clinic.run("serve", clinic.bundle, "--shadow", clinic.bundle).stderr
    assert "ALIQUOT_LEDGER" in clinic.give("predict", NEW, "--site", "Hull").stderr
