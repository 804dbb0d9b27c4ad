from aliquot.analyses import cohort
from tests.report.made_up import made_up, named


def test_the_flow_accounts_for_every_sample():
    section = cohort.render(made_up())
    read, left_out, analysed = section.blocks[0].boxes
    assert read[0] == "122 samples read"
    assert left_out == ("2 left out", ["no label: 2"])
    assert analysed == ("120 analysed, from 60 patients", ["benign: 60", "malignant: 60"])
    assert [row[:3] for row in named(section, "cohort-classes").rows] == [
        ["benign", 30, 60],
        ["malignant", 30, 60],
    ]
    assert not section.concerns
