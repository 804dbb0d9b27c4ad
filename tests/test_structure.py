"""What import-linter's contracts cannot say."""

import ast
import re
from collections import Counter
from dataclasses import MISSING, fields
from graphlib import TopologicalSorter
from typing import get_args

import grimp
import pytest

from aliquot.runtime.store import PACKAGES
from aliquot.study.kinds import Traits
from aliquot.targets import all_targets
from aliquot_scorer.kinds import KINDS
from aliquot_scorer.kinds.base import InputTraits
from aliquot_scorer.kinds.registry import PREPARATIONS
from aliquot_scorer.targets import AnyRule

CLASSES = {each.__name__ for each in PREPARATIONS.values()}
NAMES = "|".join(KINDS)


def outside_the_kinds(suffix):
    homes = [package / "kinds" / kind for package in PACKAGES for kind in KINDS]
    files = (file for package in PACKAGES for file in package.rglob(f"*{suffix}"))
    return [file for file in files if not any(map(file.is_relative_to, homes))]


def kind_tests(source):
    """The lines that compare with a kind's name, look one up, or name a kind's preparation or options."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare() | ast.MatchValue():
                texts = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
                is_test = not texts.isdisjoint(KINDS)
            case ast.Dict(keys=keys):
                is_test = any(getattr(key, "value", None) in KINDS for key in keys)
            case ast.Name(id=name) | ast.alias(name=name):
                is_test = name in CLASSES
            case ast.Attribute(value=ast.Attribute(attr="prepare"), attr=name):
                is_test = name in KINDS
            case _:
                is_test = False
        if is_test:
            yield node.lineno


@pytest.mark.parametrize(
    "line",
    [
        "cohort.kind == 'tiles'",
        "kind not in ('table', 'omics')",
        "{'spectra': 1}.get(kind)",
        "isinstance(preparation, SpectraPreparation)",
        "settings.prepare.omics.replicates",
    ],
)
def test_the_scan_finds(line):
    assert list(kind_tests(line)) == [1]


def test_nothing_outside_a_kinds_folder_tests_for_it():
    found = [f"{file}:{line}" for file in outside_the_kinds(".py") for line in kind_tests(file.read_bytes())]
    assert not found


def target_tests(source):
    """The lines that compare with a target's name, look one up, or test for a target's class or rule."""
    names = set(all_targets())
    own = {each.__name__ for each in (*all_targets().values(), *get_args(AnyRule))}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare(left=left, comparators=others) if re.search("target|tag", ast.unparse(node)):
                sides = [part for each in (left, *others) for part in getattr(each, "elts", [each])]
                is_test = any(isinstance(each, ast.Constant) and each.value in names for each in sides)
            case ast.MatchValue(value=ast.Constant(value=name)):
                is_test = name in names
            case ast.Dict(keys=keys):  # "classes" and "time" are ordinary words too
                is_test = "ordered" in (getattr(key, "value", None) for key in keys)
            case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, forms]):
                is_test = any(getattr(each, "id", None) in own for each in ast.walk(forms))
            case _:
                is_test = False
        if is_test:
            yield node.lineno


@pytest.mark.parametrize(
    "line",
    [
        "data.target == 'time'",
        "tag not in ('classes', 'ordered')",
        "{'ordered': 1, 'number': 2}[name]",
        "isinstance(cohort.target, Number | Time)",
        "isinstance(rule, ClassRule)",
    ],
)
def test_the_scan_for_targets_finds(line):
    assert list(target_tests(line)) == [1]


def test_nothing_outside_a_targets_folder_tests_for_it():
    homes = [package / "targets" / name for package in PACKAGES for name in all_targets()]
    files = (file for package in PACKAGES for file in package.rglob("*.py"))
    outside = [file for file in files if not any(map(file.with_suffix("").is_relative_to, homes))]
    assert not [f"{file}:{line}" for file in outside for line in target_tests(file.read_bytes())]


def test_the_page_goes_by_traits():
    scripts = outside_the_kinds(".js")
    assert scripts
    for file in scripts:
        assert not re.search(rf"model\.kind|\b({NAMES}):", file.read_text(encoding="utf-8")), file


@pytest.mark.parametrize("traits", [Traits, InputTraits])
def test_no_trait_has_a_default(traits):
    assert all(each.default is MISSING and each.default_factory is MISSING for each in fields(traits))


def test_no_module_imports_itself_by_any_way_round():
    """Imports inside functions count. Those for annotations alone do not."""
    names = [package.name for package in PACKAGES]
    graph = grimp.build_graph(*names, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules  # a cycle raises, and is named


def test_only_entry_points_lie_loose_at_the_top():
    assert {file.stem for file in PACKAGES[0].glob("*.py")} == {"__init__", "__main__", "api"}


def test_no_two_classes_share_a_name():
    files = (file for package in PACKAGES for file in package.rglob("*.py"))
    names = Counter(name for file in files for name in re.findall(rb"(?m)^class (\w+)", file.read_bytes()))
    assert names and not [name for name, count in names.items() if count > 1]
