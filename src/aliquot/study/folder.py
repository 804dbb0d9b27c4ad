"""What lies where in a study folder."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from aliquot.study.settings import Settings

FORMAT = 2


def _no_check() -> None:
    """Not a lambda, since a server sends its study to other processes."""


class _Place:
    def __init__(self, relative: str) -> None:
        self.relative = relative

    def __get__(self, folder: "StudyFolder", owner: type) -> Path:
        return (folder.drafts if self.relative in folder.drafted else folder.root) / self.relative


@dataclass(frozen=True)
class StudyFolder:
    root: Path
    drafted: tuple[str, ...] = ()  # the running stage's outputs, which lie in `drafts` until it ends well
    # A running stage's checks, which raise if something was saved since the run began.
    confirm_inputs: Callable[[], None] = field(default=_no_check, compare=False)
    confirm_code: Callable[[], None] = field(default=_no_check, compare=False)

    params = _Place("params.yaml")
    data = _Place("data")
    withdrawn = _Place("data/withdrawn.txt")
    results = _Place("results")
    code_stamp = _Place("results/work/code.txt")
    pages_stamp = _Place("results/work/pages.txt")
    waterfalls_stamp = _Place("results/work/waterfalls.txt")
    outside_stamp = _Place("results/work/outside.txt")
    cohort = _Place("results/work/cohort")
    search = _Place("results/work/search")
    assessment = _Place("results/work/assessment.json")
    externals = _Place("results/work/externals")
    statuses = _Place("results/work/statuses.json")
    added_value = _Place("results/work/added-value.msgpack")
    analyses = _Place("results/work/analyses")
    explanations = _Place("results/work/explanations")
    tracked_model = _Place("results/tracked-model")
    bundle = _Place("results/model")
    predictions = _Place("results/predictions.csv")
    metrics = _Place("results/metrics.json")
    report = _Place("results/report.html")
    figures = _Place("results/figures")
    shareable_report = _Place("results/report-shareable.html")
    shareable_figures = _Place("results/figures-shareable")
    plots = _Place("results/plots")
    monitor_page = _Place("results/monitor.html")  # no stage's output
    monitor_figures = _Place("results/figures-monitor")

    @classmethod
    def find(cls, start: Path | None = None) -> Self:
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (folder / "params.yaml").is_file() and (folder / "dvc.yaml").is_file():
                if (study := cls(folder)).format > FORMAT:
                    raise InputError(
                        f"{folder} is a study of format {study.format}, and this release of Aliquot knows "
                        f"formats up to {FORMAT}. Upgrade Aliquot."
                    )
                return study
        raise InputError(
            f"{start} is not a study: it has no params.yaml and dvc.yaml. "
            "Change to a study's folder, or make one with `aliquot init DIR`."
        )

    @property
    def format(self) -> int:
        """As dvc.yaml states it. The first format did not."""
        stated = re.search(rb"study_format\W+(\d+)", (self.root / "dvc.yaml").read_bytes())
        return int(stated[1]) if stated else 1

    @cached_property
    def settings(self) -> "Settings":
        from aliquot.study.params import read_settings

        return read_settings(self.params)

    def waterfall_ids(self) -> list[str]:
        asked = self.settings.report.waterfalls
        if not isinstance(asked, str):
            return asked
        try:
            lines = (self.root / asked).read_text(encoding="utf-8-sig").splitlines()
        except (OSError, UnicodeError):
            raise InputError(
                f"`report.waterfalls` names {asked}, which is no UTF-8 text file. Give such a file, with an "
                "id on each line, or a list of ids."
            ) from None
        return [line.strip() for line in lines if line.strip()]

    def imported_code(self) -> list[Path]:
        """The modules beside `params.yaml` that are in use. Other scripts may hold anything, and stay put."""
        scripts = sorted(self.root.glob("*.py"))
        return [file for file in scripts if getattr(sys.modules.get(file.stem), "__file__", "") == str(file)]

    def allow_own_code(self) -> None:
        """Last on the path, so that a study's `random.py` hides no real module."""
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))

    @property
    def drafts(self) -> Path:
        return self.root / "results" / ".drafts"

    @property
    def private(self) -> Path:
        """State that neither git nor DVC tracks. A queued experiment shares that of its study."""
        # DVC runs those in a copy of the study below the study's .dvc folder.
        home = next((folder.parent for folder in self.root.parents if folder.name == ".dvc"), self.root)
        return home / ".aliquot"

    @property
    def ledger(self) -> Path:
        """Every answer that was given. Nothing can make it again."""
        return self.private / "ledger" / "ledger.db"

    @property
    def cache(self) -> Path:
        """Work stored under the hash of all that it depends on. Safe to delete."""
        return self.private / "cache"
