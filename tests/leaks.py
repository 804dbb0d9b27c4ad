"""Looking for patients in what leaves a study."""

import base64
import csv
import re
from io import StringIO

from aliquot.cohort.storage import load_cohort

_EMBEDDED = re.compile(rb"data:image/svg\+xml;base64,([\w+/=]+)")


def readable(content):
    """The bytes in lower case, with the figures that a page embeds."""
    return b"\n".join([content, *map(base64.b64decode, _EMBEDDED.findall(content))]).lower()


def files_under(*folders):
    found = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return {str(file): file.read_bytes() for file in found}


def found_in(places, secrets):
    """Each place's secrets, as text or as NumPy stores text."""
    forms = {
        secret: [secret.lower().encode(code) for code in ("utf-8", "utf-32-le")] for secret in set(secrets)
    }
    found = {}
    for place, content in places.items():
        text = readable(content)
        if held := sorted(secret for secret, own in forms.items() if any(each in text for each in own)):
            found[place] = held[:3]
    return found


def tables_by_sample(places, sizes):
    """The CSV files with that many rows, in all or for each value of their first column."""
    found = []
    for place, content in places.items():
        if place.endswith(".csv"):
            firsts = [row[0] for row in csv.reader(StringIO(content.decode("utf-8-sig")))][1:]
            if {len(firsts), *map(firsts.count, set(firsts))} & set(sizes):
                found.append(place)
    return found


def assert_shareable(study):
    """The edition names no sample or patient, shows no tissue, and has none of the figures by sample."""
    cohort, page = load_cohort(study.cohort), study.shareable_report.read_bytes()
    places = files_under(study.shareable_figures) | {"page": page}
    # A short id turns up by chance in encoded pixels and in hashes.
    places = {
        name: re.sub(rb"base64,\s*iVBOR[^\"]*|[0-9a-f]{10,}", b"", each) for name, each in places.items()
    }
    words = set(re.findall(r"[\w./-]+", b" ".join(map(readable, places.values())).decode()))
    assert not words & {name.lower() for name in (*cohort.ids, *cohort.patients)}
    assert b"image/jpeg" not in page
    assert not tables_by_sample(places, [len(cohort.ids)])
    assert not re.search("waterfall|beeswarm|heat-map|latent-map|faults|-samples", " ".join(
        file.name for file in study.shareable_figures.iterdir()
    ))  # fmt: skip
