"""The first screen: how good the model is, how sure that is and what to distrust, in plain words."""

from collections.abc import Mapping, Sequence

from aliquot.evidence.intervals import Estimate
from aliquot.export.external import External
from aliquot.report.blocks import Section
from aliquot.report.contest import contenders
from aliquot.report.estimates import NAMES, has_signal, in_prose, interval, main_metrics, parts, point
from aliquot.report.facts import Facts
from aliquot.report.page import FirstScreen, Gauge
from aliquot.report.phrases import SIMULATED, cohort_size, grade, model_kind, no_signal, task
from aliquot.report.sharing import EDITION
from aliquot.report.wording import counted, joined, percent, quoted
from aliquot.targets.classes.assessment import Assessment, Performance

_FAR = 0.15  # from the verdict's figure down to the end of its interval
_NO_OTHER_COHORT = "It has not been tried on an external cohort. Models often do worse elsewhere."
_FOLDERS = {False: "results/figures", True: "results/figures-shareable, or in MLflow under figures"}
_ALWAYS = "These figures hold for patients like the ones studied, sampled and measured in the same way."


def first_screen(facts: Facts, sections: Sequence[Section], shared: bool = False) -> FirstScreen:
    assessment, classes = facts.assessment, facts.class_names
    externals = {name: each for name, each in facts.externals.items() if not shared or each.may_be_shared}
    concerns = [SIMULATED] if facts.settings.data.simulated else []
    concerns += no_signal(assessment.auc)
    gravest_first = sorted(sections, key=lambda section: not section.caveat)
    concerns += [concern for section in gravest_first for concern in section.concerns]
    if not facts.settings.data.external:
        concerns.append(_NO_OTHER_COHORT)
    return FirstScreen(
        subtitle=f"{cohort_size(facts.cohort, facts.settings.data.simulated)} · {model_kind(facts.winner)}",
        preface=facts.settings.report.preface,
        verdict=_verdict(facts, [section.caveat for section in sections if section.caveat]),
        gauges=[
            *_gauges(assessment.evidence.overall, classes, facts.unit),
            *(_gauge(*gauge) for section in sections for gauge in section.gauges),
            *_external_gauges(externals),
        ],
        how_good=[*_how_good(facts), *_against_baseline(assessment), *_elsewhere(externals, facts.unit)],
        how_sure=_how_sure(facts),
        concerns=concerns or [_ALWAYS],
        edition=EDITION if shared else "",
        files=f"Each figure and table names its files, which are in {_FOLDERS[shared]}.",
    )


def _verdict(facts: Facts, caveats: list[str]) -> str:
    auc, classes = facts.assessment.auc, facts.class_names
    if not has_signal(auc):
        return f"This study gives no evidence that the model can tell {task(classes)}."
    judged, result = auc, f"tells {task(classes)} {grade(auc.value)}"
    if len(classes) > 2:
        # Their mean AUC flatters: each class is set against a rest that is mostly easy.
        judged = facts.assessment.evidence.overall.metrics["accuracy"]
        result = f"gives {point(judged, 'accuracy')} of {facts.unit}s the right one of {len(classes)} classes"
    if judged.value - judged.low > _FAR:
        caveats = ["that is far from certain", *caveats]
    where = "On simulated data" if facts.settings.data.simulated else "In this cohort"
    return f"{where}, the model {result}" + (f", but {joined(caveats)}." if caveats else ".")


def _gauges(overall: Performance, classes: Sequence[str], unit: str) -> list[Gauge]:
    chance = 1 / len(classes)
    meanings = {
        "auc": "How well it ranks: 0.5 is a coin toss, 1 is perfect.",
        "sensitivity": f"The share of {quoted(classes[-1])} that it finds.",
        "specificity": f"The share of {quoted(classes[0])} that it clears.",
        "balanced_accuracy": f"The share found, averaged over classes. Chance is {percent(chance)}.",
        "accuracy": f"The share of all {unit}s that it calls right.",
    }
    if len(classes) > 2:
        meanings["auc"] = "Each class against the rest, on average: 0.5 is a coin toss, 1 is perfect."
    chances = {"auc": 0.5, "balanced_accuracy": chance}
    return [
        _gauge(NAMES[key], meanings[key], overall.metrics[key], key, chances.get(key))
        for key in main_metrics(overall)
    ]


