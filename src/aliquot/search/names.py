"""Candidates' names, which say what sets each apart."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from aliquot.search.candidates import Candidate, Step
from aliquot.search.grid import setting_text
from aliquot.search.portfolio import STANDARDISED


def told_apart(candidates: list[Candidate]) -> list[Candidate]:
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


def distinctly_named(candidates: list[Candidate], kept: Sequence[Candidate]) -> list[Candidate]:
    """Namesakes get what differs between them, unless they are `kept`. One listed twice competes once."""
    namesakes: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in sorted(candidates, key=lambda each: (each not in kept, each.compare_only)):
        if all(_spelt_out(candidate) != _spelt_out(each) for each in namesakes[candidate.name]):
            namesakes[candidate.name].append(candidate)
    named = []
    for candidate in candidates:
        rivals = namesakes[candidate.name]
        if any(candidate is each for each in rivals):
            is_plain = len(rivals) == 1 or candidate in kept
            named.append(candidate if is_plain else replace(candidate, name=_name(candidate, rivals)))
    return named


def _name(candidate: Candidate, namesakes: list[Candidate]) -> str:
    said = [_differences(each, namesakes) for each in namesakes]
    own = _differences(candidate, namesakes)
    if said.count(own) > 1:  # the same steps in another order
        own = _spelt_out(candidate)
    return f"{candidate.name} ({own})" if own else candidate.name


def _differences(candidate: Candidate, namesakes: list[Candidate]) -> str:
    own, phrases = {part.name: part for part in candidate.parts}, []
    everyones = [{part.name: part for part in each.parts} for each in namesakes]
    for name in dict.fromkeys(name for parts in everyones for name in parts):
        alike = [parts[name] for parts in everyones if name in parts]
        if name not in own:
            phrases += [f"no {name}"] * any(step.name == name for each in namesakes for step in each.steps)
            continue
        if len(alike) < len(namesakes):
            phrases.append(f"with {name}")
        prefix = "" if own[name] is candidate.model else f"{name} "
        for key in dict.fromkeys(key for part in alike for key in part.params):
            if any(part.setting(key) != own[name].setting(key) for part in alike):
                value = own[name].setting(key)
                phrases.append(
                    f"{prefix}{key} not set" if value is None else f"{prefix}{key}={setting_text(value)}"
                )
    return ", ".join(phrases)


def _spelt_out(candidate: Candidate) -> str:
    return " + ".join(_with_settings(part) for member in candidate.pipelines for part in member.parts)


def _with_settings(part: Step) -> str:
    """Those that are not its defaults."""
    own = {key: value for key, value in part.params.items() if value != Step(part.name).setting(key)}
    return " ".join([part.name, *(f"{key}={setting_text(own[key])}" for key in sorted(own))])
