"""What MLflow's table of runs shows: names that tell runs apart, and the columns that matter."""

import json
from collections.abc import Mapping

from mlflow import MlflowClient
from mlflow.entities import Run

from aliquot.tracking.lineage import CODE_TAG, DATA_TAG

VIEW = "aliquot"
STANDING_TAG, CRITERION_TAG = "standing", "criterion"
_MOST_SETTINGS = 2
_LONGEST_VALUE = 24


def run_name(label: str, params: Mapping[str, str], tags: Mapping[str, str], last: Run | None) -> str:
    """Such as `1a2b3c4d logistic: validation.seed=1`, which says what changed since the `last` run."""
    return f"{label} {params['winner']}: {_changes(params, tags, last) if last else 'first run'}"


def relabelled(name: str, label: str) -> str:
    return f"{label} {name.partition(' ')[2]}"


def _changes(params: Mapping[str, str], tags: Mapping[str, str], last: Run) -> str:
    before = last.data.params
    settings = [
        f"{key}={value}" if len(value) <= _LONGEST_VALUE else f"other {key}"
        for key, value in params.items()
        if key != "winner" and before.get(key, value) != value
    ]
    changes = settings[:_MOST_SETTINGS]
    if more := len(settings[_MOST_SETTINGS:]):
        changes.append(f"{more} more")
    inputs = {DATA_TAG: "other data", CODE_TAG: "other code"}
    changes += [words for tag, words in inputs.items() if last.data.tags.get(tag) != tags[tag]]
    return ", ".join(changes) or "same settings"


def last_run(client: MlflowClient, experiment: str) -> Run | None:
    """The newest finished run of a whole study; a candidate's has no data tag."""
    wanted = f"tags.`{DATA_TAG}` != '' and status = 'FINISHED'"
    return next(iter(client.search_runs([experiment], wanted, max_results=1)), None)


def save_view(client: MlflowClient, experiment: str) -> None:
    """A view as the UI's own "Share" stores one. The UI puts unnamed columns last."""
    if (newest := last_run(client, experiment)) is None:
        return
    criterion = newest.data.tags.get(CRITERION_TAG, "auc")  # a run of Aliquot 0.1.0 has no such tag
    widths = {"attributes.`Run Name`": 280}
    widths |= {f"metrics.`{criterion}{end}`": 90 for end in ("", "_low", "_high")}
    widths[f"tags.`{STANDING_TAG}`"] = 220
    columns = [*widths, "attributes.`Dataset`", "attributes.`Models`"]
    view = {"selectedColumns": columns[1:], "columnOrder": columns, "columnWidths": widths}
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", json.dumps(view))
