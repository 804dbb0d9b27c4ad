"""What both kinds of connection say to PostgreSQL."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from aliquot_scorer.ledger.database import WAIT_SECONDS
from aliquot_scorer.ledger.records import Packed

LOCK_TIMEOUT = f"SET lock_timeout = '{WAIT_SECONDS}s'"


def insertion(entries: Sequence[Packed]) -> tuple[str, list[Any]]:
    """One message is one transaction. It may be repeated, if the connection broke before its reply."""
    tables: dict[str, list[tuple[Any, ...]]] = {
        "entries": [each.row for each in entries],
        "names": [(key, each.row.entry) for each in entries for key in each.keys],
        "name_lists": [(each.row.entry, each.key_list) for each in entries if each.key_list],
    }
    statements, values = [], list[Any]()
    for table, rows in tables.items():
        if rows:  # value by value, since psycopg2 quotes a whole row in slow Python
            places = ",".join([f"(%s{',%s' * (len(rows[0]) - 1)})"] * len(rows))
            statements.append(f"INSERT INTO {table} VALUES {places} ON CONFLICT DO NOTHING")
            values += chain.from_iterable(rows)
    return ";".join(statements), values
