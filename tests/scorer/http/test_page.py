import base64
import csv
import io
from contextlib import contextmanager

import msgspec
import numpy as np
import pytest
from PIL import Image

from aliquot_scorer.bundle import read_bundle, write_bundle
from aliquot_scorer.http.service import Records
from aliquot_scorer.io.csv_output import write_csv
from aliquot_scorer.ledger.store import Location
from tests.processes import browser_page, wait_until
from tests.scorer.browsing import (
    DESKTOP,
    PHONE,
    click,
    drop,
    enter,
    names_in,
    printed,
    saved,
    shown,
    text,
    upload,
    write_files,
)
from tests.scorer.bundles import AXIS, csv_text, omics_bundle, spectra_bundle, spectrum_text, table_bundle
from tests.scorer.servers import OneAtATime, served
from tests.scorer.test_units import expected, with_unit
from tests.tile_files import tissue, write_image, write_slide

KEY = "k" * 16


@pytest.fixture(scope="module")
def visit():
    """Opens a server's page. No script may fail, and nothing may be asked of another address."""
    with browser_page() as page:
        faults, asked = [], []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: asked.append(request.url))

        @contextmanager
        def opened(server, size=DESKTOP):
            page.goto("about:blank")  # or the last test's page could still ask its own server
            faults.clear(), asked.clear(), page.unroute_all(), page.set_viewport_size(size)
            page.goto(str(server.base_url))
            yield page
            assert not faults
            assert not [
                url for url in asked if not url.removeprefix("blob:").startswith(str(server.base_url))
            ]

        yield opened


def amend(folder, **fields):
    bundle = read_bundle(folder)
    write_bundle(folder, msgspec.structs.replace(bundle.manifest, **fields), bundle.graph, bundle.card)


@contextmanager
def own(made, **options):
    with served(made.folder, explainer=OneAtATime(made), **options) as server:
        yield server


def as_csv(samples):
    write_csv(file := io.StringIO(), list(samples[0]), map(dict.values, samples))
    return file.getvalue()


def test_the_form_is_scored_and_explained(visit, table):
    sample = table.made.samples[0]
    with visit(table) as page:
        enter(page, sample)
        click(page, "Score")
        assert f"{table.made.expected[0, 1]:.1%}" in shown(page)
        assert f"margin = {sample['margin']}" in text(page, "#waterfall")
        assert "row 1" not in text(page, "#result")
        assert page.locator("#card strong").text_content() == "research"
        enter(page, {"age": 460})
        click(page, "Score")
        assert "'age' is 460" in text(page, "#result .error")
        enter(page, {"age": "old"})
        click(page, "Score")
        assert page.get_by_role("alert").inner_text().startswith("Not scored. 'age'")


def test_no_result_stays_beside_the_next_patients_values(visit, table):
    with visit(table) as page:
        enter(page, {"id": "007"} | table.made.samples[0])
        click(page, "Score")
        page.locator("#waterfall").wait_for()
        assert text(page, ".who") == "Sample 007"
        enter(page, {"age": 33})
        assert page.locator("#result *, #explanation *, #actions *").count() == 0
        click(page, "Score")
        page.locator("#waterfall").wait_for()
        click(page, "Clear")
        assert page.locator("#result *, #explanation *").count() == 0
        assert not any(each.input_value() for each in page.locator("#form :is(input, select)").all())


def test_an_answer_that_comes_after_an_edit_is_dropped(visit, table):
    with visit(table) as page:
        held = []
        page.route("**/predict?*", lambda route: held.append(route))
        enter(page, table.made.samples[0])
        click(page, "Score")
        wait_until(lambda: page.title() and held)
        enter(page, {"age": 33})
        with page.expect_request_finished(lambda request: "predict" in request.url):
            held[0].continue_()
        page.wait_for_timeout(200)
        assert page.locator("#result *").count() == 0


