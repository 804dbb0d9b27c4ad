"""`data.exclude` where the labels' file holds no features."""

from collections.abc import Sequence

from aliquot.cohort.roles import matches
from aliquot.study.data import Data
from aliquot.study.effects import idle_error


def refuse_idle_exclusions(data: Data, features: Sequence[str] = ()) -> None:
    """A subgroup may be listed too, as it must be in a wide table."""
    for pattern in data.exclude:
        if not any(matches(name, [pattern]) for name in (*features, *data.subgroups)):
            holder = "sample sheet" if data.samples else "manifest"
            raise idle_error(
                "data.exclude",
                f"no feature is named like {pattern!r}, and a {holder}'s columns are never features",
            )
