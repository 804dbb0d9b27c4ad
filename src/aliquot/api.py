"""A study from Python. The command line goes through the same code."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from aliquot.runtime import launch
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError as InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from aliquot.monitoring.evaluation import Evaluation
    from aliquot.monitoring.labelled import LabelledFile
    from aliquot.monitoring.recalibration import Recalibration
    from aliquot.monitoring.withdrawal import Whereabouts
    from aliquot.tracking.registry import Registry
    from aliquot_scorer.ledger.audit import Audited
    from aliquot_scorer.ledger.outcomes import Receipt
    from aliquot_scorer.ledger.recording import RecordingScorer
    from aliquot_scorer.ledger.store import Ledger
    from aliquot_scorer.scorer import Scorer

Place = str | PathLike[str]


class Study:
    """A study's folder. Each method reads `params.yaml` afresh, so it may be edited between calls.

    Args:
        folder: The study's, or any folder inside it. `Study.create` makes a new one.

    >>> study = Study.create("thyroid", table, label="diagnosis", patient="patient")  # doctest: +SKIP
    >>> study.run()["auc"]  # doctest: +SKIP
    """

    def __init__(self, folder: Place = ".") -> None:
        self.root = StudyFolder.find(Path(folder)).root

    @classmethod
    def create(
        cls,
        folder: Place,
        data: "DataFrame | Place | None" = None,
        *,
        recipe: str = "auto",
        paper: bool = False,
        settings: Mapping[str, Any] | None = None,
        **columns: str | Sequence[str] | Mapping[str, Place],
    ) -> Self:
        """As `aliquot init`. `columns` are keys of `data`, or `layout`, and `settings` any key, dotted."""
        from aliquot.scaffold.create import create_study, data_settings

        with tempfile.TemporaryDirectory() as scratch:
            path = None if data is None else _as_file(data, Path(scratch))
            given = data_settings(path=path, **columns)
            given |= {tuple(key.split(".")): value for key, value in (settings or {}).items()}
            for line in create_study(Path(folder), recipe, paper, given):
                print(line)
        return cls(folder)

    @property
    def report(self) -> Path:
        return self._folder.report

    @property
    def monitor_page(self) -> Path:
        return self._folder.monitor_page

    @property
    def registry(self) -> "Registry":
        from aliquot.tracking.registry import Registry

        return Registry(self._folder)

    def check(self) -> dict[str, Any]:
        """Read the data and the settings, and fit nothing."""
        from aliquot.cohort.build import read_cohort
        from aliquot.cohort.effects import check_cohort_effects
        from aliquot.cohort.summary import summary
        from aliquot.search.plan import plan
        from aliquot.search.study_folds import study_folds
        from aliquot.study.effects import check_effects

        study = self._folder
        study.allow_own_code()
        check_effects(study.settings)
        cohort = read_cohort(study)
        check_cohort_effects(study, cohort)
        study_folds(cohort, study)
        return summary(cohort) | {"candidates": len(plan(cohort, study.settings.candidates))}

    def run(self) -> dict[str, Any]:
        """Run the stages that are out of date, and return `metrics.json`."""
        study = self._folder
        study.settings  # noqa: B018 (DVC would name a fault in params.yaml less clearly)
        launch.run_dvc(study)
        return json.loads(study.metrics.read_text(encoding="utf-8"))

    def promote(
        self,
        version: str | int = "challenger",
        reason: str = "",
        override: bool = False,
        tell: Callable[[str], None] = print,
        dry_run: bool = False,
    ) -> str:
        """Move `champion` through the gates, telling each one's verdict. Returns its version.

        A dry run raises the same error for a failed gate, but moves nothing.
        """
        from aliquot.monitoring.ledger import begun_ledger
        from aliquot.tracking.gates import promote

        registry = self.registry
        wanted = registry.resolve(str(version))
        promote(registry, wanted, reason, override, tell, dry_run, begun_ledger(registry.study))
        return wanted.number

    def rollback(self, reason: str = "", override: bool = False) -> str:
        """Make the previous champion the champion again. Returns its version."""
        from aliquot.tracking.history import roll_back

        return roll_back(self.registry, reason, override)

    def scorer(self, version: str | int | None = None) -> "Scorer":
        """A registered version's scorer: by default the champion's, or without one the challenger's."""
        from aliquot.tracking.scorers import registered_scorer

        return registered_scorer(self._folder, str(version) if version else None)

    @contextmanager
    def recording_scorer(
        self, version: str | int | None = None, site: str | None = None, route: str = "python"
    ) -> Iterator["RecordingScorer"]:
        """As `scorer`, but its answers go to the ledger, as one request."""
        from aliquot.monitoring.ledger import ledger_location
        from aliquot_scorer.ledger.recording import RecordingScorer

        scorer = self.scorer(version)
        with ledger_location(self._folder).open() as ledger:
            yield RecordingScorer(scorer, ledger, route, site)

    def predict(
        self,
        data: "DataFrame | Place | Mapping[str, Place]",
        version: str | int | None = None,
        *,
        id_column: str | None = None,
        keep_going: bool = False,
        site: str | None = None,
        unit: str | None = None,
        unit_column: str | None = None,
        each: bool = False,
    ) -> "DataFrame":
        """The columns of `aliquot predict --reasons`. Each row of a DataFrame gives one, under its index.

        A model of units gives a row for each unit of a path, or with `each` for each sample. It pools a
        DataFrame's rows only if `unit` names the one unit of all, or `unit_column` the column of each row's.

        A model of several blocks also takes a path for each, by the block's name.

        The answers are recorded in the ledger. The result's `attrs` have the `version` and the `request_id`.
        """
        from aliquot.tracking.frames import as_frame, score_frame

        if each + (unit is not None) + (unit_column is not None) > 1:
            raise InputError("`unit`, `unit_column` and `each` exclude one another. Give one of them.")
        with self.recording_scorer(version, site) as scorer:
            if isinstance(data, str | PathLike | Mapping):
                intake = scorer.intake(id_column, keep_going, not each, unit, unit_column)
                if intake.reading.units:
                    frame = as_frame(scorer, scorer.score_units(intake.of_path(data)), of_units=True)
                else:
                    frame = as_frame(
                        scorer, scorer.predict_file(data, id_column=id_column, keep_going=keep_going)
                    )
            else:
                frame = score_frame(scorer, data, id_column, keep_going, unit, unit_column)
        frame.attrs.update(version=scorer.version, request_id=scorer.request.id)
        return frame

    def ledger(self) -> "Ledger":
        """Open, for use in `with`."""
        from aliquot.monitoring.ledger import open_ledger

        return open_ledger(self._folder)

    def audit(self, name: str, shadows: bool = False) -> list["Audited"]:
        """What was answered for a sample, a patient or a request, oldest first."""
        from aliquot_scorer.ledger.audit import audit

        with self.ledger() as ledger:
            return audit(ledger, self._folder.settings.study.name, name, shadows)

    def outcomes(
        self,
        data: "DataFrame | Place",
        *,
        id_column: str | None = None,
        label_column: str | None = None,
        retract: bool = False,
    ) -> "Receipt":
        """Record true labels, from a table with the ids that the samples were scored under."""
        from aliquot.monitoring.outcomes import StudyForm
        from aliquot_scorer.ledger.outcomes import OutcomeDesk

        scorer, form = self.scorer(), StudyForm.of(self._folder.settings.data)
        with self.ledger() as ledger:
            desk = OutcomeDesk(ledger, scorer, form, id_column, label_column, retract)
            if isinstance(data, str | PathLike):
                return desk.take_file(Path(data), str(data))
            from aliquot.tracking.frames import whole_table

            return desk.take(whole_table(data))

    def evaluate(
        self,
        data: "DataFrame | Place",
        *versions: str | int,
        samples: "DataFrame | Place | None" = None,
        blocks: Mapping[str, Place] | None = None,
    ) -> "Evaluation":
        """Score versions on labelled patients that are new to all of them. `samples` is a matrix's sheet."""
        from aliquot.monitoring.evaluation import evaluate

        registry = self.registry
        wanted = {each.number: each for each in map(registry.resolve, map(str, versions))}
        with _labelled(data, samples, blocks) as file:
            return evaluate(registry, [*wanted.values()] or [registry.default()], file)

    def recalibrate(
        self,
        data: "DataFrame | Place | None" = None,
        version: str | int | None = None,
        prevalence: float | None = None,
        *,
        since: datetime | None = None,
        site: str | None = None,
        samples: "DataFrame | Place | None" = None,
        blocks: Mapping[str, Place] | None = None,
    ) -> "Recalibration":
        """Register a challenger with a version's model, from labelled data, a prevalence or the ledger.

        `since` and `site` choose among the ledger's answers. If the data support no change, none is made.
        """
        from aliquot.monitoring.recalibration import FromLedger, recalibrate

        if (data is not None) + (prevalence is not None) + bool(since or site) > 1:
            raise InputError("Give one source: a file, --prevalence, or the ledger with --since or --site.")
        if data is None and samples is not None:
            raise InputError("--samples describes a matrix. Give that file too.")
        if data is None and blocks:
            raise InputError("--block goes with a file of labels. Give that file too.")
        registry = self.registry
        parent = registry.resolve(str(version)) if version else registry.default()
        if data is None:
            given = FromLedger(since, site) if prevalence is None else float(prevalence)
            return recalibrate(registry, parent, given)
        with _labelled(data, samples, blocks) as file:
            return recalibrate(registry, parent, file)

    def monitor(self, version: str | int | None = None) -> dict[str, Any]:
        """What `aliquot monitor --json` prints. It too writes `monitor_page`, and logs to MLflow."""
        from aliquot.monitoring.run import monitor_study

        return monitor_study(self._folder, str(version) if version else None).main.flat()

    def withdraw(
        self, patient: str, confirm: "bool | Callable[[Whereabouts], bool]" = False
    ) -> "Whereabouts":
        """Find every version, file and ledger row that a patient is in. Only with `confirm`, withdraw them.

        `confirm` may be a function, which is shown what was found.
        """
        from aliquot.monitoring.withdrawal import whereabouts, withdraw

        found = whereabouts(registry := self.registry, patient)
        if confirm(found) if callable(confirm) else confirm:
            withdraw(registry, found)
        return found

    @property
    def _folder(self) -> StudyFolder:
        return StudyFolder(self.root)


@contextmanager
def _labelled(
    data: "DataFrame | Place", samples: "DataFrame | Place | None", blocks: Mapping[str, Place] | None
) -> Iterator["LabelledFile"]:
    from aliquot.monitoring.labelled import LabelledFile

    with tempfile.TemporaryDirectory() as scratch:
        sheet = None if samples is None else Path(_as_file(samples, Path(scratch), "samples.csv"))
        yield LabelledFile(
            Path(_as_file(data, Path(scratch))),
            sheet,
            {name: Path(file) for name, file in (blocks or {}).items()},
        )


def _as_file(data: "DataFrame | Place", scratch: Path, name: str = "cohort.csv") -> Place:
    """A DataFrame is read as its CSV would be, so that it meets the same checks."""
    if isinstance(data, str | PathLike):
        return data
    data.to_csv(scratch / name, index=any(data.index.names))
    return scratch / name
