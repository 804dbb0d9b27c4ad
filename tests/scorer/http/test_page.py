import base64
from contextlib import contextmanager

import pytest

from tests.processes import browser_page
from tests.scorer.bundles import csv_text, spectrum_text, table_bundle
from tests.scorer.servers import OneAtATime, served


@pytest.fixture(scope="module")
def visit():
    """Opens a server's page. No script may fail, and nothing may be asked of another address."""
    with browser_page() as page:
        faults, asked = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: asked.append(request.url))

        @contextmanager
        def opened(server):
            faults.clear(), asked.clear()
            page.goto(str(server.base_url))
            yield page
            assert not faults
            assert all(url.removeprefix("blob:").startswith(str(server.base_url)) for url in asked)

        yield opened


def upload(page, name, content):
    page.locator("#main").wait_for()
    page.set_input_files(
        "#files", {"name": name, "mimeType": "image/png" * name.endswith("png"), "buffer": content}
    )


def shown(page):
    return page.locator("#probabilities").text_content()


def test_the_form_is_scored_and_explained(visit, table):
    sample = table.made.samples[0]
    with visit(table) as page:
        page.get_by_label("age").fill(str(sample["age"]))
        page.get_by_label("size").fill(str(sample["size"]))
        page.get_by_label("margin").select_option(sample["margin"])
        page.get_by_role("button", name="Score").click()
        assert f"{table.made.expected[0, 1]:.1%}" in shown(page)
        assert f"margin = {sample['margin']}" in page.locator("#waterfall").text_content()
        assert page.locator("#card strong").text_content() == "research"
        page.get_by_label("age").fill("460")
        page.get_by_role("button", name="Score").click()
        assert "'age' is 460" in page.locator("#result .error").text_content()
        page.get_by_label("age").fill("old")
        page.get_by_role("button", name="Score").click()
        assert "'age'" in page.get_by_role("alert").inner_text()


def test_a_table_is_listed_and_any_row_can_be_explained(visit, table):
    with visit(table) as page:
        upload(page, "new.csv", csv_text(table.made.samples[:12]).encode())
        page.get_by_role("button", name="row 8", exact=True).click()
        assert f"{table.made.expected[6, 1]:.1%}" in shown(page)
        page.get_by_role("button", name="Explain these 12 samples").click()
        assert f"age = {table.made.samples[6]['age']}" in page.locator("#waterfall").text_content()
        page.locator("#many .uncertain").first.click()
        assert "cannot exclude" in page.inner_text("#result")


def test_a_spectrum_is_drawn_with_its_explanation(visit, spectra):
    with visit(spectra) as page:
        upload(page, "a.txt", spectrum_text(spectra.made.samples[0]).encode())
        assert page.locator("#spectrum .trace").get_attribute("d").count("L") == 200
        assert page.locator("#spectrum rect.up").count() and page.locator("#spectrum rect.down").count()
        assert f"{spectra.made.expected[0, 1]:.1%}" in shown(page)


def test_a_tile_is_shown_and_scored(visit, tiles):
    with visit(tiles) as page:
        upload(page, "a.png", base64.b64decode(tiles.made.samples[0]["image"]))
        page.locator("#waterfall").wait_for()
        assert f"{tiles.made.expected[0, 1]:.1%}" in shown(page)
        assert (
            page.get_by_alt_text("The tile").evaluate(
                "image => image.decode().then(() => image.naturalWidth)"
            )
            == 64
        )


def test_the_light_server_says_how_to_get_explanations(visit, numbers):
    with visit(numbers) as page:
        upload(page, "a.csv", csv_text(numbers.made.samples[:1]).encode())
        page.get_by_text("aliquot serve").wait_for()
        assert f"{numbers.made.expected[0, 1]:.1%}" in shown(page)


def test_a_key_is_asked_for_and_names_stay_text(visit, tmp_path):
    markup, key = "<marquee>x</marquee>", "k" * 16
    made = table_bundle(
        tmp_path, names=(markup, "size", "margin"), classes=(markup, "b"), name=markup, card=markup
    )
    with served(tmp_path, explainer=OneAtATime(made), api_key=key) as server, visit(server) as page:
        page.get_by_label("API key").fill(key)
        page.get_by_role("button", name="Continue").click()
        upload(page, "a.csv", csv_text([{"id": markup} | sample for sample in made.samples[:2]]).encode())
        for place in ("#waterfall", "#name", "#fields", "#many", "#probabilities", "#card"):
            assert markup in page.locator(place).text_content()
        assert page.locator("marquee").count() == 0
