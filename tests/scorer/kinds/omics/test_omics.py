import numpy as np
import pytest

from aliquot_scorer.errors import InputError
from tests.omics_files import matrix_of

MAXQUANT = """Protein IDs|Gene names|Peptides a|Intensity|Intensity a|Intensity b|LFQ intensity a|LFQ intensity b|Reverse|Potential contaminant
P1;P9|TG|3|30|10|20|100.5|200||
REV__P3||1|2|1|1|1|1|+|
P4|KRT1|1|2|1|1|1|1||+
P2||4|70|30|40|300|NaN||"""  # noqa: E501
REPORTS = {
    "MaxQuant": MAXQUANT,
    "FragPipe": """Protein|Protein ID|Gene|Protein Length|a Intensity|a MaxLFQ Intensity|b MaxLFQ Intensity
one|P1;P9|TG|2768|1|100.5|200
contam_two|P4|KRT1|644|1|1|1
three|P2||99|1|300|""",
    "DIA-NN": r"""Protein.Group|Protein.Ids|Genes|First.Protein.Description|N.Sequences|D:\x\a.raw|/x/b.d
P1;P9|P1;P9;P8|TG|Thyroglobulin|5|100.5|200
P2|P2|||2|300|""",
    "DIA-NN, long": """Run|Protein.Group|Genes|Precursor.Id|PG.MaxLFQ
a|P1;P9|TG|AAK2|100.5
a|P1;P9|TG|CCK2|100.5
b|P1;P9|TG|AAK2|200
a|P2||DDK2|300""",
    "Spectronaut": """PG.ProteinGroups|PG.Genes|[1] a.raw.PG.PEP|[1] a.raw.PG.Quantity|[2] b.d.PG.Quantity
P1;P9|TG|0,01|100,5|200
P2||0,01|300|Filtered""",
    "Spectronaut, long": """R.FileName|PG.ProteinGroups|PG.Genes|PG.Quantity
a|P1;P9|TG|100.5
b|P1;P9|TG|200
a|P2||300""",
    "R's row numbers": "|protein|gene|a|b\n1|P1;P9|TG|100.5|200\n2|P2||300|NA",
    "cut down": "Gene|Protein ID|LFQ intensity a|LFQ intensity b\nTG|P1;P9|100.5|200\n|P2|300|",
    "names last": "a|b|protein|gene\n100.5|200|P1;P9|TG\n300|NA|P2|",
    "plain": "|gene|a|b\nP1;P9|TG|100.5|200\nP2||300|NA\nTotal||400.5|200",
}


def read(folder, text, quantity=None):
    (folder / "report").write_text(text.replace("|", "\t"))
    return matrix_of(folder / "report", quantity=quantity)


@pytest.mark.parametrize("text", REPORTS.values(), ids=REPORTS)
def test_each_layout_gives_the_same_matrix(tmp_path, text):
    matrix = read(tmp_path, text)
    assert (matrix.runs, matrix.analytes, matrix.titles) == (["a", "b"], ["P1;P9", "P2"], ["TG", ""])
    np.testing.assert_equal(matrix.values, [[100.5, 300], [200, np.nan]])


def test_another_quantity_is_read_on_request_and_never_in_its_place(tmp_path):
    assert read(tmp_path, MAXQUANT, "Intensity").values.tolist() == [[10, 30], [20, 40]]
    with pytest.raises(InputError, match="no columns of 'iBAQ'"):
        read(tmp_path, MAXQUANT, "iBAQ")


def test_one_slip_does_not_hide_a_run(tmp_path):
    with pytest.raises(InputError, match="row 3, column 'b'"):
        read(tmp_path, "id|a|b\nP1|1|2\nP2|1|2o\nP3|1|2")


def test_positions_and_unassigned_reads_are_no_counts(tmp_path):
    (tmp_path / "a").write_text(
        "Geneid,Chr,Start,End,Length,s1,s2\nTG,8,100,900,801,5,7\n__no_feature,,,,,90,80\n"
    )
    matrix = matrix_of(tmp_path / "a")
    assert (matrix.runs, matrix.analytes, matrix.values.tolist()) == (["s1", "s2"], ["TG"], [[5], [7]])
