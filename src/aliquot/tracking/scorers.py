"""A registered version's scorer. MLflow takes seconds to import, so an unchanged store is asked only once."""

from aliquot.runtime.store import Store, digest, file_digest
from aliquot.study.folder import StudyFolder
from aliquot.tracking.location import local_database, server_uri
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.numbers import recorded_numbers
from aliquot_scorer.scorer import Scorer


def registered_scorer(study: StudyFolder, version: str | None) -> Scorer:
    """By number or alias. By default the champion's, or without one the challenger's."""
    answers, state = Store(study.cache / "answers"), _state(study)
    numbers = {number: sorted(marks) for number, marks in recorded_numbers(study).items()}
    question = digest(state, study.settings.study.name, version, numbers)
    number, folder = answers.get(question, (None, None))
    if folder is None or not (study.cache / folder).is_dir():
        from aliquot.tracking.registry import CHALLENGER, CHAMPION, Registry

        registry = Registry(study)
        wanted = registry.resolve(version or registry.version_of(CHAMPION) or CHALLENGER)
        number = wanted.number
        folder = registry.fetch(number).relative_to(study.cache).as_posix()
        if state and state == _state(study) and not registry.clash(wanted):  # a clash is told each time
            answers.put(question, (number, folder))
    return Scorer.load(study.cache / folder / BUNDLE, number)


def _state(study: StudyFolder) -> list[str]:
    """The hashes of the database and of any journal of it. A server has none to give."""
    database = local_database(study)
    files = database, database.with_name(f"{database.name}-wal")
    return [] if server_uri() else [file_digest(file) for file in files if file.is_file()]
