"""A candidate: a view, steps and a model, or an average of such within one view."""

import inspect
import json
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec

from aliquot.models.catalogue import MODELS, STEPS
from aliquot.models.protocols import Canonical, EmbedsRows
from aliquot.runtime.sources import digest_of
from aliquot.study.kinds import Entry
from aliquot_scorer.errors import InputError, suggestion

# scikit-learn's packages and classes that keep no training row. Any other of its estimators is taken to.
_KEEP_NO_ROWS = {
    *("calibration", "compose", "cross_decomposition", "discriminant_analysis", "dummy", "ensemble"),
    *("feature_selection", "linear_model", "mixture", "model_selection", "multiclass", "naive_bayes"),
    *("neural_network", "pipeline", "preprocessing", "random_projection", "tree"),
    *("FactorAnalysis", "FastICA", "IncrementalPCA", "NMF", "PCA", "SparsePCA", "TruncatedSVD"),
    *("AdditiveChi2Sampler", "PolynomialCountSketch", "RBFSampler", "SkewedChi2Sampler"),
    *("FeatureAgglomeration", "KMeans", "MiniBatchKMeans", "LinearSVC", "LinearSVR"),
    *("IterativeImputer", "MissingIndicator", "SimpleImputer"),
}

Scope = tuple[str, tuple[str, ...]]  # a view, and which of its blocks are read


class Step(msgspec.Struct, frozen=True, dict=True):
    """A step or a model, by catalogue name or import path, with its settings."""

    name: str
    params: dict[str, Any] = {}

    @property
    def entry(self) -> Entry:
        return STEPS.get(self.name) or MODELS.get(self.name) or Entry(self.name, self.name)

    @property
    def is_users(self) -> bool:
        return self.name not in STEPS and self.name not in MODELS

    def build(self, seed: int = 0) -> Any:
        """A new, unfitted estimator."""
        seeded = {"random_state": seed} if "random_state" in self._settings else {}
        return self._factory(**seeded | self.params)

    @cached_property
    def key(self) -> str:
        """Equal for settings and code that give the same fit."""
        estimator = self.build()
        params = estimator.canonical_params() if isinstance(estimator, Canonical) else self.params
        # The study's seed enters the fold's hash, so only a seed of the step's own counts here.
        identity = [self.name, params, self.params.get("random_state"), digest_of(self.source_file())]
        return json.dumps(identity, sort_keys=True, default=repr)

    def has_setting(self, name: str) -> bool:
        return name in self._settings

    def setting(self, name: str) -> Any:
        """Its value here, or else its default."""
        return self.params.get(name, self._settings[name].default if name in self._settings else None)

    def source_file(self) -> Path:
        """Where the estimator is written."""
        return Path(inspect.getfile(self._factory))

    @cached_property
    def _settings(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self._factory).parameters

    @cached_property
    def _factory(self) -> Any:
        try:
            return resolve_name(self.entry.path)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"params.yaml: {self.name!r} cannot be imported ({error}). "
                "Give a path such as sklearn.ensemble.ExtraTreesClassifier, or module.Class "
                "for a module.py in the study's folder."
            ) from error

    def check_serves(self, target: str) -> None:
        if not (served := self.entry.targets) or target in served:
            return
        models = [name for name, entry in MODELS.items() if target in entry.targets]
        raise InputError(
            f"params.yaml: {self.name!r} serves the target {' or '.join(served)}, and this study's is "
            f"{target}. " + (f"Its models are {', '.join(models)}." if self.name in MODELS else "Remove it.")
        )

    def check(self) -> None:
        """Refuse what is no estimator, and a setting that the estimator does not have."""
        if not hasattr(self._factory, "get_params"):
            raise InputError(f"params.yaml: {self.name!r} is not a scikit-learn estimator's class.")
        takes_any = any(each.kind is each.VAR_KEYWORD for each in self._settings.values())
        for setting in self.params:
            if setting not in self._settings and not takes_any:
                raise InputError(
                    f"params.yaml: {self.name!r} has no setting {setting!r}. "
                    + suggestion(setting, sorted(self._settings))
                )


class Candidate(msgspec.Struct, frozen=True):
    name: str
    view: str
    steps: tuple[Step, ...] = ()
    model: Step | None = None  # None for an average
    members: tuple["Candidate", ...] = ()
    preferred: bool = False  # wins unless a rival clearly beats it
    compare_only: bool = False  # never wins
    baseline: bool = False  # the target's plain model, which is for comparison only too
    panel_size: int | None = None
    blocks: tuple[str, ...] = ()  # whose columns it reads; all of the view's, if none is named
    leads: bool = False  # preferred among the candidates that read the same one block
    fused: bool = False  # its members' arms get weights, which are learnt on inner folds
    arm: str = ""  # in a fusion, the name of the average that this member is of

    @property
    def scope(self) -> Scope:
        return self.view, self.blocks

    @property
    def alone(self) -> str | None:
        """The block that it reads, if it reads no other. The covariates are a block."""
        return self.blocks[0] if len(self.blocks) == 1 else None

    @property
    def pipelines(self) -> tuple["Candidate", ...]:
        """The single-model candidates that make this one up."""
        return self.members or (self,)

    @property
    def parts(self) -> tuple[Step, ...]:
        """The steps, then the model."""
        return self.steps if self.model is None else (*self.steps, self.model)

    @property
    def key(self) -> str:
        return "\n".join(part.key for part in self.parts)

    def with_arms(self, arms: Collection[str]) -> "Candidate":
        """A fusion without the members that its fit gave no weight."""
        members = tuple(member for member in self.members if not self.fused or member.arm in arms)
        return msgspec.structs.replace(self, members=members)

    def embeds_rows(self) -> bool:
        """Whether shipping it would ship training rows."""
        return any(_embeds_rows(part.build()) for member in self.pipelines for part in member.parts)


def _embeds_rows(value: Any) -> bool:
    """Of an estimator, or of a setting, which may hold others as a pipeline's `steps` does."""
    if isinstance(value, list | tuple):
        return any(map(_embeds_rows, value))
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return False
    if isinstance(value, EmbedsRows) and value.embeds_rows:
        return True
    bases = (base for base in type(value).__mro__ if base.__module__.startswith("sklearn."))
    base = next((base for base in bases if hasattr(base, "fit")), None)
    if base and not {base.__module__.split(".")[1], base.__name__} & _KEEP_NO_ROWS:
        return not isinstance(value, EmbedsRows)  # unless a subclass says otherwise
    return _embeds_rows(list(value.get_params(deep=False).values()))
