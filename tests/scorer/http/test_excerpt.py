import numpy as np
import pytest

from aliquot_scorer.http.service import Records
from aliquot_scorer.ledger.store import Location
from tests.scorer.bundles import omics_bundle, shares
from tests.scorer.servers import OneAtATime, served


def test_chosen_rows_of_a_long_request_are_explained(table):
    body = {"samples": [{"age": "old"}, *table.made.samples]}
    results = table.post("/explain?keep_going=true&rows=150,3", json=body).json()["results"]
    assert [result["id"] for result in results] == ["row 150", "row 3"]
    np.testing.assert_allclose(shares(results), table.made.expected[[148, 1]])
    assert results[0]["given"]["age"] == table.made.samples[148]["age"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("rows=0", "cannot be read"),
        ("rows=x", "cannot be read"),
        ("rows=3", "from 1 to 2"),
        ("rows=2,2", "each once"),
        ("rows=1", "refused sample"),
        ("rows=2&of=abc", "no ledger"),
    ],
)
def test_rows_that_cannot_be_explained(table, query, cause):
    body = {"samples": [{"age": "old"}, table.made.samples[0]]}
    assert cause in table.post(f"/explain?keep_going=true&{query}", json=body).json()["error"]


def test_an_answer_is_recorded_once_and_never_not_at_all(tmp_path):
    made, location = omics_bundle(tmp_path / "model", 5), Location(str(tmp_path / "ledger.db"))
    first, second = ({"id": name} | sample for name, sample in zip("AB", made.samples, strict=False))
    with served(made.folder, explainer=OneAtATime(made), records=Records(location)) as client:
        request = client.post("/predict", json={"samples": [first]}).json()["request_id"]

        def is_recorded(sample, of=request):
            answer = client.post("/explain", params={"of": of}, json={"samples": [sample]}).json()
            assert answer["results"][0]["given"] == pytest.approx({k: sample[k] for k in made.samples[0]})
            return answer["request_id"] != of

        assert not is_recorded(first)
        assert is_recorded(second | {"id": "A"}) and is_recorded(first | {"id": "B"})
        assert is_recorded(first, of="unknown")
    with location.open() as ledger:
        assert [answer.id for answer in ledger.answers("thyroid")] == ["A", "A", "B", "A"]
