"""A benchmark writes its table into the manual, and nothing else."""

import pytest

from benchmarks.common import publish, two_digits


def test_a_timing_keeps_two_significant_digits():
    numbers = [0.0, 0.05149, 3.0, 9.96, 17.4, 1234.0, -0.256]
    assert list(map(two_digits, numbers)) == ["0", "0.051", "3.0", "10", "17", "1,200", "-0.26"]


def test_a_table_replaces_only_what_stands_between_its_markers(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "Above\n<!-- a -->\nold\n<!-- /a -->\n<!-- b -->kept<!-- /b -->"
    )
    publish("a", ["Rows", "Seconds"], [[126, 17.53]], page)
    table = "| Rows | Seconds |\n| --- | --- |\n| 126 | 18 |"
    assert page.read_text() == f"Above\n<!-- a -->\n\n{table}\n\n<!-- /a -->\n<!-- b -->kept<!-- /b -->"
    with pytest.raises(SystemExit, match="no place"):
        publish("c", ["Rows"], [], page)
    assert table in page.read_text()
