import hashlib
import shutil
import sqlite3
import stat
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.database import LedgerError
from aliquot_scorer.ledger.records import Outcome, input_hashes, search_key, search_keys
from aliquot_scorer.ledger.store import Location
from tests.scorer.ledgers import MODEL, entry

AWKWARD = ["Robert'); DROP TABLE names;--", "100% ?", "a\0b", "Zoë\\n", "two\nlines", "x" * 9000, "{}", '"']


def ids(answers):
    return [answer.id for answer in answers]


def test_answers_come_back_exactly_and_in_order(ledger):
    risks = np.random.default_rng(0).random(1200)
    ledger.append([entry([f"S{n}"], [risk], time=1.8e9 + n / 7) for n, risk in enumerate(risks)])
    ledger.append([entry(["S1"], model="another study"), entry(["S1"], version="2")])
    found = list(ledger.answers(MODEL, "1".zfill(64)))
    assert sorted((each.origin.time, each.id, each.scores[1]) for each in found) == [
        (1.8e9 + n / 7, f"S{n}", risk) for n, risk in enumerate(risks)
    ]
    assert [each.origin.version for each in ledger.find(MODEL, ["s1 "])] == ["1", "2"]


@pytest.mark.parametrize("others", [0, 50])
def test_any_text_is_an_id(ledger, others):
    ledger.append([entry([*AWKWARD, *map(str, range(others))])])
    ledger.add_outcomes(MODEL, [Outcome(1, name, "benign") for name in AWKWARD])
    for name in AWKWARD:
        assert ids(ledger.find(MODEL, [name])) == [name] == list(ledger.outcomes(MODEL, [name]))
    assert not ids(ledger.find(MODEL, ["x" * 8999, "ab"]))


def test_an_answer_need_not_be_a_class(ledger):
    ledger.append([entry(["A"], score_names=("low", "high"), scores=[[1.5, np.nan]], predictions=[2.5])])
    (answer,) = ledger.answers(MODEL)
    assert (answer.prediction, answer.score_names, answer.scores) == (2.5, ("low", "high"), [1.5, None])


def test_a_request_is_found_by_its_id_or_by_the_callers(ledger):
    ledger.append([first := entry(["A", None], reference="order-7"), entry(["B"])])
    assert ids(ledger.of_request(MODEL, first.row.request)) == ["A", None]
    assert ids(ledger.of_request(MODEL, "order-7")) == ["A", None]
    assert not ledger.of_request(MODEL, first.row.request[:-1])


def test_outcomes_keep_their_history_but_no_repeats(ledger):
    for when, value in enumerate(["benign", "benign", "malignant", "malignant"]):
        ledger.add_outcomes(MODEL, [Outcome(when, "A", value, site=None if when else "Leeds")])
    assert ledger.outcomes(MODEL) == {
        "A": [Outcome(0, "A", "benign", site="Leeds"), Outcome(2, "A", "malignant", site="Leeds")]
    }
    assert not ledger.outcomes("another study")


def test_a_unit_counts_once_for_a_version_by_its_last_answer_before_the_outcome(ledger):
    ledger.append([entry(["A"], [risk], time=when) for when, risk in ((1, 0.1), (2, 0.2), (9, 0.9))])
    ledger.append([entry(["A"], [0.3], time=3, shadow=True), entry(["A"], time=4, statuses=["refused"])])
    ledger.append([entry(["A"], [risk], time=when, version="2") for when, risk in ((7, 0.7), (8, 0.8))])
    ledger.append([entry(["B#1", "B"], [0.5, 0.6], time=10, units=["B", None], samples=[None, 1])])
    ledger.append([entry([None] * 3, [0.4, 0.4, 0.45], time=11)])
    ledger.add_outcomes(MODEL, [Outcome(5, "A", "benign"), Outcome(12, "B", "benign")])
    ledger.add_outcomes(MODEL, [Outcome(20, "A", "malignant"), Outcome(20, "B", None)])
    assert [
        (case.answer.id, case.answer.scores[1], case.outcome and case.outcome.value, case.known_since)
        for case in cases(ledger, MODEL)
    ] == [
        ("A", 0.2, "malignant", 5),
        ("A", 0.7, "malignant", 5),
        ("B", 0.6, None, None),
        (None, 0.4, None, None),
        (None, 0.45, None, None),
    ]


