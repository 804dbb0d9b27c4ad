"""A patient's answer, in a real browser, shows the tiles that drove it."""

from base64 import b64decode

import numpy as np

from tests.processes import browser_page
from tests.scorer.bundles import tile_bundle
from tests.scorer.servers import served
from tests.scorer.test_units import with_unit


def test_the_light_server_shows_a_patients_strongest_tiles(tmp_path):
    made = with_unit(tile_bundle(tmp_path / "model"))
    files = [tmp_path / f"{row}.png" for row in made.familiar]
    for row, file in zip(made.familiar, files, strict=True):
        file.write_bytes(b64decode(made.samples[row]["image"]))
    with served(made.folder) as server, browser_page() as page:
        page.goto(str(server.base_url))
        page.locator("#main").wait_for()
        page.locator("input[type=file]").first.set_input_files(files)
        page.get_by_label("All are of one patient").fill("P1")
        page.get_by_role("button", name="Score as one patient").click()
        page.locator("#drivers img").nth(3).wait_for()
        called = ["benign", "malignant"].index(page.locator(".verdict strong").inner_text())
        strongest = np.argsort(-made.expected[made.familiar, called], kind="stable")[:4]
        assert page.locator("#drivers small").all_inner_texts() == [files[at].name for at in strongest]
