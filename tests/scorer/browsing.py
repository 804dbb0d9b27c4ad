"""What a user does on the scorer's page."""

import csv
import io
import re
from pathlib import Path

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1400, "height": 900}


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, files, field="#files"):
    """`files` maps names to bytes or text."""
    page.locator("#main").wait_for()
    given = [
        {"name": name, "mimeType": "", "buffer": each.encode() if isinstance(each, str) else each}
        for name, each in files.items()
    ]
    page.set_input_files(field, given)


def drop(page, *paths):
    """As the desktop does it, so that folders arrive as folders."""
    box = page.locator("#drop").bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
        )
    session.detach()


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def enter(page, sample):
    for name, value in sample.items():
        control = page.locator("#form").get_by_label(re.compile(f"^{'Sample id' if name == 'id' else name}"))
        is_choice = control.evaluate("control => control.tagName") == "SELECT"
        control.select_option(value) if is_choice else control.fill(str(value))


def text(page, place):
    page.locator(f"{place}:not(:empty)").wait_for()
    return page.locator(place).inner_text()


def shown(page):
    return text(page, "#probabilities")


def names_in(page, place):
    page.locator(place).wait_for()
    return page.locator(f"{place} td.name").all_text_contents()


def saved(page, button="Save as CSV"):
    """The file's bytes, and its rows."""
    with page.expect_download() as download:
        click(page, button)
    content = Path(download.value.path()).read_bytes()
    return content, list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def printed(page, button):
    """The number of A4 sheets, and the text on them."""
    page.evaluate("() => { window.print = () => { window.isPrinting = true; }; }")
    click(page, button)
    assert page.evaluate("window.isPrinting")
    page.emulate_media(media="print")
    words = page.locator("body").inner_text()
    sheets = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
    page.emulate_media(media="null")
    return sheets, words
