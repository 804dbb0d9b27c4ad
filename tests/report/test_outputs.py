import codecs

import pandas as pd

from aliquot.report.blocks import Figure, Section, TableBlock
from aliquot.report.outputs import save_figures, save_plots
from tests.report.made_up import made_up


def test_files_stay_in_their_folder_and_none_is_lost_or_stale(tmp_path):
    folder = tmp_path / "figures"
    save_figures([Section("", [TableBlock(["a"], [], name="stale")])], folder)
    figures = [Figure(name, "", "<svg/>", {"x": ["=1+1"]}, wide=False) for name in ("../A", "a", "腺")]
    save_figures([Section("Title", [*figures, TableBlock(["b"], [])])], folder)
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")} == {
        f"figures/{stem}.{kind}" for stem in ("a", "a-2", "unnamed") for kind in ("svg", "csv")
    } | {"figures/title.csv"}
    assert (folder / "a.csv").read_text("utf-8-sig") == "x\n'=1+1\n"


def test_a_spreadsheet_gets_utf_8_and_numbers(tmp_path):
    table = TableBlock(["Class", "Lead", "PPV"], [["β", "−0.02", "–"]], name="t")
    save_figures([Section("", [table])], tmp_path)
    assert (tmp_path / "t.csv").read_bytes() == codecs.BOM_UTF8 + "Class,Lead,PPV\nβ,-0.02,\n".encode()


def test_several_classes_give_one_roc_curve_of_their_mean_area(tmp_path):
    facts = made_up(("low", "middle", "high"), (3.0,) * 4)
    save_plots(facts.account, assessment := facts.assessment, tmp_path)
    roc = pd.read_csv(tmp_path / "roc.csv")
    assert roc.fpr.is_monotonic_increasing
    assert abs((roc.tpr.rolling(2).mean() * roc.fpr.diff()).sum() - assessment.auc.value) < 0.02
    assert pd.read_csv(tmp_path / "calibration.csv").predicted.is_monotonic_increasing
