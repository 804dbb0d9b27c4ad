"""The first screen: how good the model is, how sure that is and what to distrust, in plain words."""

from collections.abc import Mapping, Sequence

from aliquot.evidence.intervals import Estimate
from aliquot.export.external import External
from aliquot.report.account import Account, Term
from aliquot.report.blocks import Section
from aliquot.report.contest import contenders
from aliquot.report.facts import Facts
from aliquot.report.page import FirstScreen, Gauge
from aliquot.report.phrases import SIMULATED, cohort_size, model_kind
from aliquot.report.sharing import EDITION
from aliquot.report.wording import counted, joined, quoted

_FAR = 0.15  # from the verdict's figure down to the end of its interval
_NO_OTHER_COHORT = "It has not been tried on an external cohort. Models often do worse elsewhere."
_FOLDERS = {False: "results/figures", True: "results/figures-shareable, or in MLflow under figures"}
_ALWAYS = "These figures hold for patients like the ones studied, sampled and measured in the same way."


def first_screen(facts: Facts, sections: Sequence[Section], shared: bool = False) -> FirstScreen:
    assessment, account = facts.assessment, facts.account
    metrics = assessment.evidence.overall.metrics
    externals = {name: each for name, each in facts.externals.items() if not shared or each.may_be_shared}
    concerns = [SIMULATED] if facts.settings.data.simulated else []
    concerns += account.no_signal(assessment.corrected)
    gravest_first = sorted(sections, key=lambda section: not section.caveat)
    concerns += [concern for section in gravest_first for concern in section.concerns]
    if not facts.settings.data.external:
        concerns.append(_NO_OTHER_COHORT)
    return FirstScreen(
        subtitle=f"{cohort_size(facts.cohort, facts.settings.data.simulated)} · {model_kind(facts.winner)}",
        preface=facts.settings.report.preface,
        verdict=_verdict(facts, [section.caveat for section in sections if section.caveat]),
        gauges=[
            *(
                _gauge(account, account.terms[key], metrics[key], key)
                for key in account.main
                if key in metrics
            ),
            *(_like_headline(account, *gauge) for section in sections for gauge in section.gauges),
            *_external_gauges(account, externals),
        ],
        how_good=[*_how_good(facts), *_against_baseline(facts), *_elsewhere(facts, externals)],
        how_sure=_how_sure(facts),
        concerns=concerns or [_ALWAYS],
        gain=" ".join(section.gain for section in sections if section.gain),
        edition=EDITION if shared else "",
        files=f"Each figure and table names its files, which are in {_FOLDERS[shared]}.",
    )


def _verdict(facts: Facts, caveats: list[str]) -> str:
    account = facts.account
    if not account.has_signal(facts.assessment.corrected):
        return f"This study gives no evidence that the model can {account.task}."
    result, judged = account.verdict(facts.assessment)
    if judged.value - judged.low > _FAR:
        caveats = ["that is far from certain", *caveats]
    where = "On simulated data" if facts.settings.data.simulated else "In this cohort"
    return f"{where}, the model {result}" + (f", but {joined(caveats)}." if caveats else ".")


def _external_gauges(account: Account, externals: Mapping[str, External]) -> list[Gauge]:
    return [
        _like_headline(account, f"External {account.criterion}", f"On the cohort {quoted(name)}.", estimate)
        for name, external in externals.items()
        if (estimate := external.evidence.overall.metrics.get(account.key))
    ]


def _like_headline(account: Account, label: str, meaning: str, estimate: Estimate) -> Gauge:
    return _gauge(account, Term(label, meaning, chance=account.target.figures.chance), estimate, account.key)


def _gauge(account: Account, term: Term, estimate: Estimate, key: str) -> Gauge:
    shown, low, high = account.parts(estimate, key)
    return Gauge(
        term.title, term.meaning, shown, f"{low} to {high}", account.gauged(estimate, key), term.chance
    )


def _how_good(facts: Facts) -> list[str]:
    if not facts.account.has_signal(facts.assessment.corrected):
        return ["The figures above could be due to chance, so they do not show that the model is of any use."]
    return facts.account.how_good(facts.assessment)


def _against_baseline(facts: Facts) -> list[str]:
    assessment, account = facts.assessment, facts.account
    baseline = next((each for each in assessment.leaderboard if each.baseline), None)
    if baseline is None or not account.has_signal(assessment.corrected):
        return []
    lead = baseline.difference
    relation = "better" if lead.low > 0 else "worse" if lead.high < 0 else "neither clearly better nor worse"
    return [
        f"It is {relation} than {account.baseline} ({account.criterion} {account.point(baseline.estimate)})."
    ]


def _elsewhere(facts: Facts, externals: Mapping[str, External]) -> list[str]:
    account, sentences = facts.account, []
    for name, external in externals.items():
        overall = external.evidence.overall
        figures = joined(
            f"{account.terms[key].in_prose} "
            + (account.interval if key == account.key else account.point)(overall.metrics[key], key)
            for key in account.main
            if key in overall.metrics
        )
        samples = counted(overall.samples, f"external {facts.unit}")
        sentences += [f"On the {samples} of {quoted(name)} it reached {figures}."] * bool(figures)
    return sentences


def _how_sure(facts: Facts) -> list[str]:
    assessment, account, rivals = facts.assessment, facts.account, len(contenders(facts))
    correction = f", and allows for having picked one of the {rivals:,} candidates that could win" * (
        rivals > 1
    )
    has_signal = account.has_signal(assessment.corrected)
    span = account.at_worst(assessment) if has_signal else "It may be no better than chance."
    patients = counted(assessment.evidence.overall.patients, "patient")
    return [
        f"Every figure comes from patients that the model was not trained on{correction}.",
        f"With {patients}, the true {account.likely(assessment)}; the bars above show such 95% intervals."
        + f" {span}".rstrip(),
    ]
