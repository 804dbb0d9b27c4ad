"""Which of a file's columns are samples, and not its dark frame, its raw counts or their spread."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations, permutations

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError, listing

_FEW = 8  # more columns than these, without a telling word, are no instrument's stages of one measurement
_LARGEST_SPREAD = 0.4  # of its spectrum; replicates seldom differ so much
# The first role that one of a title's words has is the column's.
_ROLES = {
    role: re.compile(rf"\b(?:{words})\b")
    for role, words in {
        "spread": r"sd|std|stdd?ev|dev|deviation|sem|se|err|errors?|sigma|variance|uncertainty|noise",
        "processed": r"(?:pre)?processed|corrected|corr|subtracted",
        "frame": r"dark|background|bg|bkg|bkgd|reference|ref",
        "raw": r"raw|unprocessed|uncorrected",
        "derived": r"mean|average|avg|median|baseline|blank|fit|fitted|residuals?|"
        r"smooth|smoothed|normali[sz]ed",
    }.items()
}


def sample_columns(titles: Sequence[str], values: FloatArray, name: str, choice: str | None) -> list[int]:
    """`values` has a column for each of the `titles`. A file of plain samples needs no `choice` to fit."""
    if choice and (chosen := matching(titles, choice)):
        return chosen
    roles = [_role(title) for title in titles]
    if len(set(roles)) <= 1 and not (choice and any(roles)):
        is_plain = _are_alike(titles) and not _may_hold_spreads(titles, values)
        if len(titles) <= 1 or (is_plain and not _holds_a_difference(values)):
            return list(range(len(titles)))
    elif not choice and (clear := _by_role(titles, roles)):
        return clear
    raise unclear(name, "columns of intensities", titles, choice)


def matching(titles: Sequence[str], choice: str) -> list[int]:
    """The titles that are the choice, else those that fit it as a pattern with `*`."""
    choice, titles = choice.casefold(), [title.casefold() for title in titles]
    exact = [at for at, title in enumerate(titles) if title == choice]
    return exact or [at for at, title in enumerate(titles) if fnmatchcase(title, choice.replace("[", "[[]"))]


def unclear(name: str, what: str, titles: Sequence[str], choice: str | None) -> InputError:
    if choice:
        return InputError(
            f"{name}: `prepare.spectra.column` is {choice!r}, but its {what} are {listing(titles, 12)}. "
            "Export it as the study's other files were, or correct the setting."
        )
    return InputError(
        f"{name}: it is not clear which of its {what} are samples: {listing(titles, 12)}. In a study, name "
        "one in `prepare.spectra.column`, or give '*' for all. To score it, keep the samples alone, under "
        "numbered titles."
    )


def _words(title: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title))).casefold()


def _role(title: str) -> str | None:
    words = _words(title)
    return next((role for role, pattern in _ROLES.items() if pattern.search(words)), None)


def _is_numbered(title: str) -> bool:
    return any(map(str.isdigit, title))


def _are_alike(titles: Sequence[str]) -> bool:
    """Whether the titles are those of a series: many, or all numbered, lettered, equal or absent."""
    is_lettered = all(len(_words(title)) <= 1 for title in titles)
    return len(titles) > _FEW or is_lettered or len(set(titles)) == 1 or all(map(_is_numbered, titles))


def _holds_a_difference(values: FloatArray) -> bool:
    """Whether one column is another less a third, as a corrected one is, whatever the titles' language."""
    values = values[np.isfinite(values).all(axis=1)]
    if not 3 <= values.shape[1] <= _FEW or not len(values):
        return False
    spread = values.std(axis=0)
    return any(
        np.abs(values[:, whole] - values[:, one] - values[:, other]).max() < min(spread[[one, other]]) / 20
        for trio in combinations(range(values.shape[1]), 3)
        for whole, one, other in permutations(trio)
    )


def _may_hold_spreads(titles: Sequence[str], values: FloatArray) -> bool:
    """Whether every second column is untitled, never negative, and far smaller than the one before it."""
    if len(titles) % 2 or not all(re.fullmatch(r"column \d+", title) for title in titles[1::2]):
        return False
    values = values[np.isfinite(values).all(axis=1)]
    sizes = np.linalg.norm(values, axis=0)
    return bool((values[:, 1::2] >= 0).all() and (sizes[1::2] < _LARGEST_SPREAD * sizes[::2]).all())


def _by_role(titles: Sequence[str], roles: Sequence[str | None]) -> list[int]:
    """The samples, if the other columns plainly serve them."""
    # B&W Tek adds ratios, absorbance and more, whether measured or not.
    if subtracted := [at for at, title in enumerate(titles) if _words(title) == "dark subtracted"]:
        return subtracted
    role = next((role for role in (None, "processed", "raw", "derived") if role in roles), "")
    kept = [at for at, own in enumerate(roles) if own == role]
    names = {titles[at] for at in kept}
    if not kept or not _are_alike([titles[at] for at in kept]):
        return []
    if role is not None:
        return kept if len({_words(name) for name in names}) == 1 else []
    for title, own in zip(titles, roles, strict=True):
        # `SD01` may be a rat, and `Baseline` a visit; `s1 SD` is the spread of `s1`.
        is_of_a_sample = own == "spread" and not names.isdisjoint(_parts(title))
        is_service = own in ("spread", "frame") and not _is_numbered(title)
        is_summary = len(kept) > 1 and _words(title) in ("mean", "average", "avg", "median")
        if own and not (is_of_a_sample or is_service or is_summary):
            return []
    return kept


def _parts(title: str) -> list[str]:
    """The title without its first word, and without its last."""
    return [re.sub(r"^[^\W_]+[\W_]+", "", title), re.sub(r"[\W_]+[^\W_]+\W*$", "", title[-200:])]
