"""The findings in sentences, for the terminal and the page alike."""

from collections.abc import Sequence

from aliquot.monitoring.findings import Findings, VersionFindings, estimate
from aliquot.monitoring.periods import day
from aliquot.report.estimates import has_fallen
from aliquot.report.wording import counted, joined, percent, quoted, shortened
from aliquot.tracking.registry import CHAMPION

_CAUSES = {
    "learnt_from": "of patients that it was trained or recalibrated on",
    "outside_units": "for samples that were given without their {unit}",
    "other_outcomes": "whose outcome is none that this version knows",
}


def title(version: VersionFindings) -> str:
    aliases = [CHAMPION] if CHAMPION in version.aliases else version.aliases
    return f"Version {version.number}" + f" ({joined(aliases)})" * bool(aliases)


def verdict(version: VersionFindings) -> str:
    alarm = version.chart.alarm
    if standing := alarm.standing:
        found, first = joined(each.departure for each in standing), standing[0]
        return (
            f"Alarm: {found}. The change began near {day(first.began)}, and was clear from the patients "
            f"scored by {day(first.raised)}."
        )
    if version.whole.is_waiting:
        return "The figures and the alarm are withheld until those without the event are followed up too."
    if not alarm.outcomes:
        return "No outcome counts yet, so nothing shows whether it is still right."
    return f"No alarm after {counted(alarm.outcomes, 'outcome')}."


def extent(version: VersionFindings) -> str:
    whole = version.whole
    if not whole.answers:
        return f"It has answered for no new {version.unit}."
    shadowed = f" ({version.shadowed:,} as a shadow)" * bool(version.shadowed)
    return (
        f"It has answered for {counted(whole.answers, f'new {version.unit}')}{shadowed}, and the outcome of "
        f"{whole.outcomes:,} ({percent(whole.figures['followed_up'])}) is known."
    )


def comparisons(version: VersionFindings, keys: Sequence[str]) -> list[str]:
    account, lines = version.account, []
    for key in keys:
        if (found := estimate(version.whole.figures, key)) and account.interval(found, key)[-1] == ")":
            promised = estimate(version.promised, key)
            beside = f"; in validation, {account.point(promised, key)}" if promised else ""
            lines.append(f"{account.terms[key].title} {account.interval(found, key)}{beside}.")
    return lines


def withholding(version: VersionFindings) -> str:
    shares = joined(
        f"{percent(call.followed_up.value)} of those called {quoted(name)}"
        for name, call in version.whole.calls.items()
    )
    return (
        f"Follow-up differs by call: an outcome is known for {shares}. That biases the figures on ranking "
        "and on who is found or missed, so they are withheld. Follow up the others too."
    )


def waiting(version: VersionFindings) -> str:
    return (
        f"Follow-up is out of step: {counted(version.whole.waiting, 'outcome')} can count only in part or "
        "not yet, as too many who were scored at the same time have no follow-up, or one from before the "
        "last event. That would look like a higher risk. Give everyone's follow-up, also without an event."
    )


def concerns(findings: Findings) -> list[str]:
    version, found = findings.main, []
    if version.whole.is_withheld:
        found.append(withholding(version))
    if version.whole.waiting:
        found.append(waiting(version))
    account, figures = version.account, version.target.figures
    for key in (figures.headline, *figures.rates):
        new, old = estimate(version.whole.figures, key), estimate(version.promised, key)
        if new and old and new.high < old.value and has_fallen(new, old):
            found.append(
                f"Its {account.terms[key].in_prose} fell from {account.point(old, key)} in validation to "
                f"{account.point(new, key)}."
            )
    if past := [each for each in version.chart.alarm.episodes if each.ended is not None]:
        found.append(
            f"An alarm stood from {day(past[-1].raised)} to {day(past[-1].ended or 0)}: {past[-1].departure}."
        )
    if drifted := [quoted(shortened(each.name)) for each in version.drift.drifted]:
        names = joined([*drifted[:3], *[f"{len(drifted) - 3} more"] * (len(drifted) > 3)])
        found.append(f"The latest {version.drift.patients:,} patients differ from training in {names}.")
    if not version.knows_members:
        found.append(
            "Its training patients are unknown here, so any that were scored again count, and flatter it. "
            "`git pull` and `dvc pull` may bring their list."
        )
    found += [
        f"Set aside: {counted(number, 'answer')} {_CAUSES[cause].format(unit=version.unit)}."
        for cause, number in version.set_aside.items()
    ]
    if findings.unregistered:
        found.append(
            f"Left out: {counted(findings.unregistered, 'answer')} by bundles that are not registered."
        )
    return found


def summary(findings: Findings) -> str:
    version = findings.main
    lines = [
        f"{title(version)}. {extent(version)}",
        *(f"  {line}" for line in comparisons(version, version.target.watched)),
    ]
    return "\n".join([*lines, *concerns(findings), verdict(version)])
