"""Render the stored results as the report's two editions, with their figures."""

from aliquot.analyses import ANALYSES, registry
from aliquot.report.document import build_editions
from aliquot.report.facts import Facts
from aliquot.report.first_screen import first_screen
from aliquot.report.outputs import save_figures, save_plots
from aliquot.report.page import render
from aliquot.study.folder import StudyFolder


def run(study: StudyFolder) -> None:
    facts = Facts(study)
    sections, shared = build_editions(facts, *(list(registry.sections(facts, part)) for part in ANALYSES))
    title = facts.settings.report.title or facts.settings.study.name
    study.report.write_bytes(render(title, sections, first_screen(facts, sections)).encode())
    save_figures(sections, study.figures)
    study.shareable_report.write_bytes(
        render(title, shared, first_screen(facts, shared, shared=True)).encode()
    )
    save_figures(shared, study.shareable_figures)
    save_plots(facts.account, facts.assessment, study.plots)
