"""The quick way through a request gives what the general one does."""

import json
import random
import struct

import msgspec
import numpy as np
import pytest

from aliquot_scorer.bundle import read_bundle, write_bundle
from aliquot_scorer.doubles import doubles
from aliquot_scorer.http.plain import PlainSamples
from tests.scorer import bundles
from tests.scorer.servers import served

ODD_VALUES = [None, 3, -0.0, 10**30, 10**400, "2.5", "2,5", "", "NA", "Smooth", "other", True, [1], {}]
NAMES = ["A1", " B2 ", "", "NA", None, 7, 2.5, True]


@pytest.mark.parametrize("count", [0, 1, 64, 65, 2**16 - 1, 2**16])
@pytest.mark.parametrize("last", [0.5, -0.0, 2**63, None, float("inf")])
def test_doubles_are_those_of_numpy(count, last):
    values = [*np.random.default_rng(0).normal(size=count).tolist()[1:], last][:count]
    assert doubles(values).tobytes() == np.array(values, dtype=float).tobytes()


@pytest.mark.parametrize("odd", [True, "12345678", [1.0], b"\xcb" * 7, struct])
def test_doubles_refuse_what_is_no_number(odd):
    with pytest.raises(msgspec.ValidationError):
        doubles([0.5] * 99 + [odd])


def _requests(samples, dice):
    """A few samples, perhaps with names, another order of keys and one oddity, in each form."""
    keys = dice.sample(["id", "code", "patient", "site", "note"], dice.randrange(3))
    rows = [
        {**sample, **{key: dice.choice(NAMES) for key in keys}}
        for sample in dice.sample(samples, dice.choice([1, 3, 40]))
    ]
    order = dice.sample(list(rows[0]), len(rows[0])) if dice.random() < 0.5 else list(rows[0])
    if dice.random() < 0.4:
        dice.choice(rows)[dice.choice(order)] = dice.choice(ODD_VALUES)
    data = [[row[key] for key in order] for row in rows]
    yield "/invocations", {"dataframe_split": {"columns": order, "data": data}}
    yield "/invocations", {"inputs": dict(zip(order, zip(*data, strict=True), strict=True))}
    yield "/invocations", {"instances": data}
    rows = [dict(zip(order, row, strict=True)) for row in data]
    if dice.random() < 0.3:
        del dice.choice(rows)[dice.choice(order)]
    yield "/invocations", {"dataframe_records": rows, "params": {"output": "results"}}
    yield "/predict", {"samples": rows}


@pytest.mark.parametrize(
    "naming", [{}, {"id_column": "code", "patient_column": "patient", "site_column": "site"}]
)
def test_answers_errors_and_names_are_those_of_the_general_way(tmp_path, monkeypatch, naming):
    made, dice, batches = bundles.table_bundle(tmp_path), random.Random(0), []
    bundle = read_bundle(tmp_path)
    write_bundle(tmp_path, msgspec.structs.replace(bundle.manifest, **naming), bundle.graph)
    with served(tmp_path) as client:
        live, quick = client.service.live, client.service.live.plain
        with monkeypatch.context() as patch:
            patch.setattr(type(live.scorer.preparation), "from_values", lambda *_: None)
            general = PlainSamples(live.scorer)
        score, prepare, slow = live.score_batch, live.prepare, []
        live.score_batch = lambda batch: batches.append(batch) or score(batch)
        live.prepare = lambda *given: slow.append(live.plain) or prepare(*given)
        for path, message in (each for _ in range(40) for each in _requests(made.samples, dice)):
            seen = []
            for live.plain in (quick, general):
                batches.clear()
                answer = client.post(
                    path, content=json.dumps(message), headers={"content-type": "application/json"}
                )
                seen.append((answer.text, [(each.matrix.tobytes(), each.about) for each in batches]))
            assert seen[0] == seen[1], message
    assert 0 < slow.count(quick) < slow.count(general) - 30


def test_a_name_that_json_escapes_is_read_the_general_way(tmp_path):
    made = bundles.table_bundle(tmp_path, names=('size "mm"', "a\\b", "margin"))
    with served(tmp_path) as client:
        results = client.post("/predict", json={"samples": made.samples}).json()["results"]
    assert bundles.shares(results) == pytest.approx(made.expected)