def test_erasing_a_patient_leaves_the_others_and_no_trace_in_the_files(ledger, tmp_path):
    inputs = np.arange(6.0).reshape(3, 2)
    patients = ["secret-patient", "P2", "secret-patient"]
    ledger.append([entry(["secret-1", "B", None], patients=patients, inputs=inputs), entry(["secret-1"])])
    ledger.add_outcomes(MODEL, [Outcome(1, "secret-1", "benign"), Outcome(1, "B", "benign")])
    ledger.erase(MODEL, list(ledger.find(MODEL, ["secret-patient"])))
    (left,) = ledger.answers(MODEL)
    assert (left.id, left.patient, left.inputs.tolist()) == ("B", "P2", [2, 3])
    assert list(ledger.outcomes(MODEL)) == ["B"] == ids(ledger.find(MODEL, ["P2"]))
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.glob("private/*"))


@pytest.mark.parametrize("size", [17, 50])
def test_the_rest_of_a_large_batch_is_found_after_an_erasure(ledger, tmp_path, size):
    names = [f"S{number}" for number in range(size - 1)]
    ledger.append([entry(["secret", *names])])
    ledger.erase(MODEL, list(ledger.find(MODEL, ["secret"])))
    assert ids(ledger.find(MODEL, ["secret", *names])) == names
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.glob("private/*"))


def test_many_may_begin_one_ledger_at_once(location):
    def write(number):
        with location.open() as ledger:
            ledger.append([entry([str(number)])])

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(write, range(6)))
    with location.open() as ledger:
        assert sorted(ids(ledger.answers(MODEL))) == list("012345")


def test_a_later_format_is_refused(location):
    with location.open() as ledger:
        ledger._run("UPDATE ledger_format SET format = 2")
    with pytest.raises(LedgerError, match=r"format 2.*Upgrade"):
        location.open()


def test_the_files_are_private_and_a_deleted_one_is_not_written_to(tmp_path):
    location = Location(str(tmp_path / "private/ledger.db"))
    with location.open() as ledger:
        ledger.append([entry(["A"])])
        shutil.rmtree(tmp_path / "private")
        assert not ledger.append_at_once([entry(["B"])])
        ledger.append([entry(["B"])])
        for name in ("", "ledger.db", "ledger.db-wal"):
            assert not stat.S_IMODE((tmp_path / "private" / name).stat().st_mode) & 0o077
    with location.open() as ledger:
        assert ids(ledger.answers(MODEL)) == ["B"]


def test_what_is_no_ledger_is_named_and_left_alone(tmp_path):
    (tmp_path / "cohort.csv").write_text("id,age\n" * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE runs (name)")
    for address, cause in {
        tmp_path / "cohort.csv": "not a database",
        tmp_path / "other.db": "no ledger",
        tmp_path: "is a folder",
        tmp_path / "cohort.csv/ledger.db": "cannot be used",
        "mysql://user:hunter2@127.0.0.1/ledger": "postgresql://",
        "postgresql://user:hunter2%zz@127.0.0.1/ledger": "cannot be read",
    }.items():
        with pytest.raises(LedgerError, match=cause) as caught:
            Location(str(address)).open()
        assert "hunter2" not in str(caught.value)
    assert (tmp_path / "cohort.csv").read_text() == "id,age\n" * 100


def test_an_inputs_hash_is_sha_256_of_its_doubles():
    matrix = np.array([[1.0, 0.0], [2.5, 0.0]], order="F")
    assert input_hashes(matrix) == [
        hashlib.sha256(struct.pack("<2d", *row)).hexdigest()[:32] for row in matrix
    ]


def test_many_names_have_the_keys_that_each_has():
    for name in [*AWKWARD, *(f"A{chr(code)}b" for code in range(256)), "X" * 200, "X" * 201]:
        assert search_keys([name, "S1", "s1"]) == {search_key(name), "s1"}
    assert search_keys([]) == set()
