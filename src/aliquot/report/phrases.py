"""What the first screen, the methods and the model card all have to say about a study."""

from collections.abc import Sequence

from aliquot.cohort.cohort import Cohort
from aliquot.evidence.intervals import Estimate
from aliquot.report.estimates import has_signal, parts
from aliquot.report.wording import counted, joined, percent, quoted
from aliquot.search.candidates import Candidate
from aliquot.study.settings import Decision
from aliquot.targets.classes.assessment import Assessment
from aliquot.targets.classes.statuses import Statuses

SIMULATED = (
    "The data are simulated. These figures show how the software works, and say nothing about patients."
)
INDEPENDENT_ROWS = "No column names the patient, so every sample was taken to come from a different patient."

_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))


def cohort_size(cohort: Cohort, simulated: bool) -> str:
    samples = f"{len(cohort.labels):,} {'simulated ' if simulated else ''}{cohort.traits.samples}"
    return f"{samples} from {counted(int(cohort.groups.max()) + 1, 'patient')}"


def what_was_left_out(cohort: Cohort) -> str:
    """The number of samples, and that of the files whose samples were never counted."""
    samples, files = cohort.left_out.total(), cohort.files_left_out.total()
    if not files:
        return f"{samples:,}" if samples else ""
    return joined([*[counted(samples, "sample")] * bool(samples), counted(files, "whole file")])


def grade(auc: float) -> str:
    return next(words for least, words in _GRADES if round(auc, 2) >= least)


def task(classes: Sequence[str]) -> str:
    if len(classes) == 2:
        return f"{quoted(classes[1])} from {quoted(classes[0])}"
    return f"the {len(classes)} classes apart"


def no_signal(auc: Estimate) -> list[str]:
    """The concern, if the interval of the AUC does not lie above chance."""
    if has_signal(auc):
        return []
    _, low, high = parts(auc)
    relation = "includes" if auc.high >= 0.5 else "lies below"
    return [f"No evidence of signal: the AUC's interval, {low} to {high}, {relation} the 0.5 of a coin toss."]


def model_kind(candidate: Candidate) -> str:
    if candidate.members:
        return f"the average of {counted(len(candidate.members), 'model')}"
    return candidate.parts[-1].entry.phrase


def model_phrase(candidate: Candidate) -> str:
    """The kind of model and of its members, without their steps."""
    members = joined(dict.fromkeys(map(model_kind, candidate.members)))
    return f"{model_kind(candidate)} ({members})" if members else model_kind(candidate)


def pipeline_phrase(pipeline: Candidate) -> str:
    """Each step and the model, with the settings that the study gave them."""
    phrases = []
    for part in pipeline.parts:
        settings = ", ".join(f"{key} = {value}" for key, value in part.params.items())
        phrases.append(f"{part.entry.phrase} ({settings})" if settings else part.entry.phrase)
    return ", then ".join(phrases)


def threshold_rule(decision: Decision) -> str:
    if not isinstance(decision.threshold, str):
        return "fixed in advance"
    return {
        "youden": "chosen to maximise sensitivity plus specificity (Youden's index)",
        "g-mean": "chosen to maximise the geometric mean of sensitivity and specificity",
        "min-sensitivity": "chosen for the best specificity at a sensitivity of at least "
        + percent(decision.min_sensitivity),
    }[decision.threshold]


def calling_rule(assessment: Assessment, classes: Sequence[str], decision: Decision) -> str:
    unit = assessment.evidence.overall.unit
    if assessment.threshold is None:
        return f"A {unit} is given its likeliest class."
    return (
        f"A {unit} is called {quoted(classes[1])} from a probability of {assessment.threshold:.3g}, "
        f"a threshold {threshold_rule(decision)}."
    )


def status_rates(statuses: Statuses, unit: str = "sample") -> str:
    shares = (f"{percent(each.share.value)} {quoted(name)}" for name, each in statuses.by_name.items())
    return f"Of the held-out {unit}s, it marks {joined(shares)}."


def too_few_patients(assessment: Assessment) -> list[str]:
    """The concern, if the cohort is smaller than Riley's criteria ask."""
    patients, size = assessment.evidence.overall.patients, assessment.sample_size
    if patients >= size.needed:
        return []
    # Beyond this the criteria are only a guide, and their figure would mislead.
    if size.parameters > patients:
        shortfall = f"{patients:,} patients are few for {size.parameters:,} inputs."
    else:
        shortfall = f"{patients:,} patients are few: a common rule asks for {size.needed:,}."
    return [f"{shortfall} Another cohort of this size could give a different model."]
