import pytest

from aliquot_scorer.io.table import read_table

HEADER, BODY = "id,age,TSH,sex\n", "a,40,1.5,f\nb,50,2.5,m\nc,60,,f\n"
LONG = "".join(f"p{number},{number},1,f\n" for number in range(200))


def first_column(folder, text):
    (folder / "a.csv").write_text(text, encoding="utf-8")
    table = read_table(folder / "a.csv", "a.csv", ["age"])
    assert table.rows.tolist() == list(range(len(table)))
    return table.text(0)


@pytest.mark.parametrize("units", [",years,µIU/mL,", "-,[a],(mU/l),m/f", "Unit,y,10^9/L,", ",-,-,"])
def test_units_are_no_sample(tmp_path, units):
    assert first_column(tmp_path, f"{HEADER}{units}\n{BODY}") == ["a", "b", "c"]


@pytest.mark.parametrize("row", ["z,,,m", "z,-,-,", "z,NA,n/a,f", "z,pending,n.d.,f", "z,30,mU/L,f"])
def test_a_first_sample_without_numbers_stays(tmp_path, row):
    assert first_column(tmp_path, f"{HEADER}{row}\n{BODY}") == ["z", "a", "b", "c"]


@pytest.mark.parametrize("foot", ["Total,150,4,", "\nMEAN:,50,2,#DIV/0!\nSD,10,0.7,\nMax,60,2.5,"])
def test_totals_are_no_samples(tmp_path, foot):
    assert first_column(tmp_path, HEADER + BODY + foot) == ["a", "b", "c"]
    assert first_column(tmp_path, HEADER + LONG + foot)[-1] == "p199"


@pytest.mark.parametrize(
    "titles",
    [
        ["Partial", "Hemi", "Total"],
        ["Partial"] * 80 + ["Total"],
        [*map(str, range(30)), "Total", "Total"],
        [*map(str, range(30)), "Total", "31"],
        [*map(str, range(30)), "Max"],
    ],
)
def test_a_level_or_a_name_that_sounds_like_a_total_stays(tmp_path, titles):
    assert first_column(tmp_path, "surgery,age\n" + "".join(f"{title},50\n" for title in titles)) == titles


@pytest.mark.parametrize("foot", ["Total,44850", "Mean,149.5"])
def test_below_few_levels_the_arithmetic_of_the_whole_table_decides(tmp_path, foot):
    body = "".join(f"{'FM'[age % 2]},{age}\n" for age in range(300))
    assert first_column(tmp_path, f"sex,age\n{body}{foot}") == ["F", "M"] * 150
