"""What the ledger says of each version. The page, the JSON and MLflow all read these."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aliquot.evidence.intervals import Estimate
from aliquot.monitoring.periods import Calendar
from aliquot.report.account import Account
from aliquot.targets.base import Live, Target
from aliquot_scorer.drift import Shift
from aliquot_scorer.ledger.alarm import Chart
from aliquot_scorer.ledger.counting import Cause


class CallFigures(NamedTuple):
    share: Estimate  # of all answers
    answers: int
    followed_up: Estimate  # the share of these that have an outcome


@dataclass(frozen=True)
class Group:
    """One version's cases, or those of a period or a site."""

    answers: int
    outcomes: int
    figures: dict[str, float]  # under the keys of metrics.json, and `followed_up`
    calls: dict[str, CallFigures]
    is_withheld: bool  # follow-up differs by call, so the figures that this biases are absent
    live: Live | None  # None without an outcome that counts
    waiting: int = 0  # outcomes that count only in part or not yet, as others' follow-up lags behind them

    @property
    def is_waiting(self) -> bool:
        return bool(self.waiting) and self.live is None


@dataclass(frozen=True)
class RecentDrift:
    patients: int
    scores: list[Shift]  # none if the patients are too few
    inputs: list[Shift]  # the most shifted first; none unless the ledger keeps inputs

    @property
    def drifted(self) -> list[Shift]:
        return [each for each in (*self.scores, *self.inputs) if each.drifted]


@dataclass(frozen=True)
class VersionFindings:
    number: str
    aliases: list[str]
    unit: str  # what one answer is for: `sample`, `patient` or a column
    account: Account
    promised: dict[str, Any]  # its metrics.json
    knows_members: bool
    set_aside: Mapping[Cause, int]
    shadowed: int  # answers that count, but were told to nobody
    whole: Group
    periods: dict[int, Group]  # by their place in the calendar
    sites: dict[str, Group]  # none unless an answer or an outcome names one
    drift: RecentDrift
    chart: Chart

    @property
    def target(self) -> Target:
        target: Target = self.account.target
        return target

    def flat(self) -> dict[str, Any]:
        alarm, whole = self.chart.alarm, self.whole
        return {
            "version": self.number,
            "answers": whole.answers,
            "outcomes": whole.outcomes,
            "alarm": bool(alarm.standing),
            "alarm_level": alarm.level,
            "past_alarms": len(alarm.episodes) - len(alarm.standing),
            "withheld": whole.is_withheld or whole.is_waiting,
            "drifted": bool(self.drift.drifted),
            "set_aside": sum(self.set_aside.values()),
            **({"waiting": whole.waiting} if whole.waiting else {}),
            **whole.figures,
        }


@dataclass(frozen=True)
class Findings:
    model: str
    time: float
    calendar: Calendar | None  # None without a case
    main: VersionFindings  # the champion's, unless another was asked for
    others: list[VersionFindings]
    unregistered: int  # cases of bundles that are no version in the registry

    @property
    def versions(self) -> list[VersionFindings]:
        return sorted([self.main, *self.others], key=lambda each: int(each.number))


def estimate(figures: Mapping[str, Any], key: str) -> Estimate | None:
    ends = [figures.get(key + end) for end in ("", "_low", "_high")]
    return None if None in ends else Estimate(*ends)  # type: ignore[arg-type]
