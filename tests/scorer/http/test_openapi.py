import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import CHECKS, load_all_checks

from aliquot_scorer.http.app import OPERATIONS
from aliquot_scorer.http.service import Records
from aliquot_scorer.ledger.store import Location
from tests.scorer.servers import OneAtATime, served

_CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


@pytest.fixture(scope="module")
def complete(table, tmp_path_factory):
    """A server with an explainer and a ledger, so that it has every route."""
    records = Records(Location(str(tmp_path_factory.mktemp("ledger") / "ledger.db")))
    with served(table.made.folder, explainer=OneAtATime(table.made), records=records) as client:
        yield client


@pytest.fixture(scope="module")
def description(complete):
    schema = schemathesis.openapi.from_dict(complete.get("/openapi.json").json())
    schema.validate()
    load_all_checks()
    return schema


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.path)
def test_generated_requests_get_the_described_answers(complete, description, operation):
    described = description[operation.path][operation.method]
    modes = list(schemathesis.GenerationMode) if operation.takes else [schemathesis.GenerationMode.POSITIVE]

    @settings(max_examples=12 if operation.takes else 1, suppress_health_check=list(HealthCheck))
    @given(st.one_of([described.as_strategy(generation_mode=mode) for mode in modes]))
    def check(case):
        case.call_and_validate(base_url=str(complete.base_url), checks=CHECKS.get_by_names(_CHECKS))

    check()


@pytest.mark.parametrize("kind", ["table", "omics", "spectra", "tiles"])
def test_the_example_can_be_scored(kind, request):
    server = request.getfixturevalue(kind)
    (example,) = server.get("/openapi.json").json()["components"]["schemas"]["Samples"]["examples"]
    assert server.post("/predict", json=example).status_code == 200