def _external_gauges(externals: Mapping[str, External]) -> list[Gauge]:
    return [
        _gauge("External AUC", f"On the cohort {quoted(name)}.", auc)
        for name, external in externals.items()
        if (auc := external.evidence.overall.metrics.get("auc"))
    ]


def _gauge(
    label: str, meaning: str, estimate: Estimate, metric: str = "auc", chance: float | None = 0.5
) -> Gauge:
    shown, low, high = parts(estimate, metric)
    return Gauge(label, meaning, shown, f"{low} to {high}", estimate, chance)


def _how_good(facts: Facts) -> list[str]:
    overall, classes = facts.assessment.evidence.overall, facts.class_names
    metrics = overall.metrics
    if not has_signal(facts.assessment.auc):
        return ["The figures above could be due to chance, so they do not show that the model is of any use."]
    if overall.prevalence is None:
        found = {name: overall.by_class[key]["sensitivity"] for key, name in facts.name_of_class.items()}
        worst, *_, best = sorted(found, key=lambda name: found[name].value)
        return [
            "It does best on "
            f"{quoted(best)} ({point(found[best], 'sensitivity')} found) and worst on {quoted(worst)} "
            f"({point(found[worst], 'sensitivity')})."
        ]
    found_of_100, cleared_of_100 = (round(100 * metrics[key].value) for key in ("sensitivity", "specificity"))
    sentences = [
        f"Of 100 {facts.unit}s that are {quoted(classes[1])}, it finds about {found_of_100} and misses "
        f"{100 - found_of_100}. Of 100 that are {quoted(classes[0])}, it wrongly flags about "
        f"{100 - cleared_of_100}."
    ]
    if "ppv" in metrics and "npv" in metrics:
        source = "as the study assumes" if facts.settings.decision.prevalence else "as here"
        sentences.append(
            f"Where {percent(overall.prevalence)} of {facts.unit}s are {quoted(classes[1])}, {source}, "
            f"a positive call is right {point(metrics['ppv'], 'ppv')} of the time and a negative one "
            f"{point(metrics['npv'], 'npv')}."
        )
    return sentences


def _against_baseline(assessment: Assessment) -> list[str]:
    baseline = next((each for each in assessment.leaderboard if each.baseline), None)
    if baseline is None or not has_signal(assessment.auc):
        return []
    lead = baseline.difference
    relation = "better" if lead.low > 0 else "worse" if lead.high < 0 else "neither clearly better nor worse"
    return [f"It is {relation} than plain logistic regression (AUC {point(baseline.estimate)})."]


def _elsewhere(externals: Mapping[str, External], unit: str) -> list[str]:
    sentences = []
    for name, external in externals.items():
        overall = external.evidence.overall
        keys = [key for key in main_metrics(overall) if key in overall.metrics]
        figures = joined(
            f"{in_prose(key)} "
            f"{interval(overall.metrics[key]) if key == 'auc' else point(overall.metrics[key], key)}"
            for key in keys
        )
        sentences.append(
            f"On the {counted(overall.samples, f'external {unit}')} of {quoted(name)} it reached {figures}."
        )
    return sentences


def _between(estimate: Estimate, metric: str = "auc") -> str:
    _, low, high = parts(estimate, metric)
    return f"between {low} and {high}"


def _how_sure(facts: Facts) -> list[str]:
    assessment, overall = facts.assessment, facts.assessment.evidence.overall
    auc, rivals = assessment.auc, len(contenders(facts))
    correction = f", and allows for having picked one of the {rivals:,} candidates that could win" * (
        rivals > 1
    )
    likely = f"AUC is likely to lie {_between(auc)}"
    if len(assessment.classes) > 2:  # the verdict goes by the accuracy
        accuracy = _between(overall.metrics["accuracy"], "accuracy")
        likely = f"accuracy is likely to lie {accuracy}, and the AUC {_between(auc)}"
    span = ""
    if not has_signal(auc):
        span = " It may be no better than chance."
    elif len(assessment.classes) == 2 and grade(auc.low) != grade(auc.value):
        span = f" At the lower end, it would tell the classes apart {grade(auc.low)}."
    return [
        f"Every figure comes from patients that the model was not trained on{correction}.",
        f"With {counted(overall.patients, 'patient')}, the true {likely}; the "
        f"bars above show such 95% intervals.{span}",
    ]
