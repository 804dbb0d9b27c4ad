"""Scores a model on some patients, and sums many such evaluations up as Evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aliquot.evidence.patients import Patients
from aliquot.targets.classes.assessment import Evidence, Performance
from aliquot.targets.classes.curves import curves, roc_curves, sets
from aliquot.targets.classes.performance import performance, typical
from aliquot.targets.classes.statistics import (
    Statistics,
    call_statistics,
    confusion_of,
    risk_statistics,
    set_statistics,
    stack,
)
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

Part = str | tuple[str, str]  # "overall", "per patient", or a subgroup's column and level
Evaluation = dict[Part, Statistics]


def affordable_draws(patients: Patients) -> int:
    """Fewer in a large cohort, where a draw is slow and the intervals are narrow."""
    return int(np.clip(2e6 // (len(patients.labels) * patients.width), 200, 500))


@dataclass(frozen=True)
class Evaluator:
    patients: Patients
    classes: Sequence[str]
    subgroups: Mapping[str, StrArray]
    prevalence: float | None  # at which to state predictive values and net benefit; of two classes only

    def evaluate(
        self,
        who: IntArray,
        probabilities: FloatArray,
        threshold: float | None,
        cutoffs: Sequence[float] | None,
    ) -> Evaluation:
        """The statistics of the patients `who`, given repeats x `patients.rows_of(who)` x classes."""
        evaluated: Evaluation = {}
        for part, own, labels in self._parts(who, probabilities):
            evaluated[part] = call_statistics(own, labels, threshold, curves=isinstance(part, str))
            if part == "overall":
                evaluated[part] |= risk_statistics(own, labels, 10 if len(self.patients) >= 150 else 5)
                evaluated[part] |= set_statistics(own, labels, cutoffs) if cutoffs else {}
        return evaluated

    def calls(
        self, probabilities: FloatArray, threshold: float | None, cutoffs: Sequence[float]
    ) -> Evaluation:
        """Only what the threshold and cut-offs decide, given repeats x all samples x classes."""
        everyone = np.arange(len(self.patients))
        evaluated: Evaluation = {
            part: {"confusion": confusion_of(own, labels, threshold)}
            for part, own, labels in self._parts(everyone, probabilities[:, self.patients.rows_of(everyone)])
        }
        evaluated["overall"] |= set_statistics(probabilities, self.patients.labels, cutoffs)
        return evaluated

    def evidence(self, draws: Sequence[Evaluation], exact: Evaluation | None = None) -> Evidence:
        """Sum up the draws. A frozen model's figures are `exact`: its evaluation on the whole cohort."""
        stacked = {part: stack(evaluated[part] for evaluated in draws) for part in draws[0]}

        def of(part: Part, patients: Patients, prevalence: float | None) -> Performance:
            return performance(
                stacked[part], exact[part] if exact else None, patients, self.classes, prevalence
            )

        per_patient, patient_roc = None, {}
        if self._pure is not None:
            labels = self.patients.table[self._pure].argmax(axis=1)
            singles = Patients(labels, np.arange(len(labels)), self.patients.width)
            per_patient = of("per patient", singles, self.prevalence)
            means = stacked["per patient"]
            patient_roc = roc_curves(
                means, exact["per patient"] if exact else typical(means, singles), self.classes
            )
        subgroups: dict[str, dict[str, Performance]] = {column: {} for column in self.subgroups}
        for (column, level), members in self._levels.items():
            subgroups[column][level] = of((column, level), self.patients.among(np.flatnonzero(members)), None)
        overall = stacked["overall"]
        centre = exact["overall"] if exact else typical(overall, self.patients)
        return Evidence(
            overall=of("overall", self.patients, self.prevalence),
            per_patient=per_patient,
            subgroups=subgroups,
            curves=curves(overall, centre, self.patients, self.classes, self.prevalence),
            sets=sets(overall, centre, self.patients, self.classes, bool(exact))
            if "coverage" in overall
            else None,
            patient_roc=patient_roc,
        )

    def _parts(self, who: IntArray, probabilities: FloatArray) -> Iterator[tuple[Part, FloatArray, IntArray]]:
        """Each part with its probabilities and labels."""
        rows = self.patients.rows_of(who)
        labels = self.patients.labels[rows]
        yield "overall", probabilities, labels
        if self._pure is not None:
            sizes, pure = self.patients.sizes[who], self._pure[who]
            starts = np.cumsum(sizes) - sizes
            means = np.add.reduceat(probabilities, starts, axis=1) / sizes[:, None]
            yield "per patient", means[:, pure], labels[starts][pure]
        for part, members in self._levels.items():
            inside = np.flatnonzero(members[rows])
            yield part, probabilities.take(inside, 1), labels[inside]

    @cached_property
    def _pure(self) -> BoolArray | None:
        """Patients with one label; None unless they are five, have replicates and hold each class twice."""
        table, sizes = self.patients.table, self.patients.sizes
        pure = table.max(axis=1) == sizes
        enough = (table[pure] > 0).sum(axis=0) >= np.minimum(self.patients.per_class, 2)
        return pure if enough.all() and pure.sum() >= FEWEST_PATIENTS and (sizes[pure] > 1).any() else None

    @cached_property
    def _levels(self) -> dict[tuple[str, str], BoolArray]:
        return {
            (column, str(level)): values == level
            for column, values in self.subgroups.items()
            for level in np.unique(values)
        }
