"""Commits to a real PostgreSQL from an event loop."""

import asyncio
from contextlib import closing

import numpy as np
import psycopg2
import pytest
from starlette.exceptions import HTTPException

from aliquot_scorer.http.recorder import Recorder
from aliquot_scorer.ledger.store import Location
from tests.scorer.ledgers import MODEL, entry

uvloop = pytest.importorskip("uvloop")
pytestmark = pytest.mark.services


def sql(url, statement):
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(statement)


def ids(ledger):
    return [each.id for each in ledger.answers(MODEL)]


def test_a_commit_of_any_size_needs_no_thread_and_waits_for_a_lock(postgres):
    url, large = postgres.new_database("line"), np.arange(2e6).reshape(1, -1)

    async def record():
        with closing(Recorder(Location(url).open())) as recorder, closing(psycopg2.connect(url)) as other:
            recorder.ledger.append = None
            other.cursor().execute("LOCK entries")
            held = recorder.record(entry(["100% 'A'"]))
            assert not (await asyncio.wait([held], timeout=0.1))[0]
            other.commit()
            await asyncio.wait_for(asyncio.gather(held, recorder.record(entry(["B"], inputs=large))), 60)

    uvloop.run(record())
    with Location(url).open() as ledger:
        assert ids(ledger) == ["100% 'A'", "B"]
        np.testing.assert_array_equal(next(ledger.find(MODEL, ["b"])).inputs, large[0])


def test_a_failure_at_the_commit_itself_gives_no_answer_and_the_line_comes_back(postgres):
    url = postgres.new_database("deferred")

    async def record():
        with closing(Recorder(Location(url).open())) as recorder:
            await recorder.record(entry(["A"]))
            sql(url, "CREATE TABLE nothing (key TEXT PRIMARY KEY)")
            sql(
                url, "ALTER TABLE names ADD FOREIGN KEY (key) REFERENCES nothing INITIALLY DEFERRED NOT VALID"
            )
            with pytest.raises(HTTPException):
                await recorder.record(entry(["lost"]))
            sql(url, "DROP TABLE nothing CASCADE")
            recorder._tend()
            recorder.ledger.append = None
            await recorder.record(entry(["B"]))
            assert ids(recorder.ledger) == ["A", "B"]

    uvloop.run(record())
