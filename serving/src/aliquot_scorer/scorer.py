"""Samples in, results out. Every interface scores through this class."""

import math
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, Self

import msgspec
import numpy as np
import onnxruntime

from aliquot_scorer.arrays import INPUT, OUTPUT, FloatArray
from aliquot_scorer.bundle import GRAPH, Bundle, damaged, read_bundle
from aliquot_scorer.errors import InputError
from aliquot_scorer.intake import Intake, Item
from aliquot_scorer.kinds.base import Batch, NamedFile, Sample
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.names import Place, called
from aliquot_scorer.targets.classes import decide
from aliquot_scorer.tree_roots import for_this_runtime
from aliquot_scorer.trial import TOLERANCE, trial_rows

Status = Literal["ok", "uncertain", "unfamiliar", "refused"]


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    status: Status
    prediction: str = ""  # a refused sample has none, and no probabilities
    probabilities: dict[str, float] = {}
    reason: str | None = None  # why the sample is unfamiliar or refused
    identified: bool = True  # false if `id` only says where the sample stood, as `row 269` does


class Answer(NamedTuple):
    prediction: str
    status: Status
    reason: str | None = None


class ScoredBatch(msgspec.Struct, gc=False):
    """A batch's results. Most samples share a few answers, which is quicker than one `Result` a sample."""

    classes: tuple[str, ...]
    ids: list[str]
    scores: FloatArray
    answers: list[Answer]
    picks: list[int]  # each sample's position in `answers`

    def part(self, start: int, stop: int) -> "ScoredBatch":
        rows = slice(start, stop)
        return ScoredBatch(self.classes, self.ids[rows], self.scores[rows], self.answers, self.picks[rows])

    def results(self) -> list[Result]:
        shares = map(dict, map(zip, repeat(self.classes), self.scores.tolist()))
        answers = map(self.answers.__getitem__, self.picks)
        return [
            Result(
                str(name),
                status,
                prediction,
                {} if status == "refused" else probabilities,
                reason,
                type(name) is not Place,
            )
            for name, probabilities, (prediction, status, reason) in zip(
                self.ids, shares, answers, strict=True
            )
        ]


class Scorer:
    """A loaded bundle. It may be used from several threads."""

    def __init__(self, bundle: Bundle, version: str | None = None) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        self.version = version or bundle.digest[:12]
        self.preparation = self.manifest.preparation
        self.columns = self.preparation.columns()
        self.classes = self.manifest.classes
        statuses: tuple[Status, ...] = ("ok", "uncertain")
        self._familiar = [Answer(name, status) for name in self.classes for status in statuses]
        self._study_id = self.manifest.id_column or Reading.of(self.preparation).study_id
        self._plain = self.intake()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers are the parallelism
        options.log_severity_level = 4
        graph = for_this_runtime(bundle.graph)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    @classmethod
    def load(cls, path: str | PathLike[str], version: str | None = None) -> Self:
        """Read a bundle's folder and try its graph. Without a `version`, it is known by its content hash."""
        bundle = read_bundle(folder := Path(path))
        extra = bundle.manifest.extra
        if not all(map(find_spec, bundle.manifest.preparation.traits.modules)):
            raise InputError(
                f'The bundle {folder} needs the scorer\'s extra {extra!r}: pip install "./serving[{extra}]"'
            )
        try:
            scorer = cls(bundle, version)
            rows = trial_rows(bundle.manifest.novelty)
            trial = scorer.outputs(rows)
        except InputError:
            raise
        except Exception as error:  # onnxruntime's errors share no other base
            raise damaged(folder, f"{GRAPH} does not run ({error})") from None
        if trial.shape != (len(rows), len(scorer.classes)) or not np.allclose(
            trial.sum(axis=1), 1, atol=1e-4
        ):
            raise damaged(folder, f"{GRAPH} does not give one probability for each class")
        answers = np.array(bundle.manifest.answers)
        if answers.size and (answers.shape != trial.shape or np.abs(trial - answers).max() > TOLERANCE):
            raise InputError(
                f"With onnxruntime {onnxruntime.__version__}, the bundle {folder} does not give the answers "
                "that it recorded at export. Install the release in its MLflow model's requirements.txt."
            )
        return scorer

    def intake(self, id_column: str | None = None, keep_going: bool = False) -> Intake:
        """`id_column` names the samples. With `keep_going` a bad one is refused, and the rest are scored."""
        width, patient = len(self.columns.names), self.manifest.patient_column
        return Intake(self.preparation, Reading(width, keep_going, id_column, self._study_id, patient))

    def prepare(
        self, samples: Sequence[Sample], id_column: str | None = None, keep_going: bool = False
    ) -> Batch:
        intake = self.intake(id_column, keep_going) if id_column or keep_going else self._plain
        return intake.samples(samples)

    def predict(
        self, samples: Sequence[Sample] | Sample, *, id_column: str | None = None, keep_going: bool = False
    ) -> list[Result]:
        """Score samples in the form that `POST /predict` takes."""
        given = [samples] if isinstance(samples, Mapping) else samples
        return self.score(self.prepare(given, id_column, keep_going))

    def predict_file(
        self,
        path: str | PathLike[str],
        axis: str | PathLike[str] | None = None,
        *,
        id_column: str | None = None,
        keep_going: bool = False,
    ) -> Iterator[Result]:
        """Score a file, folder or manifest in batches. `axis` has wavenumbers for spectra that have none."""
        intake = self.intake(id_column, keep_going)
        items = intake.items([(Path(path), str(path))], (Path(axis), str(axis)) if axis else None)
        for item in items:
            for batch in intake.batches(item, len(items) > 1):
                yield from self.score(batch)

    def prepare_file(
        self,
        file: NamedFile,
        axis: NamedFile | None,
        id_column: str | None = None,
        keep_going: bool = False,
        is_one_of_several: bool = False,
    ) -> Iterator[Batch]:
        """This file alone: a manifest is not followed, for an upload's could name any file of the server."""
        return self.intake(id_column, keep_going).batches(Item(*file, axis), is_one_of_several)

    def outputs(self, matrix: FloatArray) -> FloatArray:
        """Samples x classes, from prepared rows."""
        return self._session.run([OUTPUT], {INPUT: matrix})[0]

    def score(self, batch: Batch) -> list[Result]:
        return self.score_batch(batch).results()

    def score_batch(self, batch: Batch) -> ScoredBatch:
        probabilities = self.outputs(batch.matrix)
        picks = decide(probabilities, self.manifest.threshold, self.manifest.cutoffs)
        answers = self._familiar.copy()
        reasons = {**self.manifest.novelty.reasons(batch.matrix, self.columns), **batch.unfamiliar}
        for row, reason in (reasons | dict(batch.refusals) if batch.refusals else reasons).items():
            if row in batch.refusals:
                answer, probabilities[row] = Answer("", "refused", reason), np.nan
            elif math.isnan(probabilities[row, 0]):
                reason = f"The values of {called(batch.ids[row])} cannot be scored: {reason}. Check them."
                if not batch.keeps_going:
                    raise InputError(reason)
                answer = Answer("", "refused", reason)
            else:
                answer = Answer(answers[picks[row]].prediction, "unfamiliar", reason)
            picks[row] = len(answers)
            answers.append(answer)
        return ScoredBatch(self.classes, batch.ids, probabilities, answers, picks)