def test_any_row_of_a_long_batch_is_explained_and_recorded_once(visit, tmp_path):
    made, location = table_bundle(tmp_path / "model"), Location(str(tmp_path / "ledger.db"))
    samples = made.samples * 6
    with own(made, records=Records(location)) as server, visit(server) as page:
        upload(page, {"new.csv": csv_text([samples[0] | {"age": "old"}, *samples[1:]])})
        for row in (6, 1150):
            page.locator("#samples td button").nth(row).click()
            assert text(page, ".who") == f"row {row + 2}" and "From new.csv" in text(page, "#result")
            assert f"{made.expected[row % 200, 1]:.1%}" in shown(page)
            assert f"size = {samples[row]['size']:g}\n" in text(page, "#waterfall")
        page.locator("#many .uncertain").first.click()
        assert "cannot exclude" in text(page, "#meaning")
    with location.open() as ledger:
        assert [answer.origin.route for answer in ledger.answers("thyroid")] == ["/predict"] * 1200


def test_bad_items_are_listed_together_beside_the_good_ones(visit, table):
    good = table.made.samples[:4]
    rows = [good[0] | {"age": "old"}, good[1], good[2] | {"size": "big"}, good[3]]
    with visit(table) as page:
        upload(page, {"a.csv": csv_text(rows), "b.csv": "height\n3\n", "c.csv": ""})
        assert len(names_in(page, "#samples")) == 6
        causes = page.locator("#refused li").all_inner_texts()
        for cause, word in zip(causes, ("'old'", "'big'", "lacks", "empty"), strict=True):
            assert word in cause
        assert f"{table.made.expected[1, 1]:.1%}" in shown(page)


def test_the_saved_csv_is_whole_ungarbled_and_runs_no_formula(visit, table):
    ids = ["=1+1", "@x", "+cmd|a", "-A1", "-5", "++", 'Müller, "β"', "two\nlines", "007"]
    samples = [{"id": name} | each for name, each in zip(ids, table.made.samples, strict=False)]
    quoted = [sample | {"id": '"' + sample["id"].replace('"', '""') + '"'} for sample in samples]
    with visit(table) as page:
        upload(page, {"a.csv": csv_text([*quoted, samples[-1] | {"id": "bad", "age": "old"}])})
        content, (*rows, bad) = saved(page)
    assert content.startswith(b"\xef\xbb\xbfid,prediction,p_benign,p_malignant,status,reason,version")
    assert [row["id"] for row in rows] == [f"'{name}" for name in ids[:4]] + ids[4:]
    assert [row["id"] for row in rows] == [row["id"] for row in csv.DictReader(io.StringIO(as_csv(samples)))]
    np.testing.assert_allclose([float(row["p_malignant"]) for row in rows], table.made.expected[:9, 1])
    assert (bad["status"], bad["p_benign"], "'old'" in bad["reason"]) == ("refused", "", True)


def test_a_batch_is_printed_whole_and_one_result_on_one_sheet(visit, table):
    samples = [{"id": f"N{row:03}"} | sample for row, sample in enumerate(table.made.samples)]
    with visit(table) as page:
        upload(page, {"a.csv": csv_text(samples)})
        click(page, "N150")
        page.locator("#waterfall").wait_for()
        sheets, words = printed(page, "Print this result")
        assert sheets == 1 and "Sample N150" in words and "Base value" in words and "N149" not in words
        assert "not a medical device" in words and table.service.live.name.version in words
        sheets, words = printed(page, "Print all")
        assert sheets >= 4 and all(sample["id"] in words for sample in samples) and "Why" not in words


def test_a_panel_shows_abundances_as_given_and_prints_on_one_sheet(visit, tmp_path):
    made = omics_bundle(tmp_path, 100)
    with own(made) as server, visit(server) as page:
        page.locator("#fields input").first.wait_for()
        assert float(page.locator("#fields input").first.get_attribute("placeholder").split()[0]) > 2**15
        page.locator("#fields input").evaluate_all("all => all.forEach(each => { each.value = '1234000'; })")
        click(page, "Score")
        words = text(page, "#waterfall")
        assert words.count("= 1234000\n") == 12 and "the model reads their log₂" in words
        sheets, words = printed(page, "Print this result")
        assert sheets == 1 and "P00099 = 1234000" in words


