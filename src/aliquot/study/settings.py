"""`params.yaml` as typed settings."""

import os
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, create_model, model_validator

from aliquot.study.data import Data
from aliquot.study.kinds import traits_of
from aliquot.study.section import SettingsGroup
from aliquot_scorer.kinds import KINDS

Share = Annotated[float, Field(gt=0, lt=1)]
Choice = str | dict[str, Any]  # `forest`, `{forest: {max_depth: 5}}` or `{try: [...]}`


class StudyNames(SettingsGroup):
    name: str = Field("study", pattern=r"^\w[\w .-]{0,99}$")
    """The name of the MLflow experiment and of the registered model."""
    recipe: str = "auto"
    """The recipe that these settings started from; the report cites it."""


if TYPE_CHECKING:

    class Prepare(SettingsGroup):
        def __getattr__(self, kind: str) -> Any: ...

else:
    _OPTIONS = {kind: (options, options()) for kind in KINDS if (options := traits_of(kind).options)}
    Prepare = create_model("Prepare", __base__=SettingsGroup, __module__=__name__, **_OPTIONS)


class Family(SettingsGroup):
    view: str | None = None
    """The view that these candidates read. By default, each view in turn."""
    steps: list[Choice] = []
    """Fitted steps, in order. `{try: [a, b]}`, as a step or as a value, makes one candidate of each."""
    models: list[Choice] = Field(min_length=1)
    """Models, each after the same steps: a catalogue name or an estimator's import path."""
    compare_only: bool = False
    """Shows these candidates on the leaderboard, but lets none of them win."""


class Candidates(SettingsGroup):
    portfolio: bool = False
    """Search the built-in portfolio for the data's kind and shape, and its average."""
    max_features: int | None = Field(None, ge=1)
    """Restricts the portfolio to a panel of at most this many inputs."""
    extra: list[Choice] = []
    """Your own scikit-learn estimators, by import path. They get imputed, scaled input."""
    families: list[Family] = []
    """Pipelines of your own or of a recipe."""


class Validation(SettingsGroup):
    folds: int = Field(5, ge=2, le=50)
    """Stratified patient folds in each repeat."""
    repeats: int = Field(3, ge=1, le=100)
    """Different partitions into folds."""
    folds_file: str | None = None
    """A CSV of `row,repeat,fold` to use instead, with `row` the 0-based data row."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds the folds, every step and model, and the bootstrap."""


class Decision(SettingsGroup):
    unit: str = Field("sample", min_length=1)
    """What gets one answer: a `sample`, a `patient`, or each value of a column such as a specimen's."""
    threshold: Literal["g-mean", "youden", "min-sensitivity"] | Share = "youden"
    """The rule that sets the probability above which a sample is called positive, or that probability."""
    min_sensitivity: Share = 0.9
    """For `min-sensitivity`: the best specificity is sought at this sensitivity or more."""
    prevalence: Share | None = None
    """The prevalence at which predictive values and net benefit are stated. By default, the cohort's."""
    coverage: Share = 0.9
    """How often the conformal set, range or interval should hold the truth. It sets what is `uncertain`."""
    allow_training_rows: bool = False
    """Lets a model that embeds training rows (kernel SVM, nearest neighbours) win and be exported."""


class Stress(SettingsGroup):
    leak_audit: bool = False
    """Shows what the winner would have scored with three common leaks."""
    permutations: int = Field(0, ge=0)
    """Repeats the whole search this many times with labels shuffled by patient."""
    perturbations: bool = True
    """Changes held-out samples as real use may, and counts the calls that change."""
    learning_curve: bool = False
    """Refits the winner on growing shares of the patients."""
    oversampling_seeds: int = Field(0, ge=0)
    """Adds leave-one-patient-out validation of every candidate, once per oversampling seed."""


class Explain(SettingsGroup):
    samples: int = Field(300, ge=10)
    """The most samples that are explained out of fold."""
    surrogate_depth: int = Field(0, ge=0, le=6)
    """The depth of a decision tree that imitates the model; 0 draws none."""
    band_importance: bool = False
    """For spectra: how much accuracy each band's permutation costs on held-out rows."""


class Report(SettingsGroup):
    title: str | None = None
    """The report's title. By default, the study's name."""
    preface: str | None = None
    """Your own words under the title, such as the intended use."""
    waterfalls: list[str] | str = []
    """A file of sample ids, one a line, whose explanations are drawn. `aliquot run` moves a list to one."""
    prior_category: str | None = None
    """One of `data.subgroups`, such as cytology, to tabulate against prediction and truth."""
    lines: dict[float, str] = {}
    """Wavenumber: molecule. Names the bands that hold these lines."""


