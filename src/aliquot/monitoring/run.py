"""All that `aliquot monitor` does."""

import logging
from collections.abc import Callable

from aliquot.monitoring.findings import Findings
from aliquot.monitoring.ledger import open_ledger
from aliquot.monitoring.page import monitor_page
from aliquot.monitoring.publishing import publish
from aliquot.monitoring.survey import survey
from aliquot.report.outputs import save_figures
from aliquot.study.folder import StudyFolder
from aliquot.tracking.registry import Registry
from aliquot_scorer.errors import InputError

log = logging.getLogger("aliquot")


def monitor_study(
    study: StudyFolder, version: str | None = None, tell: Callable[[str], None] = log.info
) -> Findings:
    """A page or a run that cannot be written is told of, but must not swallow an alarm."""
    registry = Registry(study)
    with open_ledger(study) as ledger:
        findings = survey(registry, ledger, version)
    page, sections = monitor_page(findings)
    try:
        study.monitor_page.parent.mkdir(exist_ok=True)
        study.monitor_page.write_bytes(page.encode())
        save_figures(sections, study.monitor_figures)
        tell(f"The page is {study.monitor_page}")
    except OSError as error:
        log.warning("Warning: %s was not written: %s.", error.filename, error.strerror)
    try:
        publish(registry, findings)
    except InputError as error:
        log.warning("Warning: the figures were not logged. %s", error)
    return findings