def test_a_code_is_given_its_meaning_and_ok_promises_no_certainty(visit, tmp_path):
    made = table_bundle(tmp_path, classes=("0", "1"), threshold=0.68, cutoffs=(0.5, 0.45))
    amend(tmp_path, class_titles={name: f"malignant = {name}" for name in "01"})
    row = np.abs(made.expected[:, 1] - 0.37).argmin()
    with own(made) as server, visit(server) as page:
        enter(page, made.samples[row])
        click(page, "Score")
        assert text(page, ".verdict").split("\n") == ["malignant = 0", "ok"]
        assert "Negative: the model looks for “malignant = 1”" in text(page, "#result")
        promise = "not promise that the call is right: the model still gives “malignant = 1”"
        assert f"{promise} {made.expected[row, 1]:.1%}" in text(page, "#meaning")


def test_the_form_follows_a_rollback_that_restores_an_input(visit, tmp_path):
    table_bundle(tmp_path, with_category=False)
    with served(tmp_path) as server, visit(server) as page:
        enter(page, {"age": 50, "size": 1})
        before = server.service.live.name
        table_bundle(tmp_path)
        wait_until(lambda: server.service.live.name != before)
        click(page, "Score")
        assert "takes other inputs" in text(page, "#error")
        assert page.get_by_label("age").input_value() == "50"
        enter(page, {"margin": "smooth"})
        click(page, "Score")
        assert server.service.live.name.version in text(page, "#result")


def test_no_other_version_explains_a_result(visit, tmp_path):
    with own(made := table_bundle(tmp_path)) as server, visit(server) as page:
        upload(page, {"a.csv": csv_text(made.samples[:3])})
        page.locator("#waterfall").wait_for()
        before, later = server.service.live.name, table_bundle(tmp_path, seed=1)
        wait_until(lambda: server.service.live.name != before)
        click(page, "row 3")
        assert f"{made.expected[1, 1]:.1%}" in shown(page)
        click(page, "Score again")
        assert f"{later.expected[0, 1]:.1%}" in shown(page)


def test_a_spectrum_is_drawn_with_its_explanation(visit, spectra):
    with visit(spectra) as page:
        upload(page, {"a.txt": spectrum_text(spectra.made.samples[0])})
        assert page.locator("#spectrum .trace").get_attribute("d").count("L") == 200
        assert page.locator("#spectrum rect.up").count() and page.locator("#spectrum rect.down").count()
        assert f"{spectra.made.expected[0, 1]:.1%}" in shown(page)


def test_an_axis_file_can_be_chosen_and_removed(visit, spectra):
    with visit(spectra) as page:
        upload(page, {"a.txt": "\n".join(map(str, spectra.made.samples[0]["intensities"]))})
        assert "Not scored" in text(page, "#result")
        upload(page, {"axis.txt": "\n".join(map(str, AXIS))}, "#axis")
        assert f"{spectra.made.expected[0, 1]:.1%}" in shown(page)
        page.locator("#spectrum").wait_for()
        click(page, "Remove")
        assert "Not scored" in text(page, "#result")
        upload(page, {"b.txt": spectrum_text(spectra.made.samples[1])})
        assert f"{spectra.made.expected[1, 1]:.1%}" in shown(page)


@pytest.mark.parametrize("is_dropped", [True, False])
def test_a_folder_stands_for_its_files(visit, spectra, tmp_path, is_dropped):
    names = [f"day/a/{number}.txt" for number in range(120)] + ["day/b/0.txt"]  # read in lots of 100
    texts = {name: spectrum_text(spectra.made.samples[row % 60]) for row, name in enumerate(names)}
    write_files(tmp_path, texts | {"day/.DS_Store": "x", "day/a/Thumbs.db": "x"})
    with visit(spectra) as page:
        page.locator("#main").wait_for()
        drop(page, tmp_path / "day") if is_dropped else page.set_input_files("#folder", tmp_path / "day")
        assert names_in(page, "#samples") == names
        (tmp_path / names[7]).unlink()
        click(page, names[7])
        page.locator("#spectrum").wait_for()
        assert f"{spectra.made.expected[7, 1]:.1%}" in shown(page)


