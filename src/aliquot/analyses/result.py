"""What an analysis's `run` and `left_out` return."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

Metrics = Mapping[str, float]


class Omission(NamedTuple):
    """An analysis that has no sound method for this target."""

    title: str
    reason: str  # a sentence
    methods: str = ""  # what its section would have said for the methods paragraph, and still holds


class AnalysisResult(msgspec.Struct):
    """Its fields may hold what msgspec can encode, and arrays."""

    def metrics(self) -> Metrics:
        """For `metrics.json`. They are published, so they say nothing of any few patients."""
        return {}
