"""Where a study's ledger is."""

from aliquot.study.folder import StudyFolder
from aliquot_scorer.ledger.store import Ledger, Location


def ledger_location(study: StudyFolder) -> Location:
    """What ALIQUOT_LEDGER names, or else a file in the study."""
    keeps_inputs = study.settings.ledger.keep_inputs
    return Location.from_environment(keeps_inputs) or Location(str(study.ledger), keeps_inputs)


def open_ledger(study: StudyFolder) -> Ledger:
    """The study's own is begun if need be. A path that was named must exist, as it may be mistyped."""
    return ledger_location(study).open(create=Location.from_environment() is None)


def begun_ledger(study: StudyFolder) -> Location | None:
    """None for a study that has never answered, which has no need of one yet."""
    return ledger_location(study) if Location.from_environment() or study.ledger.is_file() else None
