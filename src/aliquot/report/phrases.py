"""What the first screen, the methods and the model card all have to say about a study."""

from collections.abc import Mapping

from aliquot.cohort.cohort import Cohort
from aliquot.evidence.statuses import StatusCount
from aliquot.report.wording import counted, joined, percent, quoted
from aliquot.search.candidates import Candidate

SIMULATED = (
    "The data are simulated. These figures show how the software works, and say nothing about patients."
)
INDEPENDENT_ROWS = "No column names the patient, so every sample was taken to come from a different patient."


def cohort_size(cohort: Cohort, simulated: bool) -> str:
    samples = f"{len(cohort.labels):,} {'simulated ' if simulated else ''}{cohort.traits.samples}"
    return f"{samples} from {counted(int(cohort.groups.max()) + 1, 'patient')}"


def what_was_left_out(cohort: Cohort) -> str:
    """The number of samples, and that of the files whose samples were never counted."""
    samples, files = cohort.left_out.total(), cohort.files_left_out.total()
    if not files:
        return f"{samples:,}" if samples else ""
    return joined([*[counted(samples, "sample")] * bool(samples), counted(files, "whole file")])


def model_kind(candidate: Candidate) -> str:
    if candidate.fused:
        return "a weighted average of the blocks' models"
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


def status_rates(statuses: Mapping[str, StatusCount], unit: str = "sample") -> str:
    shares = (f"{percent(each.share.value)} {quoted(name)}" for name, each in statuses.items())
    return f"Of the held-out {unit}s, it marks {joined(shares)}."
