"""The TRIPOD+AI checklist, filled in where the pipeline knows the answer."""

from collections import defaultdict
from collections.abc import Sequence

from aliquot.report.blocks import Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.phrases import cohort_size, model_phrase
from aliquot.report.wording import counted, joined, quoted

FILLED, DRAFTED, OPEN = "Filled", "Drafted", "Open"

_TOPICS = {
    "1": "Title",
    "2": "Abstract",
    "3a": "Clinical context",
    "3b": "Intended use",
    "3c": "Known inequalities",
    "4": "Aims",
    "5a": "Origin of the data",
    "5b": "Dates of collection",
    "6a": "Setting",
    "6b": "Eligibility",
    "6c": "Treatments",
    "7": "Preparation and quality checks",
    "8a": "Outcome",
    "8b": "Outcome assessors",
    "8c": "Blinding of the outcome",
    "9a": "Candidate predictors",
    "9b": "Measurement of predictors",
    "9c": "Predictor assessors",
    "10": "Sample size",
    "11": "Missing values",
    "12a": "Partitions of the data",
    "12b": "Handling of predictors",
    "12c": "Building and validating",
    "12d": "Clusters",
    "12e": "Measures of performance",
    "12f": "Updating",
    "12g": "Computing predictions",
    "13": "Class imbalance",
    "14": "Fairness",
    "15": "Output and thresholds",
    "16": "Differences between cohorts",
    "17": "Ethics and consent",
    "18a": "Funding",
    "18b": "Competing interests",
    "18c": "Protocol",
    "18d": "Registration",
    "18e": "Access to data",
    "18f": "Access to code",
    "19": "Patient involvement",
    "20a": "Flow of participants",
    "20b": "Description of the cohort",
    "20c": "Comparison of distributions",
    "21": "Numbers in each analysis",
    "22": "The full model",
    "23a": "Performance",
    "23b": "Performance across clusters",
    "24": "Results of updating",
    "25": "Interpretation",
    "26": "Limitations",
    "27a": "Poor or missing inputs",
    "27b": "Expertise needed",
    "27c": "Further research",
}
_SAMPLERS = ("smote", "smoteenn")


def checklist(facts: Facts, sections: Sequence[Section]) -> Section:
    """`sections` are the report's others, in order, so that answers can point at them by number."""
    numbers = {section.title: number for number, section in enumerate(sections, 1)}
    # A section that could not be drawn is not there to point at.
    see = defaultdict(str, {title: f"See section {number}." for title, number in numbers.items()})
    answers = _design(facts, see) | _results(facts, see)
    rows = [[f"{item} {topic}", *answers.get(item, (OPEN, ""))] for item, topic in _TOPICS.items()]
    text = (
        "Numbered as in the TRIPOD+AI statement (BMJ 2024, doi:10.1136/bmj-2023-078378), whose own wording "
        "you should check. The pipeline knows only the data and the settings; drafted and open items are "
        "for the authors to complete."
    )
    table = TableBlock(["Item", "State", "Answer"], rows, "The checklist.", name="tripod-ai", shown=len(rows))
    return Section("TRIPOD+AI checklist", [Paragraph(text), table])


