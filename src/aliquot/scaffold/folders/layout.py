"""What the levels of a folder mean. Where two readings fit, the user chooses."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key

CLASS, PATIENT, SITE, BOTH, ANY = "class", "patient", "site", "class_patient", "any"
_MOST_CLASSES = 12
_NUMBERED = re.compile(r"(.*?[^\s_.])(?:[\s_.]+(?:[PS]|Pt|ID)?|(?<!\d))(\d+[A-Z]{0,2})", re.IGNORECASE)
_GRADES = {"grade", "stage", "class", "group", "type", "gleason", "score"}
_PEOPLE = {"p", "s", "pt", "pat", "patient", "subject", "case", "donor", "mouse", "rat", "sample", "slide"}
_OCCASIONS = {"rep", "replicate", "spot", "point", "scan", "run", "batch", "plate", "day", "week", "visit"}
_OCCASIONS |= {"fold", "site", "centre", "center", "hospital", "session", "map", "level"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "external", "holdout"}
_DEEP_LAYOUTS = ("class/patient", "patient/class", "site/class/patient", "any/class")
_CHOOSE = "Say what the folders' levels are with --layout"


def stated(text: str) -> tuple[str, ...]:
    """The levels of `site/class/patient`, from the top. A last level `file` goes without saying."""
    levels = tuple(text.lower().replace("\\", "/").strip("/").removesuffix("/file").split("/"))
    roles = Counter(role for level in levels if level != ANY for role in level.split("_"))
    if not {*levels} <= {CLASS, PATIENT, SITE, BOTH, ANY} or not roles[CLASS] or max(roles.values()) > 1:
        raise InputError(
            f"--layout {text!r} is no layout. Name the folders' levels from the top, as in class/patient: "
            f"{CLASS} or {BOTH} once, and perhaps {PATIENT}, {SITE}, and {ANY} for a level without meaning."
        )
    return levels


def recognised(files: Sequence[PurePosixPath], name: str) -> tuple[str, ...]:
    """The only levels that fit the files' paths."""
    paths = [file.parent.parts for file in files]
    shared = 0
    while all(len(path) > shared and path[shared] == paths[0][shared] for path in paths):
        shared += 1
    paths = [path[shared:] for path in paths]
    if not all(paths):
        cause = f"{files[paths.index(())].as_posix()!r} is in no class's folder" if any(paths) else ""
        raise InputError(
            f"{name}: {cause or 'its samples are in one folder, which tells no classes'}. Put each class in "
            "a folder of its own, or give a sample sheet with --samples SHEET --label COLUMN. If one table "
            "holds the cohort, give that file to --data."
        )
    if levels := _levels(paths):
        return (ANY,) * shared + levels
    above = f"{ANY}/" * shared
    examples = listing(sorted({file.parent.as_posix() for file in files}), 4)
    depths = set(map(len, paths))
    if len(depths) > 1 and 1 in depths:
        shallow = files[list(map(len, paths)).index(1)].as_posix()
        raise InputError(
            f"{name}: {shallow!r} lies straight in its folder, and other samples lie in folders below. Give "
            f"every patient a folder, or use --layout {above}{CLASS} if those folders mean nothing."
        )
    options = (
        f"{above}{CLASS} if each is a class, or {above}{BOTH} if each is a class and a patient's number"
        if depths == {1}
        else "such as " + ", ".join(above + each for each in _DEEP_LAYOUTS)
    )
    raise InputError(
        f"{name}: the folders {examples} can be read in more than one way. {_CHOOSE}: {options}. "
        "If the classes are in a sample sheet, give --samples SHEET --label COLUMN."
    )


def read(file: PurePosixPath, levels: Sequence[str], name: str) -> dict[str, str]:
    """The class that the file's folders name, and perhaps its patient and site."""
    folders = file.parent.parts
    if len(folders) < len(levels):
        raise InputError(
            f"{name}: {file.as_posix()!r} lies in too few folders for the layout {'/'.join(levels)}. "
            "Move it, or correct --layout."
        )
    roles = {level: folder for level, folder in zip(levels, folders, strict=False) if level != ANY}
    if folder := roles.pop(BOTH, None):
        if not (stem := _stem(folder)):
            raise InputError(
                f"{name}: the folder {folder!r} is not named by a class and a number, as in 'control_07'. "
                "Rename it, or move it away."
            )
        roles |= {CLASS: stem, PATIENT: folder}
    return roles


def _levels(paths: Sequence[tuple[str, ...]]) -> tuple[str, ...] | None:
    tops, depths = {path[0] for path in paths}, set(map(len, paths))
    stems = Counter(key(_stem(top)) for top in tops)
    if not _SPLITS.isdisjoint(map(key, tops)) or not _OCCASIONS.isdisjoint(stems):
        return None
    if "" not in stems and len(stems) > 1 and min(stems.values()) > 1:
        # `AD_1`, `AD_2`, `MCI_1` and `MCI_2` may as well be four classes.
        is_clear = len(tops) > _MOST_CLASSES or (depths == {1} and min(stems.values()) > 2)
        # In `P01_2`, the number is a replicate's.
        numbered = _series(stem for stem in stems if stem[-1].isdigit())
        are_classes = len(stems) <= _MOST_CLASSES and numbered <= _GRADES
        return (BOTH,) if is_clear and are_classes and stems.keys().isdisjoint(_PEOPLE | _GRADES) else None
    if len(tops) > _MOST_CLASSES or _series(tops) - _GRADES or sum(top.isdigit() for top in tops) > 5:
        return None
    if depths == {1}:
        return (CLASS,)
    return (CLASS, PATIENT) if 1 not in depths and _are_patients({path[:2] for path in paths}) else None


def _series(names: Iterable[str]) -> set[str]:
    """The stems that several of the names number."""
    return {stem for stem, count in Counter(key(_stem(name)) for name in names).items() if stem and count > 1}


def _are_patients(pairs: Collection[tuple[str, ...]]) -> bool:
    """Whether the second level holds numbered codes: no subtypes, no sides, no replicates."""
    classes = defaultdict(set)
    for top, folder in pairs:
        classes[key(folder)].add(top)
    words = {word for folder in classes for word in re.findall(r"[^\W\d_]+", folder)[:1]}
    coded = sum(any(map(str.isdigit, folder)) for folder in classes)
    is_series = len({re.sub(r"\d+", "", folder) for folder in classes}) <= len(classes) / 2
    recur = sum(len(tops) > 1 for tops in classes.values()) > len(classes) / 2
    return (
        coded >= 0.8 * len(classes)
        and len(classes) > len({top for top, _ in pairs})
        and words.isdisjoint(_OCCASIONS | _GRADES - {"class", "group"})
        and (is_series or not recur)
    )


def _stem(folder: str) -> str:
    """`COV-` of `COV-_07`, and `benign` of `benign-07`. Empty if no number follows."""
    if folder.isdigit() or not (match := _NUMBERED.fullmatch(folder)):
        return ""
    return match[1].removesuffix("-") if match.end(1) == match.start(2) else match[1]
