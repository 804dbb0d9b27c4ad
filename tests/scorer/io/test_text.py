import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.text import read_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
WORDS = st.sampled_from(["µg/L", "Größe", "âge", "°C", "±", "Núñez", "m²", "–", "1.5", "TSH", "é", "Ø", "€"])


@given(
    st.lists(WORDS, min_size=1, max_size=12),
    st.sampled_from(ENCODINGS),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_text_is_the_same_however_it_was_saved(tmp_path_factory, words, encoding, line_end):
    path, text = tmp_path_factory.mktemp("text") / "a.csv", f"id,{','.join(words)}\n1,2\n"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_text(path, "a.csv") == text


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_first_accent_may_come_late(tmp_path, encoding, pack):
    text = "1,2,3\n" * 40_000 + "Zürich,5,6\n"
    (tmp_path / "a").write_bytes(pack(text.encode(encoding)))
    assert read_text(tmp_path / "a", "a") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "of the type 'PNG"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\2\0\0\3\5\0" + bytes(50)), "once unpacked, is .*R RDS"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "Hierarchical Data Format"),
        (b"\x07\0\3\x10\0\0" * 99, "no binary format that is read"),
        (b"age,size\n50,1\n" * 50 + bytes(99), "damaged"),
        (gzip.compress(b"a,b\n" * 1000)[:-12], "incomplete gzip"),
    ],
    ids=[
        "empty",
        "image",
        "R",
        "HDF5",
        "unknown",
        "damaged",
        "cut short",
    ],  # gzip's bytes hold the time, and would name the test
)
def test_what_is_no_text_is_named(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=f"mine.csv.*{cause}"):
        read_text(tmp_path / "a", "mine.csv")


@pytest.mark.parametrize(
    ("limit", "text"), [("FILE_BYTES", b"1\n" * 10**5), ("LINE_CHARACTERS", b"1" * 10**5)]
)
def test_limits_hold_for_what_a_small_gzip_file_unpacks_to(tmp_path, monkeypatch, limit, text):
    monkeypatch.setattr(limits, limit, 5000)
    (tmp_path / "a").write_bytes(gzip.compress(text))
    with pytest.raises(InputError, match="too large: the limit is 5,000"):
        read_text(tmp_path / "a", "a")
