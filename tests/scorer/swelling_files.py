"""Small files that unpack to, or state, far more than they hold."""

import gzip
import io
import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import tifffile
from openpyxl import Workbook
from PIL import Image

MEBIBYTE = 2**20
LONG_TEXT = "x" * 32_000
HEADER = b"age,size,margin\n"
_SPREADSHEET = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def packed(text, mebibytes, head=HEADER):
    return gzip.compress(head) + gzip.compress(text * max(1, MEBIBYTE // len(text))) * mebibytes


def xlsx(rows, shared=LONG_TEXT):
    """A workbook with these rows of XML, and one shared string."""
    Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {_SPREADSHEET}><sheetData>{rows}</sheetData></worksheet>"
    )
    members["xl/sharedStrings.xml"] = f"<sst {_SPREADSHEET}><si><t>{shared}</t></si></sst>"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def repeated_string(rows, columns=10):
    return xlsx(("<row>" + '<c t="s"><v>0</v></c>' * columns + "</row>") * rows)


def xls(cells, shared="x" * 8000):
    """An Excel 97 workbook whose cells, each a row and a column, all hold one shared string."""

    def record(kind, content=b""):
        return struct.pack("<HH", kind, len(content)) + content

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    strings = record(0xFC, struct.pack("<IIHB", len(cells), 1, len(shared), 0) + shared.encode()) + record(
        0xA
    )
    book = start(5) + record(0x85, struct.pack("<IHBB", 20 + 13 + len(strings), 0, 1, 0) + b"s") + strings
    book += start(0x10) + b"".join(record(0xFD, struct.pack("<HH6x", *cell)) for cell in cells) + record(0xA)
    return _compound_file(book)


def _compound_file(stream):
    """Its sectors are the stream's, then the directory's, then the allocation table's."""
    end, used = -2, max(8, -(-len(stream) // 512))
    tables = used // 127 + 1

    def entry(name, kind, child, first, size):
        title = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiQ", title, len(title), kind, 1, -1, -1, child, first, size)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9i", 0x3E, 3, 0xFFFE, 9, 6, 0, tables, used, 0, 4096, end, 0, end, 0
    )
    header += np.arange(used + 1, used + 1 + tables, dtype="<i4").tobytes()
    directory = entry("Root LedgerEntry", 5, 1, end, 0) + entry("Workbook", 2, -1, 0, used * 512)
    chains = np.array([*range(1, used), end, end, *[-3] * tables], "<i4").tobytes()
    return (
        header.ljust(512, b"\xff")
        + stream.ljust(used * 512, b"\0")
        + directory.ljust(512, b"\0")
        + chains.ljust(tables * 512, b"\xff")
    )


def plain_image(side):
    picture = Image.new("P", (side, side))
    picture.putpalette([225, 140, 190])
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def plain_slide(side, block):
    tile = np.full((block, block, 3), (225, 140, 190), np.uint8)
    tifffile.imwrite(
        file := io.BytesIO(),
        (tile for _ in range((side // block) ** 2)),
        shape=(side, side, 3),
        dtype=np.uint8,
        tile=(block, block),
        compression="zlib",
        resolution=(20_000, 20_000),
        resolutionunit="CENTIMETER",
    )
    return file.getvalue()


def jcamp(points, table):
    head = f"##TITLE=a\n##JCAMP-DX=5\n##FIRSTX=600\n##LASTX=1000\n##NPOINTS={points}\n"
    return f"{head}##XYDATA=(X++(Y..Y))\n{table}\n##END=\n".encode()


def long_report(rows):
    """Each row has a run and a protein of its own, so that the matrix is their square."""
    lines = "".join(f"r{row}\tP{row:05}\t1\n" for row in range(rows))
    return gzip.compress(f"Run\tProtein.Group\tPG.MaxLFQ\n{lines}".encode())


def parquet(rows, text):
    """Every cell holds one text."""
    column = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [text])
    table = pa.table(dict.fromkeys(("age", "size", "margin"), column))
    pq.write_table(table, file := io.BytesIO(), compression="zstd", store_schema=False)
    return file.getvalue()


def spss(rows):
    """A file of one row whose header states more."""
    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_sav(pd.DataFrame({"age": [50]}), path := Path(folder, "a.sav"))
        content = path.read_bytes()
    record = struct.pack("<4iq", 7, 16, 8, 2, 1)  # a second, longer count
    content = content.replace(record + struct.pack("<q", 1), record + struct.pack("<q", rows))
    return content[:80] + struct.pack("<i", rows) + content[84:]


_FAR_ROW = '<row r="1000000">' + "<c/>" * 16_000 + "<c><v>1</v></c></row>"
_LINK = b"##TITLE=a\n##JCAMP-DX=5\n##DATA TYPE=LINK\n"

# By the kind of model: the file's name, what makes it, and a part of the refusal.
SWELLING = {
    "table": {
        "string.xlsx": (lambda: repeated_string(10_000), "to open it"),
        "fewer-strings.xlsx": (lambda: repeated_string(200), "once unpacked"),
        "string.xls": (lambda: xls([(row, at) for row in range(6000) for at in range(10)]), "to open it"),
        "corner.xls": (lambda: xls([(0, 0), (65_535, 255)], "a"), "stray cells"),
        "corner.xlsx": (
            lambda: xlsx('<row><c r="A1"><v>1</v></c><c r="S999999"><v>1</v></c></row>'),
            "stray",
        ),
        "unnumbered.xlsx": (lambda: xlsx(f"<row><c><v>1</v></c></row>{_FAR_ROW}"), "stray cells"),
        "empty-cells.xlsx": (lambda: xlsx("<row>" + "<c />" * 12_000_000 + "</row>"), "empty-cells.xlsx"),
        "rows.parquet": (lambda: parquet(5_000_000, ""), "once unpacked"),
        "string.parquet": (lambda: parquet(100_000, LONG_TEXT), "to open it"),
        "rows.sav": (lambda: spss(100_000_000), "cells in a file of its size"),
        "blank.csv.gz": (lambda: packed(b"\n", 200), "lines"),
        "blank.csv": (lambda: HEADER + b"\n" * 20 * MEBIBYTE, "blank lines"),
        "sparse.csv.gz": (lambda: packed(b"\n" * 30_000 + b"50,1,smooth\n", 200), "lines"),
        "separators.csv.gz": (lambda: packed(b"," * 400_000 + b"\n", 200), "cells of text"),
        "digits.csv": (lambda: HEADER + b"1" * 100_000 + b"x,1,smooth\n", "not a number"),
        "line.csv.gz": (lambda: packed(b",", 200), "for a request"),
        "words.csv.gz": (lambda: packed(b"x" * 1000 + b"\n", 200), "once unpacked"),
        "line.csv": (lambda: HEADER + b"50,1,smooth\n" * 100 + b"," * 15 * MEBIBYTE, "500,000 columns"),
    },
    "omics": {"square.tsv.gz": (lambda: long_report(9_999), "values")},
    "spectra": {
        "blank.txt": (lambda: packed(b" \n", 200, b""), "lines"),
        "columns.txt": (lambda: b"".join(b"%d%s\n" % (x, b",1" * 40_000) for x in range(9)), "columns of"),
        "repeats.jdx": (lambda: jcamp(100, "600 AJ" + "T" * 100_000), "cannot be read"),
        "axes.jdx": (lambda: _LINK + jcamp(2_000_000, "600 1") * 2000, "cannot be read"),
        "remarks.jdx": (lambda: _LINK + b"##NOTE=a\n" + b"a\n" * 500_000, "cannot be read"),
    },
    "tiles": {
        "plain.png": (lambda: plain_image(7000), "pixels for a request"),
        "blocks.tif": (lambda: plain_slide(4096, 4096), "pixels for a request"),
    },
}
