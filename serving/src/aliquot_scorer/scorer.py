"""Samples in, results out. Every interface scores through this class."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import onnxruntime

from aliquot_scorer.arrays import INPUT, OUTPUT, RAW, FloatArray
from aliquot_scorer.bundle import GRAPH, Bundle, damaged, read_bundle
from aliquot_scorer.errors import InputError
from aliquot_scorer.intake import Intake, Paths
from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds.base import Batch, Sample
from aliquot_scorer.kinds.blocks.intake import BlocksIntake
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.movement import moved, warn_of, watched
from aliquot_scorer.names import called
from aliquot_scorer.pool import Pool, without_units
from aliquot_scorer.scored import ScoredBatch as ScoredBatch
from aliquot_scorer.scored import ScoredUnits
from aliquot_scorer.targets.base import AnswerText, DecisionRule, Result
from aliquot_scorer.tree_roots import for_this_runtime
from aliquot_scorer.trial import TOLERANCE, trial_rows
from aliquot_scorer.units import UNIT, UnitNames


class Scorer:
    """A loaded bundle. It may be used from several threads.

    Parameters
    ----------
    bundle : Bundle
        As `read_bundle` gives it. `Scorer.load` reads a folder, and also tries its graph.
    version : str, optional
        The name by which answers know the model. By default, the start of its content hash.
    """

    def __init__(self, bundle: Bundle, version: str | None = None) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        self.version = version or bundle.digest[:12]
        self.preparation = self.manifest.preparation
        self.columns = self.preparation.columns()
        self.rule: DecisionRule = self.manifest.target
        self.classes: tuple[str, ...] = getattr(self.rule, "classes", ())
        self.blocks = self.preparation.blocks if isinstance(self.preparation, BlocksPreparation) else ()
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
            scorer.preparation.load()
            rows = trial_rows(bundle.manifest.novelty)
            trial = scorer.outputs(rows)
            if bundle.manifest.unit:
                scorer.raw(rows)
        except InputError:
            raise
        except Exception as error:  # onnxruntime's errors share no other base
            raise damaged(folder, f"{GRAPH} does not run ({error})") from None
        if fault := scorer.rule.fault(trial) if len(trial) == len(rows) else "a row for each sample":
            raise damaged(folder, f"{GRAPH} does not give {fault}")
        answers = np.array(bundle.manifest.answers)
        if answers.size and (answers.shape != trial.shape or np.abs(trial - answers).max() > TOLERANCE):
            raise InputError(
                f"With onnxruntime {onnxruntime.__version__}, the bundle {folder} does not give the answers "
                "that it recorded at export. Install the release in its MLflow model's requirements.txt."
            )
        return scorer

    def intake(
        self,
        id_column: str | None = None,
        keep_going: bool = False,
        pools: bool = False,
        unit: str | None = None,
        unit_column: str | None = None,
    ) -> Intake:
        """`id_column` names the samples. With `keep_going` a bad one is refused, and the rest are scored.

        With `pools`, batches tell each sample's unit, if the model has units. `unit` names that of all, and
        `unit_column` a column to read them from in place of the study's.
        """
        width, patient = len(self.columns.names), self.manifest.patient_column
        reading = Reading(width, keep_going, id_column, self._study_id, patient, self.manifest.site_column)
        if (unit is not None or unit_column is not None) and not self.manifest.unit:
            raise without_units("Naming a unit")
        if unit is not None and not unit.strip():
            raise InputError("The unit's name is empty. Give one.")
        if self.manifest.unit and (pools or unit):
            has_key = UNIT not in self.columns.names  # else it is one of the model's inputs
            names = self.manifest.unit.names
            if unit_column and key(unit_column) != key(names.column or ""):
                names = UnitNames(unit_column)
            reading = replace(reading, units=names, has_unit_key=has_key)
        return (BlocksIntake if self.blocks else Intake)(self.preparation, reading, unit and unit.strip())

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
        batch = self.prepare(given, id_column, keep_going)
        warn_of(moved(self, batch))
        return self.score(batch)

    def predict_file(
        self,
        path: Paths,
        axis: str | PathLike[str] | None = None,
        *,
        id_column: str | None = None,
        keep_going: bool = False,
    ) -> Iterator[Result]:
        """Score a file, folder or manifest in batches. `axis` has wavenumbers for spectra that have none.

        A model of several blocks also takes a path for each, by the block's name.
        """
        for batch in watched(self, self.intake(id_column, keep_going).of_path(path, axis)):
            yield from self.score(batch)

    def predict_units(
        self,
        data: Sequence[Sample] | Paths,
        axis: str | PathLike[str] | None = None,
        *,
        unit: str | None = None,
        id_column: str | None = None,
        keep_going: bool = False,
    ) -> list[Result]:
        """One result for each unit that samples, or a file, folder or manifest, declare.

        `unit` declares all of it as one. A sample of no unit is an error.
        """
        intake = self.intake(id_column, keep_going, True, unit)
        is_path = isinstance(data, str | PathLike | Mapping)
        return self.score_units(intake.of_path(data, axis) if is_path else [intake.samples(data)])  # type: ignore[arg-type]

    def score_units(self, batches: Iterable[Batch]) -> list[Result]:
        """Of batches from an intake that `pools`."""
        pool = Pool(self)
        for batch in watched(self, batches):
            self.score_into(pool, batch)
        return self.answer(pool).results()

    def score_into(self, pool: Pool, batch: Batch) -> ScoredBatch:
        pool.require_units(batch)
        pool.add(batch, scored := self.score_batch(batch), refuse_strays=True)
        return scored

    def answer(self, pool: Pool) -> ScoredUnits:
        return pool.answers()

    def table(
        self, results: Iterable[Result], of_units: bool = False
    ) -> tuple[list[str], Iterator[tuple[object, ...]]]:
        """A header, whose last column is the reason, and a row for each result. NaN is an empty number."""
        cells, blank = self.rule.cells, [None, *[math.nan] * len(self.rule.columns)]

        def row(each: Result) -> tuple[object, ...]:
            middle = blank if each.status == "refused" else (each.prediction, *cells(each))
            counts = (each.samples, each.left_out) if of_units else ()
            missing = (" ".join(each.missing),) if self.blocks else ()
            return each.id, *middle, *counts, each.status, *missing, each.reason

        counts = ["samples", "left_out"] * of_units
        missing = ["missing"] * bool(self.blocks)
        return ["id", "prediction", *self.rule.columns, *counts, "status", *missing, "reason"], map(
            row, results
        )

    def outputs(self, matrix: FloatArray) -> FloatArray:
        """Samples x `rule.outputs`, from prepared rows."""
        return self._session.run([OUTPUT], {INPUT: matrix})[0]

    def raw(self, matrix: FloatArray) -> FloatArray:
        """The same before calibration, which is what a unit pools."""
        return self._session.run([RAW], {INPUT: matrix})[0]

    def score(self, batch: Batch) -> list[Result]:
        return self.score_batch(batch).results()

    def score_batch(self, batch: Batch) -> ScoredBatch:
        reasons = {  # first, while the processor's cache holds the matrix
            **self.manifest.novelty.reasons(batch.matrix, self.columns, self.preparation.advice),
            **batch.unfamiliar,
        }
        scores = self.outputs(batch.matrix)
        picks, answers = self.rule.decide(scores), list(self.rule.answers)
        if lacking := self.preparation.lacking(batch.matrix):
            whys = {
                row: why for row, names in lacking.items() if (why := self.preparation.why_lacking(names))
            }
            reasons |= {row: f"{reasons[row]}; {why}" if row in reasons else why for row, why in whys.items()}
        for row, reason in (reasons | dict(batch.refusals) if batch.refusals else reasons).items():
            if row in batch.refusals:
                answer, scores[row] = AnswerText("", "refused", reason), np.nan
            elif math.isnan(scores[row, 0]):
                reason = f"The values of {called(batch.ids[row])} cannot be scored: {reason}. Check them."
                if not batch.keeps_going:
                    raise InputError(reason)
                answer = AnswerText("", "refused", reason)
            else:
                answer = AnswerText(answers[picks[row]].prediction, "unfamiliar", reason)
            picks[row] = len(answers)
            answers.append(answer)
        return ScoredBatch(self.rule, batch.ids, scores, answers, picks, missing=lacking)
