"""How the winner does at a site that it has never seen."""

from msgspec.structs import replace

from aliquot.analyses.sites.compute import SiteCalls, Sites
from aliquot.evidence.intervals import Estimate
from aliquot.report.blocks import Block, Bullets, Caution, Figure, Paragraph, Section
from aliquot.report.charts import interval_figure
from aliquot.report.crowds import crowded_groups
from aliquot.report.drawing import BLUE, GREY, ORANGE
from aliquot.report.estimates import (
    SMALL_GROUPS,
    by_group,
    has_fallen,
    in_prose,
    interval,
    main_metrics,
    point,
)
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, aggregates, private, shared_as
from aliquot.report.wording import joined, quoted
from aliquot.targets.classes.assessment import Performance
from aliquot_scorer.summaries import FEWEST_PATIENTS

_INTERNAL, _POOLED = "Cross-validation, sites mixed", "Sites left out, together"
_MOST_DRAWN = 30
_UNEVEN = 0.3  # between two sites' sensitivities, or specificities
_CAPTION = "Each site, scored by a model of the others, with 95% intervals."


def render(facts: Facts, sites: Sites) -> Section:
    headline, calls = facts.assessment.auc, sites.calls
    skipped = [Bullets([f"{quoted(site)} was not scored: {why}." for site, why in sites.skipped.items()])]
    if sites.auc is None or calls is None:
        concern = "Too few sites could be left out to show how the model does at a new one."
        return Section(
            "Sites", [aggregate(Paragraph(concern)), *skipped], [concern], shared_concerns=[concern]
        )
    fell = has_fallen(sites.auc, headline)
    fall = [
        f"At sites that it was not trained on, the AUC falls from {point(headline)} to {interval(sites.auc)}."
    ] * fell
    crowded, is_shared = crowded_groups(calls.by_site), calls.pooled.patients >= FEWEST_PATIENTS
    concern, shared_concern = (" ".join([*fall, *_uneven(calls, each)]) for each in (calls.by_site, crowded))
    mean = "" if sites.mean_auc is None else f" The mean of the sites' own AUCs is {sites.mean_auc:.2f}."
    pooled = replace(calls.pooled, metrics=calls.pooled.metrics | {"auc": sites.auc})
    groups = [(_INTERNAL, facts.assessment.evidence.overall), (_POOLED, pooled)]
    blocks: list[Block] = [
        *(
            [shared_as(Caution(concern), Caution(shared_concern) if shared_concern else None)]
            if concern
            else []
        ),
        Paragraph(
            "The winner was refitted without each site and scored on it, with the calibration and "
            "threshold of the other sites. All sites' scores together give an AUC of "
            f"{interval(sites.auc)}.{mean} Where the first is the lower, scores shift from site to site, "
            "and one threshold does not suit them all."
        ),
        shared_as(
            by_group("Site", [*groups, *calls.by_site.items()], _CAPTION, "sites"),
            by_group("Site", [*groups, *crowded.items()], f"{_CAPTION} {SMALL_GROUPS}", "sites"),
        ),
        *map(private, skipped if sites.skipped else []),
    ]
    if sum("auc" in each.metrics for each in calls.by_site.values()) <= _MOST_DRAWN:
        drawn = _figure(headline, sites.auc, calls.by_site)
        blocks.append(
            shared_as(drawn, drawn if crowded == calls.by_site else _figure(headline, sites.auc, crowded))
        )
    return Section(
        "Sites",
        aggregates(blocks, is_shared),
        [concern] if concern else [],
        caveat="it did worse at sites that it had not seen" if fell else "",
        methods="The chosen pipeline was also refitted with each site left out, and scored on that site.",
        gauges=(("AUC at a new site", "With each site left out of training.", sites.auc),),
        shared_concerns=[shared_concern] if shared_concern and is_shared else [],
    )


def _figure(headline: Estimate, pooled: Estimate, by_site: dict[str, Performance]) -> Figure:
    rows = [(site, each.metrics["auc"], BLUE) for site, each in by_site.items() if "auc" in each.metrics]
    rows = [(_INTERNAL, headline, GREY), (_POOLED, pooled, ORANGE), *rows]
    caption = "AUC with each site left out, with 95% intervals. A site with one class has none."
    return interval_figure("site-auc", caption, rows, headline.value)


def _uneven(calls: SiteCalls, by_site: dict[str, Performance]) -> list[str]:
    """The rates whose lowest and highest site lie far apart, and outside each other's intervals."""
    spans = []
    for key in main_metrics(calls.pooled)[1:]:
        rates = [each.metrics[key] for each in by_site.values() if key in each.metrics]
        rates.sort(key=lambda rate: rate.value)
        if rates and rates[-1].value - rates[0].value > _UNEVEN and rates[0].high < rates[-1].low:
            spans.append(f"{in_prose(key)} runs from {point(rates[0], key)} to {point(rates[-1], key)}")
    return [f"From site to site, {joined(spans)}."] if spans else []
