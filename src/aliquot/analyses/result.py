"""What an analysis's `run` returns."""

from collections.abc import Mapping

import msgspec

Metrics = Mapping[str, float]


class AnalysisResult(msgspec.Struct):
    """Its fields may hold what msgspec can encode, and arrays."""

    def metrics(self) -> Metrics:
        """For `metrics.json`. They are published, so they say nothing of any few patients."""
        return {}
