"""Olink's NPX exports: long (text or Parquet) and wide (as NPX Manager and Signature save it)."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np

from aliquot_scorer.errors import listing
from aliquot_scorer.io.cells import distinct_names, key
from aliquot_scorer.io.rows import Row
from aliquot_scorer.kinds.omics.readers.by_sample import cell_at, controls_note, read_samples
from aliquot_scorer.kinds.omics.readers.columns import first_of, is_among, matches
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix
from aliquot_scorer.kinds.omics.readers.pivot import Pivot

_SAMPLE, _ASSAY, _VALUE = ("SampleID", "Sample ID"), ("OlinkID", "Olink ID"), ("NPX", "Quantified value")
_OLINK_ID = re.compile(r"OID\d+", re.IGNORECASE)
# A patient may be called `Control 1`.
_CONTROL_SAMPLE = re.compile(
    r"(?i)control.sample|sample.control|(?:neg(?:ative)?|plate).?(?:control|ctrl)|ipc(?![a-z])"
)
_CONTROL_TYPE = re.compile(r"(?i).*(?:control|ctrl)")
_CONTROL_ASSAY = re.compile(r"(?i)(?:inc|ext|det|amp)[a-z]*[ _](?:control|ctrl)")
_WARNED = re.compile(r"(?i)warn|fail")
_QUALITY = ("QC Warning", "SampleQC")
_TECHNICAL = {"index", "wellid", "dataanalysisrefid"}
_FOOT = re.compile(
    r"(?:plate |max )?lod|[lu]loq|missing data freq\.?|normali[sz]ation|assay warning|.* quantifiable level"
)


def _notes(controls: Iterable[str], warned: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(warned))
    warning = f"Olink's quality control warns of {listing(names)}. They are kept."
    return controls_note(controls) + [warning] * bool(names)


def _is_long(export: Export) -> bool:
    return all(first_of(export.first, names) is not None for names in (_SAMPLE, _ASSAY, _VALUE))


def _read_long(export: Export) -> Matrix:
    first, asked = export.first, export.known.quantity
    sample, assay, value = (first_of(first, names) or 0 for names in (_SAMPLE, _ASSAY, _VALUE))
    if asked and first.find(asked) is not None:
        value = first.position(asked)
    title, quality = first.find("Assay"), first_of(first, _QUALITY)
    sample_type, assay_type = (first_of(first, [f"{of}Type", f"{of} Type"]) for of in ("Sample", "Assay"))
    described = [at for at, name in enumerate(first.header) if key(name) not in _TECHNICAL]
    pivot = Pivot(first, [sample], assay, value, title, described, export.known.columns)
    controls, warned = dict[str, None](), dict[str, None]()
    for block in export.sound_blocks():
        is_control = np.zeros(len(block), dtype=bool)
        for marked, pattern, named in (
            (sample, _CONTROL_SAMPLE, sample)
            if sample_type is None
            else (sample_type, _CONTROL_TYPE, sample),
            (title, _CONTROL_ASSAY, title) if assay_type is None else (assay_type, _CONTROL_TYPE, title),
        ):
            if marked is not None:
                is_control |= (found := matches(block, marked, pattern))
                controls |= dict.fromkeys(block.cells[found, assay if named is None else named].tolist())
        block = block.take(~is_control)
        if quality is not None:
            warned |= dict.fromkeys(block.cells[matches(block, quality, _WARNED), sample].tolist())
        pivot.add(block, ~is_among(block, value, ["No Data"]))
    return replace(
        pivot.matrix(),
        quantity=asked if asked and first.find(asked) == value else None,
        is_logged="npx" in key(first.header[value]),
        notes=_notes(controls, warned),
    )


def _row_of_ids(export: Export) -> int | None:
    for position, (_, cells) in enumerate(export.head[:20]):
        filled = list(islice(filter(None, cells), 2))
        if len(filled) == 2 and key(filled[0]) in map(key, _ASSAY) and _OLINK_ID.fullmatch(filled[1]):
            return position
    return None


def _read_wide(export: Export) -> Matrix:
    above = [cells for _, cells in islice(export.rows, (_row_of_ids(export) or 0) + 1)]
    ids = above[-1]
    margin = next(at for at, cell in enumerate(ids) if cell)
    names = next((cells for cells in above if key(cell_at(cells, margin)) == "assay"), ids)
    assays = {at: cell for at, cell in enumerate(ids) if _OLINK_ID.fullmatch(cell)}
    others = [at for at, name in enumerate(names) if name and at > margin and at not in assays]
    about = dict(
        zip(distinct_names([_SAMPLE[0], *(names[at] for at in others)]), [margin, *others], strict=True)
    )
    controls = [names[at] for at in assays if _CONTROL_ASSAY.match(cell_at(names, at))]
    assays = {at: cell for at, cell in assays.items() if cell_at(names, at) not in controls}

    def samples() -> Iterator[Row]:
        for row in takewhile(lambda row: not _FOOT.fullmatch(key(cell_at(row[1], margin))), export.rows):
            if _CONTROL_SAMPLE.match(sample := cell_at(row[1], margin)):
                controls.append(sample)
            elif key(sample) != "unit":
                yield row

    described, values = read_samples(samples(), about, assays, export.name, gap="No Data")
    runs = described[_SAMPLE[0]]
    checks = [cells for column, cells in described.items() if key(column).startswith(key(_QUALITY[0]))]
    warned = [run for run, *said in zip(runs, *checks, strict=True) if any(map(_WARNED.match, said))]
    return Matrix(
        runs,
        list(assays.values()),
        [cell_at(names, at) for at in assays],
        values,
        described=described,
        is_logged=any(key(cell_at(cells, margin)).startswith("npx data") for cells in above),
        notes=_notes(controls, warned),
    )


LONG = Format("Olink's long export", _is_long, _read_long)
WIDE = Format("Olink's wide export", lambda export: _row_of_ids(export) is not None, _read_wide)
