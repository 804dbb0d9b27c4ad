"""The record, in git, of which model each version number stands for.

A registry does not travel with a clone, and may be deleted; this record does, and stays. Each number is a
file whose name holds the model's hash too, so a merge keeps both sides of a clash, and git's log lists the
numbers of every branch.
"""

import json
import re
from collections import defaultdict
from pathlib import Path

from aliquot.study.folder import StudyFolder
from aliquot.study.repository import ever_committed

FOLDER, FORMAT = "versions", 1
_DIGITS = 16

Numbers = dict[int, set[str]]  # number: the marks of the models that were given it


def mark(result: str) -> str:
    """A result's hash, as the record holds it."""
    return result[:_DIGITS]


def recorded_numbers(study: StudyFolder) -> Numbers:
    """In the folder now, or in any commit that git has."""
    files = [file.name for file in (study.root / FOLDER).glob("*.json")] + ever_committed(study.root, FOLDER)
    pattern = re.escape(study.settings.study.name) + rf"-v([0-9]+)-([0-9a-f]{{{_DIGITS}}})\.json"
    numbers: Numbers = defaultdict(set)
    for file in files:
        if found := re.fullmatch(pattern, file):
            numbers[int(found[1])].add(found[2])
    return dict(numbers)


def record(study: StudyFolder, number: str, result: str) -> None:
    name = study.settings.study.name
    entry = {"format": FORMAT, "name": name, "version": int(number), "result": result}
    (study.root / FOLDER).mkdir(exist_ok=True)
    record_file(study, number, result).write_bytes(json.dumps(entry, indent=2).encode() + b"\n")


def record_file(study: StudyFolder, number: str, result: str) -> Path:
    return study.root / FOLDER / f"{study.settings.study.name}-v{number}-{mark(result)}.json"
