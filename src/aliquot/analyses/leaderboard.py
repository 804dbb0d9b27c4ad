"""Every candidate, how it differs from the winner, and what happened while fitting."""

from collections import Counter

from aliquot.evidence.intervals import Estimate
from aliquot.evidence.leaderboard import LeaderboardRow
from aliquot.report import contest
from aliquot.report.blocks import Block, Figure, Heading, Paragraph, Section, TableBlock
from aliquot.report.charts import interval_figure, trend_figure
from aliquot.report.drawing import BLUE, GREY, ORANGE
from aliquot.report.facts import Facts
from aliquot.report.phrases import model_phrase, pipeline_phrase
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import counted, decimal, percent, quoted
from aliquot.search.result import HOLDS_ROWS

_SHOWN = 15
_NOTABLE_LEAD = 0.01


def render(facts: Facts) -> Section:
    assessment, criterion = facts.assessment, facts.account.criterion
    # The winner and the baseline are shown wherever they stand.
    shown = [
        each
        for rank, each in enumerate(assessment.leaderboard)
        if rank < _SHOWN or each.baseline or each.name == assessment.winner
    ]
    rows = [(each.name, each.estimate, _colour(each, assessment.winner)) for each in shown]
    caption = (
        f"Each candidate's {criterion} with its 95% interval, not corrected for selection. The winner is "
        f"orange, and those that may not win are grey. The dashed line is the corrected {criterion}."
    )
    shipped = facts.winner.with_arms(facts.model.ensemble.arms) if facts.winner.fused else facts.winner
    blocks: list[Block] = [
        Paragraph(_choice(facts)),
        Paragraph(_correction(facts)),
        interval_figure("candidates", caption, rows, assessment.corrected.value, criterion),
        _table(facts, shown),
        Paragraph(
            f"The headline's lead is the corrected {criterion}, {decimal(assessment.corrected.value, 3)}, "
            "less the candidate's, before rounding. Its interval is paired on the same patients; one that "
            f"includes 0 shows no clear difference. The {criterion} within folds is the mean of each fold's "
            "own."
            + (
                " A model that holds training rows ships only with decision.allow_training_rows."
                if facts.search.embedding_rows
                else ""
            )
        ),
        *_panel_sizes(facts),
        Heading("The final model"),
        TableBlock(
            ["Part", "Steps"],
            [[each.name, pipeline_phrase(each)] for each in shipped.pipelines],
            "The steps of the model that ships.",
            "final-model",
        ),
        *_incidents(facts),
    ]
    return all_aggregate(Section("Candidates", blocks, _concerns(facts)))


def _choice(facts: Facts) -> str:
    return (
        f"The winner is {quoted(facts.assessment.winner)}: {model_phrase(facts.winner)}. "
        f"{contest.who_could_win(facts)} {contest.rule(facts, facts.account.criterion)}"
    )


def _correction(facts: Facts) -> str:
    assessment, criterion = facts.assessment, facts.account.criterion
    own = next(each.estimate.value for each in assessment.leaderboard if each.name == assessment.winner)
    headline = assessment.corrected.value
    text = (
        f"The winner's own {criterion} is {decimal(own, 3)}, and the headline is {decimal(headline, 3)}: "
        "quote the headline. "
    )
    if is_recalibrated := not facts.cohort.target.criterion_ranks:
        text += "It is of calibrated predictions, as they ship, and the candidates' own figures are not. "
    if len(contest.contenders(facts)) == 1 and not assessment.unit and not is_recalibrated:
        return (
            f"{text}With nothing to choose there is nothing to correct; the headline is the mean over "
            "bootstrap draws of the patients that each left out, and differs by that resampling alone."
        )
    text += (
        "The best of many is partly luck, so each bootstrap draw chose its own winner"
        f"{' and pooling rule' * bool(assessment.unit)}, and the headline is their mean {criterion} on "
        "the patients that the draws left out."
    )
    if round(headline, 3) > round(own, 3) and not is_recalibrated:
        text += (
            " Here it comes out higher, which is no gain: the choice cost next to nothing, and a figure "
            "averaged over small sets of patients is not quite that of all together, least of all where "
            "patients are few or give unlike numbers of samples."
        )
    return text


def _colour(entry: LeaderboardRow, winner: str) -> str:
    return ORANGE if entry.name == winner else BLUE if entry.eligible else GREY