def test_files_beyond_one_request_go_in_several(visit, spectra):
    files = {f"{row}.txt": spectrum_text(spectra.made.samples[row]) for row in range(5)}
    small = spectra.get("/model").json() | {"limits": {"files": 2, "bytes": 2**20, "explained": 100}}
    with visit(spectra) as page:
        page.route("**/model", lambda route: route.fulfill(json=small))
        page.reload()
        sent = []
        page.route("**/predict?*", lambda route: (sent.append(route), route.continue_()))
        upload(page, files | {"large.txt": "0" * 2**20})
        large, *rows = saved(page)[1]
        assert len(sent) == 3 and "predict command" in large["reason"]
        np.testing.assert_allclose([float(row["p_malignant"]) for row in rows], spectra.made.expected[:5, 1])


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    """Training had a folder for each patient, so the server would pool by folder unless told otherwise."""
    made = with_unit(spectra_bundle(tmp_path_factory.mktemp("model")), by_folder=True)
    location = Location(str(tmp_path_factory.mktemp("ledger") / "ledger.db"))
    with own(made, records=Records(location)) as server:
        server.made, server.location = made, location
        yield server


def in_folders(made, root, folders):
    """Four familiar spectra in each. Returns their rows."""
    rows = {folder: made.familiar[4 * at : 4 * at + 4] for at, folder in enumerate(folders)}
    for folder, own_rows in rows.items():
        write_files(root / folder, {f"{row}.txt": spectrum_text(made.samples[row]) for row in own_rows})
    return list(rows.values())


def test_a_folder_for_each_patient_gives_an_answer_for_each(visit, patients, tmp_path):
    first, second, _ = in_folders(made := patients.made, tmp_path, ["week/P1", "week/P2", "week"])
    write_files(tmp_path, {"week/P2/bad.txt": "no spectrum"})
    with visit(patients) as page:
        page.locator("#main").wait_for()
        drop(page, tmp_path / "week")
        assert "2 folders: P1, P2. Outside these, and so not pooled: 4 files" in text(page, "#whose")
        click(page, "Each folder is one patient")
        assert names_in(page, "#units") == ["P1", "P2"]
        assert "No patient is named for 4 samples" in text(page, "#warnings")
        rows = saved(page, "Save patients as CSV")[1]
        assert [(row["samples"], row["left_out"]) for row in rows] == [("4", "0"), ("4", "1")]
        pooled = [expected(made, first), expected(made, second)]
        np.testing.assert_allclose([float(row["p_malignant"]) for row in rows], pooled)
        click(page, "P2")
        page.locator("#spectrum").wait_for()
        assert text(page, ".who") == "Patient P2" and "from 55.0% upwards" in shown(page)
        assert printed(page, "Print this result")[0] == 1
        page.locator("#samples summary").click()
        click(page, f"week/P1/{first[1]}.txt")
        page.locator("#spectrum").wait_for()
        assert "One sample of the patient P1" in text(page, "#result") and "from 40.0% upwards" in shown(page)
    with patients.location.open() as ledger:
        assert {answer.origin.route for answer in ledger.answers("thyroid")} == {"/predict"}


def test_files_are_pooled_only_when_the_user_says_so(visit, patients, tmp_path):
    (rows,) = in_folders(patients.made, tmp_path, ["cases"])
    with visit(patients) as page:
        page.locator("#main").wait_for()
        drop(page, tmp_path / "cases")
        click(page, "Only as the files say")
        assert len(names_in(page, "#samples")) == 4 and page.locator("#units").count() == 0
        click(page, "Say whose they are")
        page.get_by_label("All are of one patient").fill("<b>Ø7</b>")
        click(page, "Score as one patient")
        assert text(page, ".who") == "Patient <b>Ø7</b>"
        assert f"{expected(patients.made, rows):.1%}" in shown(page)
        drop(page, tmp_path / "cases")
        assert page.get_by_label("All are of one patient").input_value() == ""
        assert page.locator("#result *").count() == 0


