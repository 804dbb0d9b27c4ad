"""The stated limits, at their real sizes, in a process that has little memory and little time."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest
from openpyxl import Workbook
from PIL import Image

from tests.studies import environment

MEBIBYTE = 2**20
READER = """
import resource, sys
from pathlib import Path

resource.setrlimit(resource.RLIMIT_AS, (768 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

from aliquot_scorer import InputError, read_spectra
from aliquot_scorer.kinds.tiles.readers.image import read_image
from aliquot_scorer.io.table import read_table

READERS = {".png": read_image, ".txt": lambda path, name: read_spectra(path)}
for path in map(Path, sys.argv[1:]):
    try:
        READERS.get(path.suffix, read_table)(path, path.name)
    except InputError as error:
        print(error)
"""


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(2048 * MEBIBYTE + 1)


def packed(text, times):
    return lambda path: path.write_bytes(gzip.compress(text) * times)


def huge_archive(path):
    """Python's zipfile reads no more of a member than its stated size, so that size is what counts."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", " ")
        archive.getinfo("xl/workbook.xml").file_size = 1024 * MEBIBYTE + 1


def far_cell(path):
    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def huge_image(path):
    Image.new("RGB", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 9000, 9000) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


FILES = {
    "huge.csv": (huge_file, "2,147,483,648 bytes"),
    "long.csv.gz": (packed(b"1,2\n" * (MEBIBYTE // 4), 2049), "2,147,483,648 bytes once unpacked"),
    "line.csv.gz": (packed(b"1" * MEBIBYTE, 100), "16,777,216 characters in a line"),
    "wide.csv.gz": (packed(b"10," * (5 * MEBIBYTE) + b"\n", 30), "500,000 columns"),
    "wide.txt": (packed(b"10," * (5 * MEBIBYTE) + b"\n", 30), "500,000 columns"),
    "huge.xlsx": (huge_archive, "1,073,741,824 bytes once unpacked"),
    "far.xlsx": (far_cell, "20,000,000 cells in a worksheet"),
    "huge.png": (huge_image, "50,000,000 pixels"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
def test_what_is_too_large_is_refused_before_memory_is_spent(tmp_path):
    for name, (write, _) in FILES.items():
        write(tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", READER, *FILES],
        cwd=tmp_path,
        env=environment({"OPENBLAS_NUM_THREADS": "1"}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for message, (name, (_, limit)) in zip(done.stdout.splitlines(), FILES.items(), strict=True):
        assert message.startswith(name) and limit in message
