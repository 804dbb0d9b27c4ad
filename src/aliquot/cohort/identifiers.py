"""Which columns name samples, patients and sites, going by their names and values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median

import numpy as np

from aliquot_scorer.io.cells import is_date, is_gap, key, parse_numbers
from aliquot_scorer.io.spelling import words
from aliquot_scorer.io.table import Table

_PEOPLE = {"patient", "subject", "participant", "donor", "individual", "person", "case", "proband", "subj"}
_PEOPLE |= {"mouse", "animal", "rat", "slide", "mrn", "pid", "ptid", "eid"}
_PEOPLE |= {"patientid", "subjectid", "patid", "subjid", "usubjid", "caseid", "mouseid"}
_SAMPLES = {"sample", "specimen", "record", "row", "spectrum", "sampleid", "name"}
_ID = {"id", "identifier", "uid", "uuid", "barcode", "accession"}
_NUMBERING = {"no", "nr", "num", "number", "code", "name", "#", "index"}
# These name someone only with a word for a number: `PT` alone is a clotting time.
_NUMBERED_PEOPLE = {"pt", "pat"}
_NUMBERED_SAMPLES = {"lab", "serial", "run", "biopsy", "hospital", "study"}
_INSTITUTIONS = {"hospital", "centre", "center", "institution", "institute", "clinic", "laboratory", "batch"}
_SITE_WORDS = {"site", "collection", "study", "recruitment", "recruiting", "enrolment", "enrollment"}
_SITE_WORDS |= {"clinical", "medical", "id", "name", "code"}

# What follows the patient in a replicate's id, plainest first: `309_1`, `S4-rep2`, `12a`.
_ENDINGS = (r"_\d\d?", r"-\d\d?", r"[_. -][A-Za-z]{0,9}_?\d\d?", r"[_. -][A-Za-z]", r"(?<=\d)[A-Za-z]")
# Project, site and participant. The participant's last letter numbers no replicate; a sample's code follows.
_TCGA = re.compile(r"TCGA[-._]\w\w[-._]\w{4}", re.IGNORECASE)
_PARTICIPANT = re.compile(r"[A-Z]{4}-[A-Z\d]{2}-[A-Z][A-Z\d]{3}")
_MANY_ENDINGS = 12
_EXTENSION = r"\.[A-Za-z]{2,4}"


def names_a_patient(column: str) -> bool:
    parts = set(words(column))
    nouns = parts - _ID - _NUMBERING
    return bool(nouns) and (nouns <= _PEOPLE or (nouns < parts and nouns <= _NUMBERED_PEOPLE))


def _names_a_sample(column: str) -> bool:
    parts = set(words(column))
    nouns = parts - _ID - _NUMBERING
    if not nouns:
        return bool(parts & (_ID | _SAMPLES))
    return nouns <= _SAMPLES or (nouns < parts and nouns <= _NUMBERED_SAMPLES)


def names_an_id(column: str) -> bool:
    parts = words(column)
    return bool(parts) and (parts[-1] in _ID or names_a_patient(column) or _names_a_sample(column))


def names_a_site(column: str, cells: Collection[str]) -> bool:
    """`site` alone is as often a place in the body, so its values must speak of sites too."""
    parts = set(words(column))
    if parts - {"redcap"} == {"data", "access", "group"}:  # REDCap's name for a centre
        parts = {"centre"}
    if not parts <= _INSTITUTIONS | _SITE_WORDS:
        return False
    values = {key(cell) for cell in cells if not is_gap(cell)}
    if not 2 <= len(values) <= min(50, len(cells) / 5):
        return False
    if parts & _INSTITUTIONS or ("site" in parts and len(parts) > 1):
        return True
    return parts == {"site"} and all(set(words(value)) & (_INSTITUTIONS | {"site"}) for value in values)


def id_columns(sheet: Table) -> list[str]:
    """Columns named like ids, a manifest's files, and a first column of codes, whatever its language."""
    first = next(name for position, name in enumerate(sheet.header) if any(sheet.text(position)))
    return [
        name
        for position, name in enumerate(sheet.header)
        if (names_an_id(name) and not sheet.holds_fractions(position))
        or key(name) == "file"
        or (name == first and _holds_codes(sheet.text(position)))
    ]


def _holds_codes(cells: list[str]) -> bool:
    codes = [cell for cell in dict.fromkeys(cells) if cell][:1000]
    is_varied = len(codes) == len(cells) or (
        len(codes) >= 12 and all(re.search(r"\d", code) for code in codes)
    )
    return is_varied and bool(np.isinf(parse_numbers(codes, ".")).all()) and not any(map(is_date, codes))


def is_unique(cells: Sequence[str]) -> bool:
    return len(set(map(key, cells)) - {""}) == len(cells)


def repeats_like_patients(column: str, cells: Sequence[str]) -> bool:
    """Whether some values of an id column repeat, though they are too many for a category."""
    counts = Counter(key(cell) for cell in cells if not is_gap(cell))
    if names_a_patient(column):
        return 3 <= len(counts) < counts.total() and counts.total() > len(cells) / 3
    fewest = max(8, len(cells) / (30 if _names_a_sample(column) else 6))
    return fewest <= len(counts) < counts.total() and counts.total() >= 0.8 * len(cells)


def replicate_pattern(column: str, ids: Sequence[str]) -> str | None:
    """The pattern that takes the patient out of ids such as `309_1` and `309_2`, if they are like that."""
    names = set(filter(None, ids))
    barcodes = {name: match[0] for name in names if (match := _TCGA.match(name))}
    if len(set(barcodes.values())) < len(barcodes):
        return f"(?i)^({_TCGA.pattern}|.+)"
    names -= set(barcodes)
    if names_a_patient(column):
        names = {name for name in names if not _PARTICIPANT.fullmatch(name)}
    end = f"{_EXTENSION}$" if all(re.search(f"{_EXTENSION}$", name) for name in names) else "$"
    patients = {}
    for ending in _ENDINGS:
        search = re.compile(ending + end).search
        matches = [match for name in names if (match := search(name, 1))]
        stems = Counter(match.string[: match.start()] for match in matches)
        stems.update(names - {match.string for match in matches})
        shared = [count for count in stems.values() if count > 1]
        if len(shared) < 4 or sum(shared) < len(names) / 10:
            continue
        # Replicates are counted from the same start. The last places of serial codes, as in `A13E`, are not.
        endings = Counter(match[0] for match in matches if stems[match.string[: match.start()]] > 1)
        if len(endings) >= _MANY_ENDINGS and max(endings.values()) <= len(shared) / 2:
            continue
        # A few long, uneven series number the patients of hospitals; endings that hardly recur are serials.
        is_even = len(shared) >= 8 and max(Counter(shared).values()) >= 0.8 * len(shared)
        if (is_even or median(shared) <= len(shared)) and len({m[0] for m in matches}) <= 2 * max(shared):
            part = ending if len(matches) == len(names) else f"(?:{ending})?"
            patients[f"^(.+?){part}{end}"] = len(stems)
    return min(patients, key=patients.__getitem__, default=None)
