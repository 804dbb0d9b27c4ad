"""What a search found: the out-of-fold scores of the candidates that ran in every fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import splits_of
from aliquot.evidence.scores import Scores
from aliquot.search.candidates import Candidate
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import COVARIATES

if TYPE_CHECKING:
    from aliquot.search.engine import Engine

FOR_COMPARISON, HOLDS_ROWS = "for comparison", "holds training rows"


class _Record(msgspec.Struct):
    candidates: tuple[Candidate, ...]
    embedding_rows: tuple[str, ...]
    failures: dict[str, str]
    notes: dict[str, dict[str, int]]


@dataclass(frozen=True)
class SearchResult:
    candidates: tuple[Candidate, ...]
    embedding_rows: tuple[str, ...]  # names of those that hold training rows
    failures: dict[str, str]  # name of a candidate that was left out: why
    notes: dict[str, dict[str, int]]  # name: what its steps noted, and in how many folds
    raw: FloatArray  # candidates x repeats x samples x columns
    folds: IntArray  # repeats x samples

    def candidate(self, name: str) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.name == name)

    def why_barred(self, name: str) -> str:
        """Of a candidate that was not eligible."""
        return FOR_COMPARISON if self.candidate(name).compare_only else HOLDS_ROWS

    def scores(self, cohort: Cohort, allow_training_rows: bool) -> Scores:
        barred = () if allow_training_rows else self.embedding_rows
        eligible = np.array([not each.compare_only and each.name not in barred for each in self.candidates])
        if not eligible.any():
            raise InputError(
                "Every candidate embeds training rows, so none may be shipped. Add another model, or set "
                "decision.allow_training_rows to true in params.yaml."
            )
        positions = list(enumerate(self.candidates))
        return Scores(
            tuple(candidate.name for candidate in self.candidates),
            self.raw,
            self.folds,
            cohort.target,
            cohort.labels,
            cohort.groups,
            eligible,
            preferred=next((position for position, each in positions if each.preferred), None),
            baseline=next((position for position, each in positions if each.baseline), None),
            frugal=next((at for at, each in positions if each.leads and each.alone == COVARIATES), None),
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        record = _Record(self.candidates, self.embedding_rows, self.failures, self.notes)
        (folder / "candidates.json").write_bytes(msgspec.json.format(msgspec.json.encode(record)))
        np.save(folder / "probabilities.npy", self.raw)
        np.save(folder / "folds.npy", self.folds)

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = msgspec.json.decode((folder / "candidates.json").read_bytes(), type=_Record)
        return cls(
            **msgspec.structs.asdict(record),
            raw=np.load(folder / "probabilities.npy"),
            folds=np.load(folder / "folds.npy"),
        )


def search(
    engine: "Engine",
    candidates: Sequence[Candidate],
    folds: IntArray,
    title: str = "Searching",
    keep: int = 0,
) -> SearchResult:
    """Score the candidates out of fold. One that fails in any fold is left out, also of averages."""
    splits = splits_of(folds)
    repeat_of = [repeat for repeat, assigned in enumerate(folds) for _ in np.unique(assigned)]
    members = [member for candidate in candidates for member in candidate.members]
    results = engine.score([*candidates, *members], splits, title, keep)
    failed = [
        (candidate, failure)
        for candidate, by_split in zip([*candidates, *members], results, strict=True)
        if (failure := next((result.failure for result in by_split if result.failure), None))
    ]
    failures = {candidate.name: failure for candidate, failure in failed}
    unsound = [candidate for candidate, _ in failed]  # not by name, which members of several averages share
    kept, tables, notes = [], [], {}
    for candidate, by_split in zip(candidates, results, strict=False):
        if any(result.failure for result in by_split):
            continue
        sound = tuple(member for member in candidate.members if member not in unsound)
        kept.append(msgspec.structs.replace(candidate, members=sound))
        tables.append(np.empty((*folds.shape, engine.cohort.target.output.width)))
        for repeat, split, result in zip(repeat_of, splits, by_split, strict=True):
            tables[-1][repeat, split.test] = result.scores
        if counts := Counter(note for result in by_split for note in result.notes):
            notes[candidate.name] = dict(counts)
    if all(candidate.compare_only for candidate in kept):
        causes = " ".join(list(dict.fromkeys(failures.values()))[:3])
        raise InputError(f"Every candidate failed in some fold. {causes} See `candidates` in params.yaml.")
    embedding_rows = tuple(candidate.name for candidate in kept if candidate.embeds_rows())
    return SearchResult(tuple(kept), embedding_rows, failures, notes, np.array(tables), folds)