@pytest.mark.parametrize(
    ("folders", "dropped"),
    [(["a/P1", "b/P1"], ["a", "b"]), (["a/P1", "b/P1"], ["a/P1", "b/P1"]), (["a/P 1", "a/p  1"], ["a"])],
)
def test_folders_of_one_name_stay_strangers(visit, patients, tmp_path, folders, dropped):
    in_folders(patients.made, tmp_path, folders)
    with visit(patients) as page:
        page.locator("#main").wait_for()
        drop(page, *(tmp_path / name for name in dropped))
        click(page, "Each folder is one patient")
        assert [row["samples"] for row in saved(page, "Save patients as CSV")[1]] == ["4", "4"]


def test_each_folder_is_read_as_in_training_with_its_own_axis(visit, tmp_path):
    made = with_unit(spectra_bundle(tmp_path / "model"), by_folder=True, file_name="y.csv", axis_name="x.csv")
    location, rows = (
        Location(str(tmp_path / "ledger.db")),
        {"P1": made.familiar[:4], "P2": made.familiar[4:8]},
    )
    for (name, own_rows), step in zip(rows.items(), (1, -1), strict=True):
        lines = [",".join(map(str, made.samples[row]["intensities"][::step])) for row in own_rows]
        files = {"y.csv": "\n".join(lines), "x.csv": "\n".join(map(str, AXIS[::step])), "notes.csv": "a,b"}
        write_files(tmp_path / "week" / name, files)
    write_files(tmp_path / "week", {"P3/z.csv": "1", "P4/y.csv": "no spectrum"})
    with own(made, records=Records(location)) as server, visit(server) as page:
        page.locator("#main").wait_for()
        drop(page, tmp_path / "week")
        assert "There is none in week/P3. Passed over: notes.csv, z.csv." in text(page, "#whose")
        click(page, "Each folder is one patient")
        for name, own_rows in rows.items():
            click(page, name)
            page.locator("#spectrum").wait_for()
            assert f"{expected(made, own_rows):.1%}" in shown(page)
        click(page, "P4")
        assert "Not scored" in text(page, "#result")
    with location.open() as ledger:
        assert len(list(ledger.answers("thyroid"))) == 9 + 3


def test_a_tables_column_names_its_patients(visit, tmp_path):
    made = with_unit(table_bundle(tmp_path))
    rows = made.familiar[:5]
    samples = [made.samples[row] | {"patient": name} for row, name in zip(rows, "AaABB", strict=True)]
    with own(made) as server, visit(server) as page:
        upload(page, {"a.csv": csv_text(samples)})
        page.get_by_label("All are of one patient").fill("A")
        click(page, "Score as one patient")
        assert "the input names 'B'" in text(page, "#error")
        click(page, "Try again")
        click(page, "Only as the files say")
        assert f"{expected(made, rows[:3]):.1%}" in shown(page)
        assert "pooled over the samples" in text(page, "#waterfall")
        click(page, "B")
        assert "needs 3: measure more" in text(page, "#meaning")
        enter(page, {"Patient id": "C"} | made.samples[rows[0]])
        click(page, "Score")
        assert text(page, ".who") == "Patient C"


def test_tiles_of_any_format_and_of_slides_have_a_picture(visit, tiles, tmp_path):
    png = base64.b64decode(tiles.made.samples[0]["image"])
    write_image(tmp_path / "b.tif", np.array(Image.open(io.BytesIO(png))))
    write_slide(tmp_path / "s.tif", tissue(256))
    with visit(tiles) as page:
        upload(page, {"a.png": png} | {file.name: file.read_bytes() for file in tmp_path.glob("*.tif")})
        for name in ("a.png", "b.tif", "s.tif_x64_y128"):
            click(page, name)
            page.locator("#waterfall").wait_for()
            assert (
                page.locator("#result img").evaluate("tile => tile.decode().then(() => tile.naturalWidth)")
                == 64
            )
            assert name.startswith("s") or f"{tiles.made.expected[0, 1]:.1%}" in shown(page)


