"""Who could win, and by what rule: one account for the first screen, the leaderboard and the methods."""

from collections import Counter

from aliquot.evidence.leaderboard import LeaderboardRow
from aliquot.report.facts import Facts
from aliquot.report.wording import joined, quoted
from aliquot.search.result import FOR_COMPARISON, HOLDS_ROWS

_BARS = {
    FOR_COMPARISON: "run for comparison only",
    HOLDS_ROWS: "barred because the model would hold training rows",
}


def contenders(facts: Facts) -> list[LeaderboardRow]:
    return [each for each in facts.assessment.leaderboard if each.eligible]


def preferred(facts: Facts) -> LeaderboardRow | None:
    return next((each for each in contenders(facts) if each.preferred), None)


def who_could_win(facts: Facts) -> str:
    """Of the candidates that ran, other than the baseline."""
    ran = [each for each in facts.assessment.leaderboard if not each.baseline]
    bars = Counter(facts.search.why_barred(each.name) for each in ran if not each.eligible)
    baseline = f"The {facts.account.baseline} was a reference, and could not win."
    if not bars:
        return f"All {len(ran):,} candidates could win. {baseline}" if len(ran) > 1 else baseline
    others = joined(
        f"{count:,} {'was' if count == 1 else 'were'} {_BARS[bar]}" for bar, count in bars.items()
    )
    return f"Of the {len(ran):,} candidates, {len(contenders(facts)):,} could win; {others}. {baseline}"


def tie(facts: Facts) -> str:
    """A sentence to follow the rule, if the covariates alone are a rival."""
    frugal = facts.scores.frugal
    if frugal is None or frugal == facts.scores.preferred:
        return ""
    return f" {quoted(facts.scores.names[frugal])} needs no other data, and only had to equal it."


def rule(facts: Facts, criterion: str) -> str:
    if len(contenders(facts)) == 1:
        return "With no rival, no choice among candidates was made."
    if named := preferred(facts):
        return (
            f"{quoted(named.name)} was named in advance, and was kept unless the out-of-fold {criterion} of "
            "another that could win exceeded its own by more than two standard errors of the paired "
            "difference; then the highest of those was chosen."
        ) + tie(facts)
    return f"Of those that could win, the one with the highest out-of-fold {criterion} was chosen."
