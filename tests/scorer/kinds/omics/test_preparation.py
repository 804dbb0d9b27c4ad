import numpy as np
import pytest

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.omics.preparation import Analyte, OmicsPreparation, Scale

GENES = {"P1;P9": "TG", "P2": "TPO", "Q3": "CALCA", "Q4": ""}
LINEAR = Scale(is_logged=False, zero_is_gap=True)
PANEL = OmicsPreparation(tuple(Analyte(name, 8, 14, 1, gene) for name, gene in GENES.items()), LINEAR)
EXPORTS = {
    "by group": "id,P1;P9,P2,Q3,Q4\ns,1024,2048,0,512\n",
    "by gene, reordered": "id,Q4,calca,TPO,TG,other\ns,512,,2048,1024,7\n",
    "regrouped": "Protein.Group\tD:\\s.raw\nP1\t1024\nP8;P2\t2048\nQ3\t\nQ4\t512\nQ5\t1\n",
    "an undetected analyte first": "protein,gene,s\nQ3,CALCA,NA\nP1,TG,1024\nP2,TPO,2048\nQ4,,512\n",
    "FASTA names in rows": "protein,s\nsp|P1|TG_HUMAN,1024\nsp|P2|X,2048\ntr|Q3|Y,0\nQ4,512\n",
}


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_a_panel_scores_a_targeted_export(tmp_path, text):
    (tmp_path / "a").write_text(text)
    (batch,) = PANEL.from_file(tmp_path / "a", "a")
    np.testing.assert_equal(batch.matrix, [[10, 11, np.nan, 9]])
    assert (batch.ids, batch.unfamiliar) == (["s"], {})


def test_a_panel_needs_each_analyte_and_guesses_none():
    with pytest.raises(InputError, match="lacks the model's inputs 'Q4'"):
        PANEL.from_samples([{"P1": 1, "P2": 1, "Q3": 1}])
    with pytest.raises(InputError, match="lacks the model's inputs 'P2'"):
        PANEL.from_samples([{"P1": 1, "P2;A": 1, "P2;B": 1, "Q3": 1, "Q4": 1}])


def test_a_whole_proteome_may_lack_some_analytes():
    proteome = OmicsPreparation(tuple(Analyte(f"P{n}", 8, 14, 0.9) for n in range(200)), LINEAR)
    batch = proteome.from_samples([{f"P{n}": 1024 for n in range(size)} for size in (180, 20)])
    assert np.isnan(batch.matrix).sum(axis=1).tolist() == [20, 180] and list(batch.unfamiliar) == [1]


@pytest.mark.parametrize(
    ("value", "doubt"), [(0, "only 0 of 4"), (None, "only 0"), (11, "lower"), (2e6, "higher")]
)
def test_empty_and_wrongly_scaled_samples_are_doubted(value, doubt):
    batch = PANEL.from_samples([dict.fromkeys(GENES, 1000), dict.fromkeys(GENES, value)])
    assert list(batch.unfamiliar) == [1] and doubt in batch.unfamiliar[1]


def test_narrowing_keeps_covariates_unscaled():
    whole = OmicsPreparation(PANEL.analytes, LINEAR, (Input("sex", ("f", "m")), Input("age")))
    narrow = whole.narrowed(np.array([1, 5]))
    assert narrow.columns().title("P2") == "TPO"
    assert narrow.from_samples([{"P2": 1024, "age": 60}]).matrix.tolist() == [[10, 60]]
