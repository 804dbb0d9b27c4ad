import pytest

from aliquot.search.grid import check_names
from aliquot.study import params
from aliquot.study.recipes import preset, recipe_names
from aliquot_scorer.errors import InputError


def written(tmp_path, changes=(), recipe="auto", paper=False):
    tree = preset(recipe, paper)
    for key, value in {"data.path": "data/a.csv", "data.label": "y", **dict(changes)}.items():
        params.assign(tree, key.split("."), value)
    params.write(tree, tmp_path / "params.yaml")
    return tmp_path / "params.yaml"


@pytest.mark.parametrize(
    ("recipe", "paper"), [(name, paper) for name in recipe_names() for paper in {False, name != "auto"}]
)
def test_every_recipe_is_valid_and_keeps_its_comments(tmp_path, recipe, paper):
    path = written(tmp_path, recipe=recipe, paper=paper)
    check_names(params.read_settings(path).candidates)
    assert "# never on both sides of a split" in path.read_text()


@pytest.mark.parametrize(
    "text", ["no", "007", "1e-3", "null", "a: b", "${x}", "<b>#1</b>", "2020-01-01", "é'\""]
)
def test_a_users_text_stays_text(tmp_path, text):
    settings = params.read_settings(written(tmp_path, {"data.label": text, "data.positive": [text]}))
    assert (settings.data.label, settings.data.positive) == (text, [text])


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("validation.fold", 3, "no key validation.fold. Did you mean 'folds'"),
        ("valdation.folds", 3, "no key valdation. Did you mean 'validation'"),
        ("candidates.families", [{"model": ["lda"]}], "candidates.families.0.model. Did you mean 'models'"),
        ("prepare.spectra.views.a.smothing", "spline", "Did you mean 'smoothing'"),
        ("validation.folds", 1, "validation.folds cannot be 1. Input should be greater than or equal to 2"),
        ("decision.threshold", "yoden", "decision.threshold cannot be 'yoden'.*'youden'.*number"),
        ("data.label", None, "data.label is not set"),
    ],
)
def test_a_fault_is_named(tmp_path, key, value, message):
    with pytest.raises(InputError, match=message):
        params.read_settings(written(tmp_path, {key: value}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data:\n  label: [a\nvalidation: 1", "line 3 is not valid YAML"),
        ("data: {label: a, label: b}", "duplicate key"),
        ("", "must hold sections"),
        ("data: {path: a, label: b}", "lacks the section 'study'"),
    ],
)
def test_a_broken_file_is_named(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        params.read_settings(tmp_path / "params.yaml")
