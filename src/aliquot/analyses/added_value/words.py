"""Whether it adds, in plain words: for the first screen, the model card and the end of a run."""

from aliquot.analyses.added_value.result import AddedValue, Rivalry
from aliquot.evidence.intervals import Estimate
from aliquot.report.wording import counted, decimal, joined, quoted

_MOST_NAMED = 4
_RELATIONS = {"better": "better than", "unclear": "not clearly better than", "worse": "worse than"}


def signed(change: Estimate) -> str:
    """With enough digits to show on which side of 0 its ends lie."""
    ends = [abs(end) for end in (change.low, change.high) if end]
    digits = 0 if min(ends, default=0) >= 100 else 2 if min(ends, default=1) >= 0.01 else 3
    value, low, high = (decimal(each, digits, "+") for each in (change.value, change.low, change.high))
    return f"{value} ({low} to {high})"


def title(rival: Rivalry) -> str:
    if rival.is_covariates:
        return "the covariates alone"
    return f"the block {quoted(rival.name)} alone" if rival.role == "block" else quoted(rival.name)


def answers(found: AddedValue, cohort: str | None = None) -> list[str]:
    """A sentence on the covariates, on each comparator, and on the best of the other blocks."""
    comparisons = found.external[cohort] if cohort else found.internal
    blocks = [each for each in comparisons if each.role == "block" and not each.is_covariates]
    best = [max(blocks, key=lambda each: (each.is_winner, each.own.value))] if len(blocks) > 1 else []
    return [
        *(_on_covariates(found, each) for each in comparisons if each.is_covariates),
        *(
            _against(found, each, f"the existing {title(each)}")
            for each in comparisons
            if each.role == "comparator"
        ),
        *(_on_best_block(found, each) for each in best),
    ]


def answers_everywhere(found: AddedValue) -> list[str]:
    elsewhere = ((name, answers(found, name)) for name in found.external)
    return [
        *answers(found),
        *(f"In {quoted(name)}: {own[0][0].lower()}{' '.join(own)[1:]}" for name, own in elsewhere if own),
    ]


def _on_covariates(found: AddedValue, rival: Rivalry) -> str:
    names = found.covariates
    these = joined(map(quoted, names)) if len(names) <= _MOST_NAMED else f"the {len(names)} covariates"
    if rival.is_winner:
        return f"The other measurements show no gain over {these}, so the model uses nothing else."
    opening = {
        "better": f"The other measurements add to {these}",
        "unclear": f"There is no clear evidence that the other measurements add to {these}",
        "worse": f"The model does worse than {these} alone",
    }
    return f"{opening[rival.verdict]}: {_figures(found, rival)}."


def _on_best_block(found: AddedValue, rival: Rivalry) -> str:
    if rival.is_winner:
        return f"The model uses {title(rival)}: joining the blocks did not do as well."
    return _against(found, rival, f"its best block, {quoted(rival.name)}, alone")


def _against(found: AddedValue, rival: Rivalry, name: str) -> str:
    return f"The model is {_RELATIONS[rival.verdict]} {name}: {_figures(found, rival)}."


def _figures(found: AddedValue, rival: Rivalry) -> str:
    among = f", among the {counted(rival.patients, 'patient')} with such data" * rival.is_partial
    change = rival.changes[found.criterion.key]
    ours, theirs = (decimal(rival.own.value + each, 2) for each in (change.value, 0))
    return f"{found.criterion.title} {ours} against {theirs}, a difference of {signed(change)}{among}"
