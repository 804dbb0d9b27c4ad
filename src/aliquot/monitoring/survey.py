"""From the ledger and the registry to the findings on each version."""

import time
from collections import defaultdict

from aliquot.monitoring.drift import recent_drift
from aliquot.monitoring.findings import Findings, VersionFindings
from aliquot.monitoring.groups import Groups
from aliquot.monitoring.periods import Calendar
from aliquot.monitoring.screen import MemberScreen
from aliquot.report.account import account_of
from aliquot.targets import target_of
from aliquot.tracking.members import members_of
from aliquot.tracking.registry import CHALLENGER, CHAMPION, Registry, Version
from aliquot_scorer.ledger.alarm import chart
from aliquot_scorer.ledger.cases import Case, cases
from aliquot_scorer.ledger.counting import Counting, Screen
from aliquot_scorer.ledger.store import Ledger
from aliquot_scorer.scorer import Scorer


def survey(registry: Registry, ledger: Ledger, wanted: str | None = None) -> Findings:
    """`wanted` is by default the champion, or without one the challenger, as in `predict`."""
    main = registry.resolve(wanted or registry.version_of(CHAMPION) or CHALLENGER)
    every = cases(ledger, registry.name)
    calendar = Calendar.spanning(every[0].answer.origin.time, every[-1].answer.origin.time) if every else None
    by_bundle: dict[str, list[Case]] = defaultdict(list)
    for case in every:
        by_bundle[case.answer.origin.bundle].append(case)
    # A light scorer knows no numbers, so a version goes by its bundle. The likeliest are fetched first.
    named = {own[-1].answer.origin.version for own in by_bundle.values()}
    rest = sorted(registry.versions(), key=lambda each: (each.number not in named, -int(each.number)))
    found: list[VersionFindings] = []
    for version in (main, *rest):
        if found and not by_bundle:
            break
        scorer = registry.scorer(version.number)
        if (own := by_bundle.pop(scorer.bundle.digest, [])) or not found:
            found.append(_of_version(registry, ledger, version, scorer, own, calendar, is_main=not found))
    return Findings(
        registry.name, time.time(), calendar, found[0], found[1:], sum(map(len, by_bundle.values()))
    )


def _of_version(
    registry: Registry,
    ledger: Ledger,
    version: Version,
    scorer: Scorer,
    own: list[Case],
    calendar: Calendar | None,
    is_main: bool,
) -> VersionFindings:
    members = members_of(registry, version)
    counting = Counting.of(scorer, MemberScreen(members) if members else Screen())
    counted = counting.count(own)
    groups = Groups(counting.rule, counted)
    return VersionFindings(
        number=version.number,
        aliases=sorted(alias for alias, number in registry.aliases().items() if number == version.number),
        unit=scorer.manifest.unit.name if scorer.manifest.unit else "sample",
        account=account_of(target_of(counting.rule), registry.study.settings),
        promised=registry.metrics(version.number),
        knows_members=members is not None,
        set_aside=counted.set_aside,
        shadowed=sum(case.answer.origin.shadow for case in counted.cases),
        whole=groups.whole,
        periods=groups.by_period(calendar) if calendar else {},
        sites=groups.by_site() if is_main else {},
        drift=recent_drift(scorer, counted, ledger),
        chart=chart(counting.rule, counted),
    )