def _table(facts: Facts, shown: list[LeaderboardRow]) -> TableBlock:
    winner, criterion = facts.assessment.winner, facts.account.criterion
    names = {each.name for each in shown}
    ranking = shown + [each for each in facts.assessment.leaderboard if each.name not in names]
    rows: list[list[object]] = [
        [
            each.name,
            _fine(each.estimate),
            each.within_fold,
            None if each.name == winner else _fine(each.difference),
            percent(each.wins) if each.eligible else None,
            _role(each, facts),
        ]
        for each in ranking
    ]
    header = ["Candidate", criterion, "Within folds", "The headline's lead", "Draws won", "Note"]
    caption = (
        f"The candidates' {criterion} per {facts.unit}, with 95% intervals and not corrected for selection."
    )
    if (named := contest.preferred(facts)) and len(contest.contenders(facts)) > 1:
        header.insert(2, "Had to exceed")
        for row, each in zip(rows, ranking, strict=True):
            row.insert(2, None if each.margin is None else named.estimate.value + each.margin)
        caption += (
            f" A rival had to exceed the {criterion} of {quoted(named.name)} plus two standard errors of "
            "their difference."
        ) + contest.tie(facts)
    marked = next(row for row, each in enumerate(ranking) if each.name == winner)
    return TableBlock(header, rows, caption, "leaderboard", marked, len(shown))


def _fine(estimate: Estimate) -> str:
    """Candidates are often apart in the third digit only."""
    return "{} ({} to {})".format(
        *(decimal(each, 3) for each in (estimate.value, estimate.low, estimate.high))
    )


def _role(entry: LeaderboardRow, facts: Facts) -> str:
    if entry.name == facts.assessment.winner:
        return "winner, named in advance" if entry.preferred else "winner"
    if entry.baseline:
        return facts.account.baseline
    if entry.eligible:
        return "named in advance" if entry.preferred else ""
    return facts.search.why_barred(entry.name)


def _panel_sizes(facts: Facts) -> list[Figure]:
    figures = {each.name: each.estimate for each in facts.assessment.leaderboard}
    panels = [each for each in facts.search.candidates if each.panel_size and each.view == facts.winner.view]
    if len(panels) < 2:
        return []
    criterion = facts.account.criterion
    caption = f"{criterion} against panel size, with 95% intervals. Each fold chose its own panel."
    points = [(each.panel_size or 0, figures[each.name]) for each in panels]
    return [trend_figure("panel-size", caption, "Inputs in the panel", points, log=True, criterion=criterion)]


def _incidents(facts: Facts) -> list[Block]:
    search = facts.search
    blocks: list[Block] = []
    if search.failures:
        caption = "These failed in some fold and were left out, also of any average."
        causes = TableBlock(
            ["Candidate", "Cause"], list(search.failures.items()), caption, "failures", shown=10
        )
        # An error's message can quote the value that raised it.
        names = TableBlock(["Candidate"], [[name] for name in search.failures], caption, "failures", shown=10)
        blocks.append(shared_as(causes, names))
    if search.notes:
        candidates = Counter(note for notes in search.notes.values() for note in notes)
        winners = search.notes.get(facts.winner.name, {})
        rows = [[note, count, winners.get(note, 0)] for note, count in candidates.items()]
        caption = "Where a step took a safe way round its input."
        blocks.append(TableBlock(["Note", "Candidates", "Folds of the winner"], rows, caption, "fit-notes"))
    return [Heading("While fitting"), *blocks] if blocks else []


def _concerns(facts: Facts) -> list[str]:
    assessment, account, concerns = facts.assessment, facts.account, []
    barred = next((each for each in assessment.leaderboard if not each.eligible and not each.baseline), None)
    if barred and barred.estimate.value > assessment.naive + _NOTABLE_LEAD:
        cause = (
            "it would carry patients' data, and the study does not allow that"
            if facts.search.why_barred(barred.name) == HOLDS_ROWS
            else "the study runs it for comparison only"
        )
        concerns.append(
            f"Another model, {quoted(barred.name)}, scored higher ({account.criterion} "
            f"{account.point(barred.estimate)}) but could not ship: {cause}."
        )
    baseline = next((each for each in assessment.leaderboard if each.baseline), None)
    if baseline and baseline.difference.high < 0:
        figure = f"{account.criterion} {account.point(baseline.estimate)}"
        concerns.append(f"{account.baseline[0].upper()}{account.baseline[1:]} did better ({figure}).")
    if facts.search.failures:
        concerns.append(f"{counted(len(facts.search.failures), 'candidate')} failed and took no part.")
    return concerns
