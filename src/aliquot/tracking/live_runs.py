"""Runs that hold a version's figures in use. Their keys begin with `live_`, unlike those of validation."""

from collections.abc import Mapping

from aliquot.tracking.client import user
from aliquot.tracking.failures import plain_failures
from aliquot.tracking.registry import Registry
from aliquot.tracking.runs import experiment_of, log_values, metric_key

_TAG, _PREFIX = "aliquot.monitored", "live_"
_NOTE = "From the ledger, on patients that are new to this version. `aliquot monitor` writes the whole page."


class LiveRuns:
    @plain_failures()
    def __init__(self, registry: Registry, number: str) -> None:
        self._registry, self._number, self._experiment = registry, number, experiment_of(registry)
        wanted = f"tags.`{_TAG}` = '{number}' and status = 'FINISHED'"
        runs = registry.client.search_runs([self._experiment], wanted)  # newest first
        self._logged = {key: value for run in reversed(runs) for key, value in run.data.metrics.items()}

    def last(self, key: str) -> float:
        """As it was last logged, or 0."""
        return self._logged.get(metric_key(_PREFIX + key), 0.0)

    @plain_failures()
    def log(self, figures: Mapping[str, float]) -> None:
        client = self._registry.client
        tags = {_TAG: self._number, "mlflow.note.content": _NOTE, "mlflow.user": user()}
        run_id = client.create_run(
            self._experiment, tags=tags, run_name=f"v{self._number} in use"
        ).info.run_id
        log_values(self._registry, run_id, {}, {_PREFIX + key: value for key, value in figures.items()})
        client.set_terminated(run_id)
