"""A methods paragraph for a paper, from the settings and from what each section says of its own step."""

from collections.abc import Sequence

from aliquot import __version__
from aliquot.report import contest
from aliquot.report.blocks import Block, Bullets, Heading, Paragraph, Section
from aliquot.report.facts import Facts
from aliquot.report.phrases import model_phrase
from aliquot.report.wording import counted, joined, quoted
from aliquot.search.candidates import Candidate

_RECIPE_PAPERS = {
    "raman-bands": (
        "Bellantuono et al. (2023)",
        "Bellantuono L, Tommasi R, Pantaleo E, et al. An eXplainable Artificial Intelligence analysis of "
        "Raman spectra for thyroid cancer diagnosis. Scientific Reports 13, 16590 (2023). "
        "doi:10.1038/s41598-023-43856-7",
    ),
    "raman-grading": (
        "Lazzini and D'Acunto (2024)",
        "Lazzini G, D'Acunto M. Chondrogenic cancer grading by combining machine and deep learning with "
        "Raman spectra of histopathological tissues. Applied Sciences 14, 10555 (2024). "
        "doi:10.3390/app142210555",
    ),
    "clinical-ann": (
        "Aljameel (2022)",
        "Aljameel SS. A proactive explainable artificial neural network model for the early diagnosis of "
        "thyroid cancer. Computation 10, 183 (2022). doi:10.3390/computation10100183",
    ),
    "protein-panel": (
        "Sun et al. (2022)",
        "Sun Y, et al. Artificial intelligence defines protein-based classification of thyroid nodules. "
        "Cell Discovery 8, 85 (2022).",
    ),
    "histology-tiles": (
        "Eftimie et al. (2022)",
        "Eftimie LG, et al. Differential diagnosis of thyroid nodule capsules using random forest guided "
        "selection of image features. Scientific Reports 12, 21636 (2022). doi:10.1038/s41598-022-25788-w",
    ),
}
_CORRECTION_PAPER = (
    "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the out-of-sample predictions for efficient "
    "and accurate cross-validation. Machine Learning 107, 1895-1922 (2018). doi:10.1007/s10994-018-5714-4"
)


def methods(facts: Facts, on_data: Sequence[Section], on_results: Sequence[Section]) -> Section:
    paper = _RECIPE_PAPERS.get(facts.settings.study.recipe)
    origin = f", with settings that started from the method of {paper[0]}" if paper else ""
    opening = [
        *(section.methods for section in on_data),
        f"Models were built with Aliquot {__version__}{origin}.",
    ]
    paragraphs = [
        [*opening, _candidates(facts), _validation(facts)],
        [_pooling(facts), _choice(facts), facts.account.rule_methods(facts.assessment), _estimates(facts)],
        [section.methods for section in on_results],
    ]
    blocks: list[Block] = [Paragraph(" ".join(filter(None, each))) for each in paragraphs if any(each)]
    references = [paper[1], _CORRECTION_PAPER] if paper else [_CORRECTION_PAPER]
    return Section("Methods", [*blocks, Heading("References"), Bullets(references)])


def _steps(candidates: Sequence[Candidate]) -> list[str]:
    steps = (step for candidate in candidates for member in candidate.pipelines for step in member.steps)
    return list(dict.fromkeys(step.entry.phrase for step in steps))


def _candidates(facts: Facts) -> str:
    candidates = [each for each in facts.search.candidates if not each.baseline]
    models = dict.fromkeys(member.parts[-1].entry.phrase for each in candidates for member in each.pipelines)
    averages = ["an average of models"] if any(each.members for each in candidates) else []
    views = len({each.view for each in candidates})
    text = f"We compared {counted(len(candidates), 'candidate')} ({joined([*models, *averages])})"
    text += f", on {views} preparations of the samples," if views > 1 else ""
    text += " with each other and" * (len(candidates) > 1) + f" with a {facts.account.baseline}."
    if facts.search.failures:
        text += f" Another {len(facts.search.failures)} failed in some fold and took no part."
    if steps := _steps(candidates):
        text += f" Every fitted step ({joined(steps)}) was fitted on the training folds alone."
    return text


def _validation(facts: Facts) -> str:
    folds = facts.search.folds
    count = len(set(folds[0].tolist()))
    kind = "predefined" if facts.settings.validation.folds_file else "stratified"
    repeats = f", repeated {len(folds)} times" if len(folds) > 1 else ""
    return (
        f"We used {kind} {count}-fold cross-validation{repeats}, with all samples of a patient in one fold."
    )


def _choice(facts: Facts) -> str:
    criterion = facts.account.criterion_in_full + f" per {facts.unit}" * bool(facts.assessment.unit)
    rule = f"{contest.who_could_win(facts)} {contest.rule(facts, criterion)}"
    steps = _steps([facts.winner])
    model = model_phrase(facts.winner) + (f", after {joined(steps)}" if steps else "")
    final = f"The final model, {model}, was refitted on the whole cohort."
    return f"{rule} The winner was {quoted(facts.winner.name)}. {final}"


def _pooling(facts: Facts) -> str:
    if not (found := facts.assessment.unit):
        return ""
    unit, samples = found.rule.name, facts.cohort.traits.samples
    pooling = f"The pooling rule was {found.rule.pooling.phrase}."
    if len(found.wins) > 1:
        pooling = (
            f"The pooling rule, {found.rule.pooling.phrase}, was chosen among {len(found.wins)}: the mean of "
            "all was kept unless another exceeded it by more than one standard error of the paired "
            "difference."
        )
    return (
        f"Models were fitted on single {samples}. Before the choice of the winner, each {unit}'s out-of-fold "
        f"scores were pooled, without the {samples} that were unfamiliar to the training folds; the "
        f"calibration, the rule and the estimates are per {unit}. {pooling}"
    )


def _estimates(facts: Facts) -> str:
    account = facts.account
    return (
        f"{account.measured_by} were estimated by bootstrap bias-corrected cross-validation (Tsamardinos et "
        f"al. 2018): patients were resampled ({facts.assessment.draws:,} draws for the {account.criterion}), "
        "the choices above were made again in each draw, and the patients left out of it were scored. The "
        f"95% intervals are percentiles of the draws{f', {account.widening}' * bool(account.widening)}."
    )
