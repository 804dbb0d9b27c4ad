import itertools

import pytest

from aliquot_scorer.ledger.store import Location
from tests.scorer.ledgers import postgres_server

_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def location(request, tmp_path):
    if request.param == "sqlite":
        return Location(str(tmp_path / "private/ledger.db"))
    return Location(request.getfixturevalue("postgres").new_database(f"ledger{next(_NUMBERS)}"))


@pytest.fixture
def ledger(location):
    with location.open() as opened:
        yield opened
