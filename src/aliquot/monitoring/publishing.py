"""Which figures go to MLflow. None may describe under five patients, even less those logged before."""

from collections.abc import Callable

from aliquot.monitoring.findings import Findings, Group, VersionFindings
from aliquot.report.crowds import crowded_levels
from aliquot.tracking.live_runs import LiveRuns
from aliquot.tracking.registry import Registry


def publish(registry: Registry, findings: Findings) -> None:
    for version in findings.versions:
        if version.whole.live:
            runs = LiveRuns(registry, version.number)
            if figures := news(version, runs.last):
                runs.log(figures)


def news(version: VersionFindings, last: Callable[[str], float]) -> dict[str, float]:
    """Nothing, unless patients enough have come or the alarm has changed."""
    alarm = float(bool(version.chart.alarm.standing))
    figures = _of_crowds({"": version.whole}, last)
    if figures:
        figures |= _of_crowds({f"site_{name}_": group for name, group in version.sites.items()}, last)
    return figures | {"alarm": alarm} if figures or alarm != last("alarm") else {}


def _of_crowds(groups: dict[str, Group], last: Callable[[str], float]) -> dict[str, float]:
    sizes = {
        prefix: {f"{prefix}stratum_{place}_patients": size for place, size in enumerate(group.live.patients)}
        for prefix, group in groups.items()
        if group.live
    }
    changes = {
        prefix: [abs(size - int(last(key))) for key, size in own.items()] for prefix, own in sizes.items()
    }
    crowded = crowded_levels({prefix: own for prefix, own in changes.items() if any(own)})
    figures: dict[str, float] = {}
    for prefix in set(crowded) & set(crowded_levels({each: [*own.values()] for each, own in sizes.items()})):
        group = groups[prefix]
        private = group.live.private if group.live else ()
        own = {key: value for key, value in group.figures.items() if key not in private}
        own |= {"outcomes": group.outcomes, "withheld": float(group.is_withheld)}
        figures |= sizes[prefix] | {prefix + key: value for key, value in own.items()}
    return figures