class Gates(SettingsGroup):
    above_chance: bool = True
    """The headline's interval must lie above chance: 0.5, or 0 for R²."""
    minimum: dict[str, float] = {}
    """Key of `metrics.json`: its least value, such as `sensitivity_low: 0.7`."""
    tolerance: float | None = Field(None, ge=0, lt=1)
    """How far the headline may fall below a champion's. By default 0.02, unless an interval shows a loss."""
    rate_tolerance: float | None = Field(None, ge=0, lt=1)
    """The same for sensitivity and specificity. By default 0.10 likewise, or a `tolerance` above that."""


class LedgerSettings(SettingsGroup):
    keep_inputs: bool = False
    """Keeps each sample's prepared values beside its answer. By default, only their hash."""


class Compute(SettingsGroup):
    jobs: int | None = Field(None, ge=1)
    """Processes to work in. By default, one per core."""
    scheduler: str | None = None
    """The address of a Dask scheduler to work on instead. By default, any `DASK_SCHEDULER_ADDRESS`."""

    @model_validator(mode="after")
    def _holds_no_password(self) -> Self:
        if "@" in (self.scheduler or ""):
            raise ValueError("a password in compute.scheduler would reach git. Use Dask's TLS settings")
        return self

    def cluster_address(self) -> str | None:
        return self.scheduler or os.environ.get("DASK_SCHEDULER_ADDRESS")


class ThisMachine(Compute):
    def cluster_address(self) -> None:
        return None


class Settings(SettingsGroup):
    study: StudyNames = StudyNames()
    data: Data
    prepare: Prepare = Prepare()
    candidates: Candidates = Candidates(portfolio=True)
    validation: Validation = Validation()
    decision: Decision = Decision()
    stress: Stress = Stress()
    explain: Explain = Explain()
    report: Report = Report()
    gates: Gates = Gates()
    compute: Compute = Compute()
    ledger: LedgerSettings = Field(
        LedgerSettings(), exclude=True
    )  # no stage reads it, so it is in no run and may be absent

    @model_validator(mode="after")
    def _prior_category_is_a_subgroup(self) -> Self:
        if self.report.prior_category not in (None, *self.data.subgroups):
            raise ValueError(f"add report.prior_category, {self.report.prior_category!r}, to data.subgroups")
        return self

    @model_validator(mode="after")
    def _blocks_have_their_kinds_options(self) -> Self:
        for name in self.data.blocks:
            try:
                self.of_block(name)
            except ValidationError as error:
                first = error.errors()[0]
                key = ".".join(map(str, first["loc"]))
                raise ValueError(f"data.blocks.{name}.prepare.{key}: {first['msg']}") from None
        return self

    def of_block(self, name: str) -> Self:
        """As if this block's file were `data.path`, and there were no other."""
        block, prepare = self.data.blocks[name], self.prepare
        if block.prepare:
            if (shared := getattr(prepare, block.kind, None)) is None:
                raise ValueError(
                    f"data.blocks.{name}.prepare has no effect, as a {block.kind} has no options"
                )
            options = type(shared).model_validate(shared.model_dump(exclude_unset=True) | block.prepare)
            prepare = prepare.model_copy(update={block.kind: options})
        own = {"path": block.path, "kind": block.kind, "external": block.external}
        alone: dict[str, Any] = {"samples": None, "external_samples": {}, "blocks": {}}
        return self.model_copy(update={"data": self.data.model_copy(update=own | alone), "prepare": prepare})

    def manifests(self) -> list[str]:
        """Those of the input files that may list other files."""
        data = self.data
        of_blocks = [file for name in data.blocks for file in self.of_block(name).manifests()]
        if not traits_of(data.kind).inputs.has_manifests or data.samples:
            return of_blocks
        return [data.path, *data.added, *data.external.values(), *of_blocks]

    def input_files(self) -> dict[tuple[str, ...], str]:
        """Every file that the settings name, by the keys that lead to it."""
        data, waterfalls = self.data, self.report.waterfalls
        files: dict[tuple[str, ...], str | None] = {
            ("data", "path"): data.path,
            ("data", "samples"): data.samples,
            ("report", "waterfalls"): waterfalls if isinstance(waterfalls, str) else None,
            ("validation", "folds_file"): self.validation.folds_file,
            **{("data", "added", str(position)): path for position, path in enumerate(data.added)},
            **{("data", "added_samples", name): path for name, path in data.added_samples.items()},
            **{("data", "external", name): path for name, path in data.external.items()},
            **{("data", "external_samples", name): path for name, path in data.external_samples.items()},
        }
        for name, block in data.blocks.items():
            files["data", "blocks", name, "path"] = block.path
            files |= {("data", "blocks", name, "external", own): path for own, path in block.external.items()}
        return {keys: path for keys, path in files.items() if path is not None}