def _design(facts: Facts, see: dict[str, str]) -> dict[str, tuple[str, str]]:
    settings, cohort, assessment = facts.settings, facts.cohort, facts.assessment
    account, data, methods = facts.account, settings.data, see["Methods"]
    steps = {step.name: step.entry.phrase for each in facts.winner.pipelines for step in each.steps}
    samplers = [steps[name] for name in _SAMPLERS if name in steps]
    balancing = f"{joined(samplers)} in the training folds" if samplers else "No oversampling"
    gaps = " Imputed within each training fold." if "impute" in steps else ""
    inputs = cohort.views[facts.winner.view].matrix.shape[1]
    sites = " Each site was also left out in turn." if "Sites" in see else ""
    compared = (
        f" Models were compared by paired differences. {see['Added value']}" if "Added value" in see else ""
    )
    wanted = f"Rows were kept by their {joined(map(quoted, data.where))}. Give the criteria in full."
    return {
        **({"6b": (DRAFTED, wanted)} if data.where else {}),
        "2": (DRAFTED, "The first screen has the size and the results."),
        "5a": (DRAFTED, f"{cohort_size(cohort, data.simulated)}. Say where they came from."),
        "7": (FILLED, f"{methods} The checks are in section 1."),
        "8a": (DRAFTED, f"{account.outcome} Say how it was established."),
        "9a": (DRAFTED, f"{counted(inputs, 'input')}. Say why these."),
        "9b": (DRAFTED, f"{methods} Add the instruments and when they were used."),
        "10": (DRAFTED, f"{see['Sample size']} Say how the size was arrived at.".lstrip()),
        "11": (
            DRAFTED,
            f"Counted in section 1.{gaps} Say why values are missing.",
        ),
        "12a": (FILLED, f"Cross-validation by patient. {methods}"),
        "12b": (FILLED, f"The final model's steps: {joined(steps.values()) or 'none'}."),
        "12c": (DRAFTED, f"{methods} Say why these candidates."),
        "12d": (DRAFTED, f"Splits and intervals take the patient as the unit.{sites}"),
        "12e": (FILLED, f"{account.measured_by}. {see['Performance']}{compared}"),
        "12f": (FILLED, "The model was not updated after its evaluation in this run."),
        "12g": (FILLED, "Out of fold for cross-validation; by the exported ONNX graph for any other sample."),
        "13": (
            DRAFTED,
            f"{balancing}; probabilities were then calibrated. Any class weights are among its settings.",
        )
        if cohort.target.has_classes
        else (FILLED, "No sample was repeated or made up for balance."),
        **({"14": (DRAFTED, f"Performance by subgroup. {see['Subgroups']}")} if "Subgroups" in see else {}),
        "15": (
            DRAFTED,
            f"{account.calling_rule(assessment)} Give the clinical reason.",
        ),
        "16": (DRAFTED, "Say how the external cohorts differ in setting, eligibility and measurement.")
        if data.external
        else (FILLED, "There is no external cohort."),
        "18f": (
            DRAFTED,
            f"The study's params.yaml and dvc.lock reproduce it. {see['Lineage']} Say where to get them.",
        ),
    }


def _results(facts: Facts, see: dict[str, str]) -> dict[str, tuple[str, str]]:
    overall, external = facts.assessment.evidence.overall, see.get("External cohorts")
    account = facts.account
    added = f" Added value: {see['Added value'].lower()}" if "Added value" in see else ""
    is_compared = facts.cohort.traits.has_named_inputs
    return {
        "20a": (DRAFTED, f"{see['Cohort']} Add those lost before the data file was made."),
        "20b": (DRAFTED, f"{see['Cohort']} Add characteristics that the file lacks."),
        "20c": (FILLED if is_compared else DRAFTED, external)
        if external
        else (FILLED, "There is no external cohort."),
        "21": (
            FILLED,
            f"{counted(overall.patients, 'patient')}; {overall.unit}s: {account.mix(overall)}. "
            "Each table gives its own numbers.",
        ),
        "22": (
            DRAFTED,
            f"The bundle (model.onnx and manifest.json) holds {model_phrase(facts.winner)}. Say who may "
            "have it.",
        ),
        "23a": (
            FILLED,
            f"{account.criterion} {account.interval(facts.assessment.corrected)}. {see['Performance']}"
            + added,
        ),
        "23b": (FILLED, see["Sites"])
        if "Sites" in see
        else (DRAFTED, "Not examined. Say whether there were several sites."),
        "24": (FILLED, "The model was not updated."),
        "26": (DRAFTED, "Start from “What to distrust” on the first screen."),
        "27a": (
            DRAFTED,
            "The scorer refuses a sample that lacks an input, and marks one unlike training as unfamiliar.",
        ),
    }
