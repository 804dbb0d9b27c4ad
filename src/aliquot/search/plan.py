"""Every candidate that a study's settings ask for."""

from typing import Any

from msgspec.structs import replace

from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort
from aliquot.search.candidates import Candidate, Step
from aliquot.search.grid import expand
from aliquot.search.names import distinctly_named, told_apart
from aliquot.search.portfolio import STANDARDISED, portfolio
from aliquot.search.reach import Reach, reaches
from aliquot.study.settings import Candidates, Family
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import COVARIATES


def plan(cohort: Cohort, settings: Candidates) -> list[Candidate]:
    """The candidates, checked and uniquely named, with the target's plain baseline last."""
    views, blocks = list(cohort.views), tuple(block.name for block in blocks_of(cohort))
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
    fixed = len(candidates)
    own = told_apart([candidate for family in families for candidate in expand(family, views)])
    own = [_told(each, cohort.target.model_settings) for each in own]
    candidates += [each for reach in reaches(cohort) for each in _within(reach, own)] if blocks else own
    if all(candidate.compare_only for candidate in candidates):
        raise InputError(
            "params.yaml: no candidate may win. Set candidates.portfolio to true, or add a family."
        )
    steps = tuple(Step(name) for name in STANDARDISED)
    plain = Step(*cohort.target.baseline)
    candidates.append(
        Candidate("baseline", views[0], steps, plain, compare_only=True, baseline=True, blocks=blocks)
    )
    for part in (part for each in candidates for member in each.pipelines for part in member.parts):
        part.check_serves(str(cohort.target.__struct_config__.tag))
        part.check()
    return distinctly_named(candidates, kept=[*candidates[:fixed], candidates[-1]])


def _told(candidate: Candidate, settings: dict[str, Any]) -> Candidate:
    """With the target's settings in its model."""
    model = candidate.parts[-1]
    for name in settings.keys() & model.params.keys():
        raise InputError(f"params.yaml: {model.name!r} takes {name!r} from the section `data`. Remove it.")
    taken = {name: value for name, value in settings.items() if model.has_setting(name)}
    return replace(candidate, model=Step(model.name, model.params | taken))


def _within(reach: Reach, candidates: list[Candidate]) -> list[Candidate]:
    """The families' candidates on these blocks. The covariates alone get their models, without the steps."""
    # A mere comparison may name the columns of one block.
    candidates = [each for each in candidates if reach.is_whole or not each.compare_only]
    own = [each for each in candidates if each.view == reach.view]
    if reach.blocks == (COVARIATES,):
        steps = tuple(Step(name) for name in STANDARDISED)
        by_model = {each.parts[-1].key: each for each in candidates}
        own = [
            replace(each, name=each.parts[-1].name, view=reach.view, steps=steps)
            for each in by_model.values()
        ]
    return [replace(each, name=each.name + reach.blocks_suffix, blocks=reach.blocks) for each in own]
