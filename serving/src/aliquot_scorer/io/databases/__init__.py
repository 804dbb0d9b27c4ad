"""Exports of databases and programs, whose headers need mending before they are plain tables."""

from aliquot_scorer.io.databases import cbioportal, orange, redcap
from aliquot_scorer.io.rows import Row

# Each returns the first rows as a plain table has them, or None for a file that is not its own.
_EXPORTS = (cbioportal.plain_head, orange.plain_head, redcap.plain_head)


def plain_head(head: list[Row]) -> list[Row]:
    return next(filter(None, (mend(head) for mend in _EXPORTS)), head)
