from types import SimpleNamespace

import pytest

from aliquot.analyses import registry
from aliquot.report.blocks import Section
from aliquot.report.document import build_editions
from aliquot.report.drawing import figure
from aliquot.report.faults import ReportFault
from aliquot.report.first_screen import first_screen
from aliquot.report.outputs import save_figures
from aliquot.report.page import render
from aliquot.report.sharing import all_aggregate
from tests.report.made_up import made_up


def fail(*_):
    raise ValueError("patient-7 has 460")


def pages(facts, parts):
    editions = build_editions(facts, [], parts, [])
    return editions[0], *(render("", each, first_screen(facts, each)) for each in editions)


def test_a_figure_that_fails_keeps_its_numbers_and_its_sections_warning(tmp_path):
    with pytest.warns(ReportFault, match="ValueError in ") as caught:
        failed = figure("broken", "A caption.", {"x": [1, 2]}, fail)
    sections, own, shared = pages(made_up(), [all_aggregate(Section("A", [failed], ["A worry."]))])
    for page in (own, shared):
        header = page.partition("</header>")[0]
        assert "A worry." in header and "1 part of this report could not be drawn" in header
        assert "incomplete" not in header and "<td>figure 1</td>" in page
    assert "patient-7" in own and "patient-7" not in shared + str(caught[0].message)
    save_figures(sections, tmp_path)
    assert {"broken.csv", "report-faults.csv", "tripod-ai.csv"} == {file.name for file in tmp_path.iterdir()}


def test_a_section_that_fails_qualifies_the_verdict_and_spares_the_others(monkeypatch):
    sound = SimpleNamespace(render=lambda _: all_aggregate(Section("Sound", [], ["A worry."])))
    monkeypatch.setattr(
        registry, "applicable", lambda *_: [SimpleNamespace(__name__="a.b", render=fail), sound]
    )
    with pytest.warns(ReportFault, match="section b"):
        parts = list(registry.sections(facts := made_up(), "results"))
    _, own, shared = pages(facts, parts)
    assert all("but this report is incomplete" in page and "A worry." in page for page in (own, shared))
    assert "patient-7" not in shared


def test_a_fault_of_the_machine_stops_the_stage_so_that_it_runs_again():
    def run_out(_):
        raise MemoryError

    with pytest.raises(MemoryError):
        figure("large", "", {}, run_out)