def test_a_batch_that_has_moved_is_warned_of_everywhere(visit, table):
    with visit(table) as page:
        upload(page, {"a.csv": csv_text([each | {"age": each["age"] + 30} for each in table.made.samples])})
        warning = text(page, "#warnings")
        assert "'age'" in warning and saved(page)[1][0]["warnings"] == warning
        assert warning in printed(page, "Print this result")[1]


def test_the_light_server_says_how_to_get_explanations(visit, numbers):
    with visit(numbers) as page:
        upload(page, {"a.csv": csv_text(numbers.made.samples[:1])})
        page.get_by_text("aliquot serve").wait_for()
        assert f"{numbers.made.expected[0, 1]:.1%}" in shown(page)


_BROKEN_WORDS = """() => {
  const walk = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  while (walk.nextNode()) {
    for (const word of walk.currentNode.data.matchAll(/[A-Za-z0-9.%]+/g)) {
      const range = new Range();
      range.setStart(walk.currentNode, word.index);
      range.setEnd(walk.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def test_on_a_phone_no_word_breaks_and_nothing_scrolls_sideways(visit, tmp_path):
    made = table_bundle(
        tmp_path,
        names=("age", "RED_fractal_dimension_of_nuclei", "margin"),
        classes=("biochemical control", "adenocarcinoma"),
    )
    samples = [{"id": f"Patient_{row}_left_lobe_2026"} | each for row, each in enumerate(made.samples[:9])]
    with own(made) as server, visit(server, PHONE) as page:
        upload(page, {"a.csv": csv_text([*samples, samples[0] | {"age": 460}])})
        page.locator("#waterfall").wait_for()
        assert page.evaluate(_BROKEN_WORDS) == []
        for place in ("html", ".rows"):
            assert page.locator(place).evaluate("box => box.scrollWidth <= box.clientWidth")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"status": 502, "body": "<h1>Bad Gateway</h1>"}, "(HTTP 502) came from a proxy"),
        ({"status": 413, "body": "<h1>Too large</h1>"}, "too large for a proxy"),
        ({"status": 200, "body": "<form>Sign in</form>"}, "may want you to sign in"),
        ({"status": 401, "json": {"message": "no session"}}, "may want you to sign in"),
        ({"status": 302, "headers": {"Location": "/login"}}, "may want you to sign in"),
        (None, "does not answer"),
    ],
)
def test_a_proxys_answer_is_called_so(visit, table, answer, words):
    with visit(table) as page:
        page.route("**/predict?*", lambda route: route.fulfill(**answer) if answer else route.abort())
        enter(page, table.made.samples[0])
        click(page, "Score")
        assert words in text(page, "#error") and page.locator("#unlock").is_hidden()


def test_a_wrong_key_is_called_so_and_names_stay_text(visit, tmp_path):
    markup = "<marquee>x</marquee>"
    made = table_bundle(
        tmp_path, names=(markup, "size", "margin"), classes=(markup, "b"), name=markup, card=markup
    )
    amend(tmp_path, class_titles={"b": markup})
    with own(made, api_key=KEY) as server, visit(server) as page:
        for wrong in ("x" * 16, "ключ"):
            page.reload()
            page.get_by_label("API key").fill(wrong)
            assert page.locator("#error").is_hidden()
            click(page, "Continue")
            assert "does not accept this API key" in text(page, "#error")
        page.get_by_label("API key").fill(KEY)
        click(page, "Continue")
        samples = [{"id": markup} | sample for sample in made.samples[:2]]
        upload(page, {"a.csv": csv_text([*samples, samples[0] | {"size": markup}])})
        for place in ("#waterfall", "#name", "#fields", "#samples", "#refused", "#probabilities", "#card"):
            assert markup in text(page, place)
        assert page.locator("marquee").count() == 0
