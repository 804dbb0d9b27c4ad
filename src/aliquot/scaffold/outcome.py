"""What `init` takes the outcome for. Where the labels suggest another target, it only proposes that."""

from collections.abc import Collection

from ruamel.yaml.comments import CommentedMap

from aliquot.cohort.effects import foreign_settings
from aliquot.search.grid import expand
from aliquot.study import params
from aliquot.targets import all_targets, target_named
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table


def suit_to_target(tree: CommentedMap, given: Collection[tuple[str, ...]], paper: bool) -> None:
    """Recipes are written for classes. Take out what they say of those, unless the user said it."""
    name = params.validate(tree).data.target
    if target_named(name).has_classes:
        return
    if paper:
        raise InputError(
            f"--paper follows a paper's protocol for classes, and the target is {name}. Leave one out."
        )
    recipe = params.validate(tree).study.recipe
    if not any(keys[0] == "candidates" for keys in given):
        try:
            for family in params.validate(tree).candidates.families:
                for part in (part for each in expand(family, [family.view or ""]) for part in each.parts):
                    part.check_serves(name)
        except InputError as error:
            raise InputError(
                f"The recipe {recipe} does not suit this target. Leave out --recipe. {error}"
            ) from None
    for setting in (*foreign_settings(name), *target_named(name).own_settings):
        section, key = setting.split(".")
        if (section, key) not in given and (section,) not in given:
            (tree.get(section) or {}).pop(key, None)


def settle_outcome(tree: CommentedMap, sheet: Table, is_named: bool) -> list[str]:
    """Write what the target works out by itself. Returns lines on that, and any proposal."""
    data = params.validate(tree).data
    cells = sheet.text(data.label)
    is_open = not (is_named or data.time or data.positive or data.classes)
    proposals = [text for each in all_targets().values() if is_open and (text := each.proposal(cells))]
    try:
        target = target_named(data.target).read(sheet, data, None)[0]
    except InputError as error:  # the study is the place to mend it
        return [f"The outcome cannot be read yet: {error}", *proposals]
    for key, values in target.settled.items():
        tree["data"][key] = tree["data"].get(key) or values
    return [f"Took the outcome for {target.description}.", *proposals]
