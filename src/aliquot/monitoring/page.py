"""The monitor's page. It shows small groups and the names of sites, so it stays in the study."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial

from aliquot.evidence.intervals import Estimate
from aliquot.monitoring import words
from aliquot.monitoring.charts import Panel, alarm_figure, period_figure
from aliquot.monitoring.findings import Findings, Group, VersionFindings, estimate
from aliquot.monitoring.periods import day
from aliquot.report.account import Account
from aliquot.report.blocks import Block, Caution, Paragraph, Section, TableBlock
from aliquot.report.charts import Line, calibration_figure, interval_figure
from aliquot.report.drawing import BLUE, GREY, colour
from aliquot.report.estimates import MEASURED
from aliquot.report.page import FirstScreen, Gauge, render
from aliquot.report.wording import percent, quoted
from aliquot_scorer.drift import FEWEST_SAMPLES

_WITHHELD = "withheld"
_LIMITS = {"calibration_slope": (-1.0, 3.0), "calibration_intercept": (-4.0, 4.0)}
_MOST_CALLS_DRAWN = 6


def monitor_page(findings: Findings) -> tuple[str, list[Section]]:
    version = findings.main
    sections = [
        _alarm(version),
        _beside_validation(version),
        _over_time(findings),
        _by_version(findings),
        _by_site(version),
        _follow_up(version),
        _drift(version),
    ]
    shown = [*filter(None, sections)]
    return render(findings.model, shown, _first_screen(findings), "Aliquot monitor"), shown


def _first_screen(findings: Findings) -> FirstScreen:
    version, figures, gauges = findings.main, findings.main.target.figures, []
    account, watched = version.account, version.target.watched
    gauged = [key for key in watched[:3] if not key.startswith("calibration_")]
    for key in gauged:
        if found := estimate(version.whole.figures, key):
            promised, (shown, low, high) = estimate(version.promised, key), account.parts(found, key)
            meaning = f"In validation: {account.interval(promised, key)}" if promised else ""
            chance, title = figures.chance if key == figures.headline else None, account.terms[key].title
            gauges.append(
                Gauge(title, meaning, shown, f"{low} to {high}", account.gauged(found, key), chance)
            )
    if followed := estimate(version.whole.figures, "followed_up"):
        count = f"{version.whole.outcomes:,} of {version.whole.answers:,}"
        gauges.append(Gauge("With an outcome", "Of its answers", percent(followed.value), count, followed))
    now = datetime.fromtimestamp(findings.time, UTC)
    return FirstScreen(
        subtitle=f"{words.title(version)}, on {now:%Y-%m-%d at %H:%M} UTC",
        preface=None,
        verdict=words.verdict(version),
        gauges=gauges,
        how_good=words.comparisons(
            version, [figures.headline, *(key for key in watched if key not in gauged)]
        )
        or ["That is not known without outcomes that count."],
        how_sure=[
            words.extent(version),
            "Each counts once, however often it was scored. Intervals are 95%, with the patient as the unit.",
        ],
        concerns=words.concerns(findings) or ["Nothing was found."],
        edition="This page describes small groups of patients. Keep it as you keep the ledger.",
        files="The files that the captions name are in figures-monitor/.",
    )


def _alarm(version: VersionFindings) -> Section:
    alarm = version.chart.alarm
    blocks: list[Block] = [
        Paragraph(
            "Each outcome is weighed against what the version predicted for that patient, and the evidence "
            "is added up (a risk-adjusted CUSUM). It may be looked at as often as you like."
        )
    ]
    if alarm.standing:
        advice = "Look for the cause, such as a new instrument or site. Then recalibrate or retrain."
        blocks.append(Caution(f"{words.verdict(version)} {advice}"))
    if version.whole.waiting:
        blocks.append(Caution(words.waiting(version)))
    if not alarm.outcomes:
        return Section(
            "The alarm", [*blocks, Paragraph("Give the true outcomes with `aliquot outcomes FILE`.")]
        )
    blocks.append(alarm_figure(version))
    if alarm.episodes:
        rows = [
            [each.departure, day(each.began), day(each.raised), each.patients, each.ended and day(each.ended)]
            for each in reversed(alarm.episodes)
        ]
        header = ["Departure", "Began near", "Raised", "At patient", "Ended"]
        blocks.append(TableBlock(header, rows, "Alarms, by the dates of scoring."))
    return Section("The alarm", blocks)


def _beside_validation(version: VersionFindings) -> Section | None:
    if not (live := version.whole.live):
        return None
    account = version.account
    rows = [
        [
            term.title,
            _cell(account, version.whole, key),
            account.interval(estimate(version.promised, key), key),
        ]
        for key, term in account.terms.items()
        if key in version.promised or key in version.whole.figures
    ]
    counts = ["Patients", live.figures["patients"], version.promised.get("patients")]
    blocks: list[Block] = [TableBlock(["", "In use", "In validation"], [counts, *rows], account.mix_matters)]
    if version.whole.is_withheld:
        blocks.insert(0, Caution(words.withholding(version)))
    curves = enumerate(live.calibration.items())
    if lines := [
        Line(account.curve_title(name), curve, colour(at)) for at, (name, curve) in curves if curve.x
    ]:
        caption = "Calibration in use. On the diagonal, the predictions mean what they say."
        blocks.append(calibration_figure("calibration", caption, lines, account.scale))
    return Section("Beside validation", blocks)


def _over_time(findings: Findings) -> Section | None:
    version, calendar = findings.main, findings.calendar
    if not (calendar and version.periods):
        return None
    unit, names, terms = calendar.unit, calendar.names, version.account.terms
    table = _table(unit.capitalize(), version, ((names[at], each) for at, each in version.periods.items()))
    if len(names) == 1:
        return Section("Over time", [table])
    shown = [
        key for key in version.target.watched if any(key in each.figures for each in version.periods.values())
    ]
    outcomes = [
        Panel(
            terms[key].title,
            partial(_figure, key),
            estimate(version.promised, key),
            _limits(version.account, key),
        )
        for key in shown
    ]
    calls = [*version.whole.calls]
    answers = [
        *(
            Panel(f"Called {name}", partial(_called, name))
            for name in calls[len(calls) == 2 : _MOST_CALLS_DRAWN]
        ),
        *(
            Panel(key.capitalize(), partial(_figure, key), estimate(version.promised, key))
            for key in ("uncertain", "unfamiliar")
            if version.account.doubt or key != "uncertain"
        ),
        Panel("With an outcome", partial(_figure, "followed_up")),
    ]
    caption = (
        f"by the {unit} of scoring. The dashed line and its band are version {version.number}'s validation."
    )
    figures = [period_figure("answers", f"Shares of the answers, {caption}", findings, answers)]
    if outcomes:
        figures.insert(0, period_figure("outcomes", f"Against the outcomes, {caption}", findings, outcomes))
    return Section("Over time", [*figures, table])


def _by_version(findings: Findings) -> Section | None:
    if not findings.others:
        return None
    header, rows = _header("Version", findings.main), []
    for version in findings.versions:
        name = words.title(version) + ", alarm" * bool(version.chart.alarm.standing)
        account, watched = findings.main.account, findings.main.target.watched
        promised = [account.interval(estimate(version.promised, key), key) for key in watched]
        rows += [
            _row(name, version.whole, findings.main),
            [
                "in validation",
                None,
                version.promised.get("units", version.promised.get("samples")),
                *promised,
            ],
        ]
    caution = (
        "Versions may have scored other patients at other times, so these rows do not rank them. "
        "`aliquot promote --dry-run` compares two on the same patients."
    )
    return Section(
        "By version", [Paragraph(caution), TableBlock(header, rows, "Each version in use.", shown=len(rows))]
    )


def _by_site(version: VersionFindings) -> Section | None:
    if not version.sites:
        return None
    key = version.target.figures.headline
    blocks: list[Block] = [_table("Site", version, version.sites.items())]
    rows = [(name, found, BLUE) for name, group in version.sites.items() if (found := _figure(key, group))]
    if len(rows) > 1 and (promised := estimate(version.promised, key)):
        title = version.account.terms[key].title
        caption = f"The {title} at each site, beside that of validation."
        rows.append(("Validation", promised, GREY))
        blocks.append(interval_figure("sites", caption, rows, promised.value, title))
    return Section("By site", blocks)


def _follow_up(version: VersionFindings) -> Section | None:
    if not version.whole.calls:
        return None
    rows = [
        [quoted(name), call.answers, _share(call.share), _share(call.followed_up)]
        for name, call in version.whole.calls.items()
    ]
    known = "With an outcome" + " that counts" * bool(version.whole.waiting)
    text = (
        "If one call leads to a further test and another to none, the patients with an outcome are no fair "
        "sample. Calibration and the alarm still hold then, as long as follow-up goes by the answer alone."
    )
    return Section(
        "Follow-up",
        [
            Paragraph(text),
            TableBlock(["Call", "Answers", "Share", known], rows, "Answers by their call."),
        ],
    )


def _drift(version: VersionFindings) -> Section:
    drift = version.drift
    if not drift.scores:
        return Section(
            "Drift", [Paragraph(f"It takes {FEWEST_SAMPLES} new patients to compare with training.")]
        )
    text = (
        f"The latest {drift.patients:,} patients beside training, which needs no outcome. The distance is "
        "the largest difference between their cumulative distributions. Drift alone raises no alarm."
    )
    if not drift.inputs:
        text += " Inputs are compared too where the ledger keeps them (`ledger.keep_inputs`)."
    rows = [
        [each.name, each.distance, "drifted" if each.drifted else "stable"]
        for each in drift.scores + drift.inputs
    ]
    return Section(
        "Drift",
        [
            Paragraph(text),
            TableBlock(
                ["Of", "Distance", ""], rows, "Distances from training.", shown=len(drift.scores) + 10
            ),
        ],
    )


def _table(heading: str, version: VersionFindings, groups: Iterable[tuple[str, Group]]) -> TableBlock:
    rows = [_row(name, group, version) for name, group in groups]
    return TableBlock(_header(heading, version), rows, f"{words.title(version)}.")


def _header(heading: str, version: VersionFindings) -> list[str]:
    return [
        heading,
        "Answers",
        "Outcomes",
        *(version.account.terms[key].title for key in version.target.watched),
    ]


def _row(name: str, group: Group, main: VersionFindings) -> list[object]:
    return [
        name,
        group.answers,
        group.outcomes,
        *(_cell(main.account, group, key) for key in main.target.watched),
    ]


def _cell(account: Account, group: Group, key: str) -> str:
    is_withheld = group.is_waiting or (group.live and key in group.live.withheld)
    return _WITHHELD if is_withheld else account.interval(_figure(key, group), key)


def _limits(account: Account, key: str) -> tuple[float, float]:
    if account.terms[key].form == MEASURED:
        return -math.inf, math.inf
    return _LIMITS.get(key, (0.0, 3.0) if key.startswith("calibration_") else (-1.0, 1.0))


def _figure(key: str, group: Group) -> Estimate | None:
    return estimate(group.figures, key)


def _called(name: str, group: Group) -> Estimate | None:
    return group.calls[name].share if name in group.calls else None


def _share(found: Estimate) -> str:
    return f"{percent(found.value)} ({percent(found.low)} to {percent(found.high)})"
