"""One small cohort as each omics program would write it, with the rows and columns that must be left out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from aliquot_scorer.kinds.omics.readers.export import Known
from aliquot_scorer.kinds.omics.readers.formats import open_export
from aliquot_scorer.kinds.omics.readers.plain import read_matrix

RUNS = [f"S{n:02}" for n in range(1, 13)]
LABELS = ["case", "control"] * 6
GENES = [f"GENE{letter}" for letter in "ABCDEFGHIJ"]
ACCESSIONS = [f"P1000{n}" for n in range(10)]
OLINK_IDS = [f"OID9000{n}" for n in range(10)]
SEQ_IDS = [f"9000{n}-1" for n in range(10)]
VALUES = np.random.default_rng(0).lognormal(9, 1, (12, 10)).round(2)
VALUES[3, 4] = np.nan


def matrix_of(path, **known):
    export, kind = open_export(path, path.name, Known(**known))
    return kind.read(export) if kind else read_matrix(export.blocks(), known.get("quantity"))


def columns(form, values=VALUES):
    return {form.format(run): row for run, row in zip(RUNS, values, strict=True)}


def with_rows(frame, *changes):
    """With a copy of the first row for each change."""
    return pd.concat([frame, *(frame[:1].assign(**change) for change in changes)])


def long_frame(sample="sample", analyte="protein", value="value"):
    return pd.DataFrame(
        {
            sample: np.repeat(RUNS, 10),
            analyte: ACCESSIONS * 12,
            "group": np.repeat(LABELS, 10),
            value: VALUES.ravel(),
        }
    )


def maxquant_from_r():
    flags = {"Reverse": False, "Potential.contaminant": "", "Only.identified.by.site": ""}
    frame = pd.DataFrame(
        {"Majority.protein.IDs": ACCESSIONS, "Score": 9.5, **columns("Intensity.{}", VALUES * 2)}
        | columns("LFQ.intensity.{}")
        | flags
    )
    return with_rows(
        frame, *({"Majority.protein.IDs": flag, flag: "+" if "." in flag else True} for flag in flags)
    )


def fragpipe():
    frame = pd.DataFrame({"Protein": "sp|x", "Protein ID": ACCESSIONS, "Protein Length": 99})
    others = ("Spectral Count", "Unique Intensity", "Total Intensity")
    extra = {name: 3 for other in others for name in columns(f"{{}} {other}")}
    return with_rows(frame.assign(**extra, **columns("{} Intensity")), {"Protein": "contam_sp|y"})


def discoverer():
    frame = pd.DataFrame({"Checked": False, "Accession": ACCESSIONS, "Contaminant": False, "# PSMs": 4})
    abundances = columns("Abundance: {}: Sample", VALUES * 2) | columns("Abundances (Normalized): {}: Sample")
    return with_rows(frame.assign(**abundances), {"Contaminant": True})


def diann_report():
    passing = {"Q.Value": 0.01, "PG.Q.Value": 0.05, "Global.PG.Q.Value": 0.001, "Lib.PG.Q.Value": 0.0}
    frame = long_frame("Run", "Protein.Group", "PG.MaxLFQ").fillna(0).assign(Decoy=0, **passing)
    gap = {"Run": RUNS[3], "Protein.Group": ACCESSIONS[4], "group": LABELS[3]}
    frame = with_rows(frame, {}, {"Protein.Group": "X", "Decoy": 1}, *(gap | {q: 0.06} for q in passing))
    return frame.astype(dict.fromkeys(passing, np.float32))


def spectronaut_report():
    frame = long_frame("R.FileName", "PG.ProteinGroups", "PG.Quantity").assign(**{"EG.IsDecoy": False})
    return with_rows(frame, {}, {"PG.ProteinGroups": "X", "EG.IsDecoy": True})


def olink_frame():
    frame = long_frame("SampleID", "UniProt", "NPX").assign(
        OlinkID=OLINK_IDS * 12, Assay=GENES * 12, LOD=1.5, SampleType="SAMPLE", AssayType="assay"
    )
    return with_rows(
        frame,
        {"SampleID": "NEG_CTRL_1", "SampleType": "NEGATIVE_CONTROL"},
        {"OlinkID": "OID1", "Assay": "Extension control 1", "AssayType": "ext_ctrl"},
    )


def by_sample(*before):
    cells = [["" if np.isnan(value) else value for value in row] for row in VALUES.tolist()]
    return [[*first, *row] for *first, row in zip(*before, cells, strict=True)]


def by_analyte(names):
    return [[name, *row] for name, row in zip(names, zip(*by_sample(), strict=True), strict=True)]


def olink_wide():
    return [
        ["study", "NPX Signature"],
        ["NPX data"],
        ["Panel", *["Olink Target 96"] * 12],
        ["Assay", *GENES, "QC Warning", "group"],
        ["OlinkID", *OLINK_IDS],
        [],
        *([*row, "Pass", label] for row, label in zip(by_sample(RUNS), LABELS, strict=True)),
        ["CONTROL_SAMPLE_AS 1", *[1] * 10, "Pass", ""],
        [],
        ["LOD", *[1.5] * 10],
    ]


def adat():
    return [
        ["^HEADER"],
        ["!Title", "a, b, c"],
        ["^TABLE_BEGIN"],
        ["", "", "", "", "SeqId", *SEQ_IDS, "1-1"],
        ["", "", "", "", "Type", *["Protein"] * 10, "Spuriomer"],
        ["SlideId", "SampleId", "SampleType", "group", *[""] * 12],
        *([*row, 5] for row in by_sample([1, 2, 3] * 4, RUNS, ["Sample"] * 12, LABELS, [""] * 12)),
        [1, "170261", "Calibrator", "", "", *[5] * 11],
    ]


def series_matrix():
    said = [(f"group: {label}", "age: 50")[:: 1 if at % 3 else -1] for at, label in enumerate(LABELS)]
    return [
        ["!Series_title", "A study"],
        ["!Sample_title", *(f"serum {run}" for run in RUNS)],
        *(["!Sample_characteristics_ch1", *row] for row in zip(*said, strict=True)),
        ["!series_matrix_table_begin"],
        ["ID_REF", *RUNS],
        *by_analyte(ACCESSIONS),
        ["!series_matrix_table_end"],
    ]


class Writer(NamedTuple):
    make: Callable
    analytes: list[str] = ACCESSIONS
    has_labels: bool = True


WRITERS = {
    "proteinGroups.csv": Writer(maxquant_from_r, has_labels=False),
    "combined_protein.tsv": Writer(fragpipe, has_labels=False),
    "discoverer.txt": Writer(discoverer, has_labels=False),
    "discoverer.xlsx": Writer(discoverer, has_labels=False),
    "report.tsv": Writer(diann_report),
    "report.parquet": Writer(diann_report),
    "spectronaut.tsv": Writer(spectronaut_report),
    "olink.csv": Writer(olink_frame, OLINK_IDS),
    "olink.parquet": Writer(olink_frame, OLINK_IDS),
    "olink_wide.xlsx": Writer(olink_wide, OLINK_IDS),
    "olink_wide.csv": Writer(olink_wide, OLINK_IDS),
    "somascan.adat": Writer(adat, SEQ_IDS),
    "series_matrix.txt": Writer(series_matrix),
    "metaboanalyst.csv": Writer(lambda: [["Sample", *RUNS], ["group", *LABELS], *by_analyte(ACCESSIONS)]),
    "long.csv": Writer(long_frame),
}


def written(folder, name):
    content, path = WRITERS[name].make(), folder / name
    separator = "," if name.endswith(".csv") else "\t"
    if name.endswith(".parquet"):
        content.to_parquet(path, index=False)
    elif name.endswith(".xlsx"):
        is_rows = isinstance(content, list)
        frame = pd.DataFrame([dict(enumerate(row)) for row in content]) if is_rows else content
        frame.to_excel(path, index=False, header=not is_rows)
    elif isinstance(content, list):
        path.write_text("".join(separator.join(map(str, row)) + "\n" for row in content))
    else:
        content.to_csv(path, sep=separator, index=False)
    return path
