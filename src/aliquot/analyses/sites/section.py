"""How the winner does at a site that it has never seen."""

from msgspec.structs import replace

from aliquot.analyses.sites.compute import Sites
from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate
from aliquot.report.account import Account
from aliquot.report.blocks import Block, Bullets, Caution, Figure, Paragraph, Section
from aliquot.report.charts import interval_figure
from aliquot.report.crowds import crowded_groups
from aliquot.report.drawing import BLUE, GREY, ORANGE
from aliquot.report.estimates import SMALL_GROUPS, has_fallen
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, aggregates, private, shared_as
from aliquot.report.tables import by_group
from aliquot.report.wording import joined, quoted
from aliquot_scorer.summaries import FEWEST_PATIENTS

_INTERNAL, _POOLED = "Cross-validation, sites mixed", "Sites left out, together"
_MOST_DRAWN = 30
_UNEVEN = 0.3  # between two sites' sensitivities, or specificities
_CAPTION = "Each site, scored by a model of the others, with 95% intervals."


def render(facts: Facts, sites: Sites) -> Section:
    account, headline, calls = facts.account, facts.assessment.corrected, sites.calls
    key, criterion = account.key, account.criterion
    skipped = [Bullets([f"{quoted(site)} was not scored: {why}." for site, why in sites.skipped.items()])]
    if sites.pooled is None or calls is None:
        concern = "Too few sites could be left out to show how the model does at a new one."
        return Section(
            "Sites", [aggregate(Paragraph(concern)), *skipped], [concern], shared_concerns=[concern]
        )
    fell = has_fallen(sites.pooled, headline)
    fall = [
        f"At sites that it was not trained on, the {criterion} falls from {account.point(headline)} to "
        f"{account.interval(sites.pooled)}."
    ] * fell
    crowded, is_shared = crowded_groups(calls.by_site), calls.pooled.patients >= FEWEST_PATIENTS
    concern, shared_concern = (
        " ".join([*fall, *_uneven(account, each)]) for each in (calls.by_site, crowded)
    )
    mean = "" if sites.mean is None else f" The mean of the sites' own figures is {sites.mean:.2f}."
    pooled = replace(calls.pooled, metrics=calls.pooled.metrics | {key: sites.pooled})
    groups = [(_INTERNAL, facts.assessment.evidence.overall), (_POOLED, pooled)]
    keys = [each for each in account.main if each in pooled.metrics]
    rule = ", with the calibration and rule of the other sites" * (len(keys) > 1)
    blocks: list[Block] = [
        *(
            [shared_as(Caution(concern), Caution(shared_concern) if shared_concern else None)]
            if concern
            else []
        ),
        Paragraph(
            f"The winner was refitted without each site and scored on it{rule}. All sites' scores together "
            f"give {account.a_criterion} of {account.interval(sites.pooled)}.{mean} Where the first is the "
            "lower, scores shift from site to site, and one rule does not suit them all."
        ),
        shared_as(
            by_group(account, "Site", [*groups, *calls.by_site.items()], _CAPTION, "sites", keys),
            by_group(
                account, "Site", [*groups, *crowded.items()], f"{_CAPTION} {SMALL_GROUPS}", "sites", keys
            ),
        ),
        *map(private, skipped if sites.skipped else []),
    ]
    if sum(key in each.metrics for each in calls.by_site.values()) <= _MOST_DRAWN:
        drawn = _figure(account, headline, sites.pooled, calls.by_site)
        blocks.append(
            shared_as(
                drawn,
                drawn if crowded == calls.by_site else _figure(account, headline, sites.pooled, crowded),
            )
        )
    return Section(
        "Sites",
        aggregates(blocks, is_shared),
        [concern] if concern else [],
        caveat="it did worse at sites that it had not seen" if fell else "",
        methods="The chosen pipeline was also refitted with each site left out, and scored on that site.",
        gauges=((f"{criterion} at a new site", "With each site left out of training.", sites.pooled),),
        shared_concerns=[shared_concern] if shared_concern and is_shared else [],
    )


def _figure(account: Account, headline: Estimate, pooled: Estimate, by_site: dict[str, Figures]) -> Figure:
    key, criterion = account.key, account.criterion
    rows = [(site, each.metrics[key], BLUE) for site, each in by_site.items() if key in each.metrics]
    rows = [(_INTERNAL, headline, GREY), (_POOLED, pooled, ORANGE), *rows]
    caption = f"{criterion} with each site left out, with 95% intervals. A site with one outcome has none."
    return interval_figure(f"site-{key}", caption, rows, headline.value, criterion)


def _uneven(account: Account, by_site: dict[str, Figures]) -> list[str]:
    """The rates whose lowest and highest site lie far apart, and outside each other's intervals."""
    spans = []
    for key in account.compared[1:]:
        rates = [each.metrics[key] for each in by_site.values() if key in each.metrics]
        rates.sort(key=lambda rate: rate.value)
        if rates and rates[-1].value - rates[0].value > _UNEVEN and rates[0].high < rates[-1].low:
            lowest, highest = account.point(rates[0], key), account.point(rates[-1], key)
            spans.append(f"{account.terms[key].in_prose} runs from {lowest} to {highest}")
    return [f"From site to site, {joined(spans)}."] if spans else []
