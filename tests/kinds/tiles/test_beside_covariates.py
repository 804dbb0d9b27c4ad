"""Tiles that are one block of several are shown as tiles alone are."""

import numpy as np
import pytest
from PIL import Image

from aliquot.report.driving import DrivenAnswers
from aliquot.report.facts import Facts
from aliquot.report.waterfall import draw_waterfall
from tests.leaks import assert_shareable
from tests.processes import browser_page
from tests.scorer.browsing import click, upload
from tests.scorer.servers import served
from tests.story import quickly_staged
from tests.tile_files import tissue, write_image


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home, rows = tmp_path_factory.mktemp("beside"), ["file,patient,age,diagnosis"]
    for tile in range(48):
        patient, pixels = tile // 3, tissue(48, tile)
        pixels[..., 2] -= np.uint8(12 * (patient % 2))
        file = write_image(home / f"tile-{tile}.png", pixels)
        rows.append(f"{file.name},case-{patient},{40 + patient // 2},{'ab'[patient % 2]}")
    (home / "m.csv").write_text("\n".join(rows))
    settings = {
        "candidates": {"portfolio": False, "families": [{"steps": ["scale"], "models": ["logistic"]}]},
        "decision.unit": "patient",
    }
    columns = {"label": "diagnosis", "patient": "patient", "positive": "b", "covariates": ["age"]}
    return quickly_staged(home / "study", "auto", settings, data=home / "m.csv", **columns)


def test_the_report_and_explain_draw_a_patients_own_tiles(study, tmp_path):
    answers = DrivenAnswers(Facts(study))
    pictures = answers.of(answers.names.index("case-1")).pictures
    draw_waterfall(study, "case-1", tmp_path / "drawn.svg")

    assert sorted(each.caption for each in pictures) == ["tile-3.png", "tile-4.png", "tile-5.png"]
    for each in pictures:
        np.testing.assert_array_equal(each.pixels, Image.open(study.data / each.caption))
    assert (tmp_path / "drawn.svg").read_text(encoding="utf-8").count("<image") == 3
    assert "The tiles that drove" in study.report.read_text(encoding="utf-8")
    assert_shareable(study)


def test_the_page_shows_them(study):
    tiles = {f"tile-{n}.png": (study.data / f"tile-{n}.png").read_bytes() for n in range(3)}
    with served(study.bundle) as client, browser_page() as page:
        page.goto(f"http://{client.address}/")
        upload(page, tiles, field=".chooser input")
        page.get_by_label("Patient id").fill("new")
        click(page, "Score")
        page.locator("#drivers img").nth(2).wait_for()
        assert sorted(page.locator("#drivers small").all_inner_texts()) == list(tiles)
