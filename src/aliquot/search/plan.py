"""Every candidate that a study's settings ask for."""

from collections import Counter

from msgspec.structs import replace

from aliquot.cohort.cohort import Cohort
from aliquot.search.candidates import Candidate, Step
from aliquot.search.grid import expand
from aliquot.search.portfolio import STANDARDISED, portfolio
from aliquot.study.settings import Candidates, Family
from aliquot_scorer.errors import InputError


def plan(cohort: Cohort, settings: Candidates) -> list[Candidate]:
    """The candidates, checked and uniquely named, with the target's plain baseline last."""
    views = list(cohort.views)
    if settings.max_features and (settings.families or not settings.portfolio):
        raise InputError(
            "params.yaml: candidates.max_features restricts the portfolio only. In a family of your "
            "own, begin the steps with `panel: {k: N}` instead."
        )
    candidates = portfolio(cohort, settings.max_features) if settings.portfolio else []
    families = list(settings.families)
    if settings.extra:
        panel = [{"panel": {"k": settings.max_features}}] if settings.max_features else []
        families.append(Family(view=views[0], steps=[*panel, *STANDARDISED], models=settings.extra))
    candidates += _told_apart([candidate for family in families for candidate in expand(family, views)])
    if all(candidate.compare_only for candidate in candidates):
        raise InputError(
            "params.yaml: no candidate may win. Set candidates.portfolio to true, or add a family."
        )
    steps = tuple(Step(name) for name in STANDARDISED)
    plain = Step(*cohort.target.baseline)
    candidates.append(Candidate("baseline", views[0], steps, plain, compare_only=True, baseline=True))
    for part in (part for each in candidates for member in each.pipelines for part in member.parts):
        part.check()
    return _numbered(candidates)


def _told_apart(candidates: list[Candidate]) -> list[Candidate]:
    """Add to each name the steps that the first candidate, or another of that name, lacks."""
    steps = [{step.name for step in candidate.steps} for candidate in candidates]
    usual: dict[str, set[str]] = {}
    for candidate, own in zip(candidates, steps, strict=True):
        usual[candidate.name] = usual.get(candidate.name, steps[0]) & own
    named = []
    for candidate in candidates:
        unsaid = usual[candidate.name] | {*STANDARDISED, *candidate.name.split()}
        own_steps = [step.name for step in candidate.steps if step.name not in unsaid]
        named.append(replace(candidate, name=" + ".join([*own_steps, candidate.name])))
    return named


def _numbered(candidates: list[Candidate]) -> list[Candidate]:
    seen: Counter[str] = Counter()
    named = []
    for candidate in candidates:
        seen[name := candidate.name] += 1
        named.append(replace(candidate, name=name if seen[name] == 1 else f"{name} #{seen[name]}"))
    return named
