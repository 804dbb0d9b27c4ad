"""What a tracked model needs installed, on whichever platform it is loaded."""

from importlib.metadata import PackageNotFoundError, requires, version

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

_ONLY_FOR_STUDIES = {"dvc", "matplotlib"}
_OTHER_BUILD = {"xgboost": "xgboost-cpu", "xgboost-cpu": "xgboost"}  # one reads the other's pickles


def requirements() -> list[str]:
    """Aliquot's own, with their markers, pinned to the releases that made the model."""
    needs = [Requirement(line) for line in requires("aliquot") or []]
    return sorted(
        str(_pinned(need))
        for need in needs
        if need.name not in _ONLY_FOR_STUDIES and "extra" not in str(need.marker)
    )


def _pinned(need: Requirement) -> Requirement:
    """One that only another platform installs, or that it needs an older release of, keeps its range."""
    for name in (need.name, _OTHER_BUILD.get(need.name, need.name)):
        try:
            release = version(name)
        except PackageNotFoundError:
            continue
        if need.specifier.contains(release, prereleases=True):
            need.specifier = SpecifierSet(f"=={release}")
        break
    return need
