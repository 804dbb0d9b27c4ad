"""A local registry's answers. MLflow takes seconds to import, so an unchanged store is asked only once."""

from typing import Any

from aliquot.runtime.store import Store, digest, file_digest
from aliquot.study.folder import StudyFolder
from aliquot.tracking.location import local_database, server_uri
from aliquot.tracking.numbers import recorded_numbers


class Remembered:
    """An answer to a question, for the registry as it is now. A server's are never kept."""

    def __init__(self, study: StudyFolder, *question: Any) -> None:
        self._study, self._state = study, _state(study)
        numbers = {number: sorted(marks) for number, marks in recorded_numbers(study).items()}
        self._key = digest(self._state, study.settings.study.name, numbers, question)
        self._store = Store(study.cache / "answers")

    def get(self) -> Any:
        return self._store.get(self._key)

    def put(self, answer: Any) -> None:
        if self._state and self._state == _state(self._study):
            self._store.put(self._key, answer)


def _state(study: StudyFolder) -> list[str]:
    """The hashes of the database and of any journal of it."""
    database = local_database(study)
    files = database, database.with_name(f"{database.name}-wal")
    return [] if server_uri() else [file_digest(file) for file in files if file.is_file()]
