"""A registered version's scorer."""

from aliquot.study.folder import StudyFolder
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.remembered import Remembered
from aliquot_scorer.scorer import Scorer


def registered_scorer(study: StudyFolder, version: str | None) -> Scorer:
    """By number or alias. By default the champion's, or without one the challenger's."""
    remembered = Remembered(study, "scorer", version)
    number, folder = remembered.get() or (None, None)
    if folder is None or not (study.cache / folder).is_dir():
        from aliquot.tracking.registry import Registry

        registry = Registry(study)
        wanted = registry.resolve(version) if version else registry.default()
        number = wanted.number
        folder = registry.fetch(number, BUNDLE).relative_to(study.cache).as_posix()
        if not registry.clash(wanted):  # a clash is told each time
            remembered.put((number, folder))
    return Scorer.load(study.cache / folder, number)
