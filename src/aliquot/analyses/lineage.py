"""What made this result: content hashes and versions, which are the same wherever the study lies."""

import sys

from aliquot import __version__
from aliquot.report.blocks import Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.runtime.sources import LIBRARIES, library_version
from aliquot.runtime.store import digest, file_digest, files_digest, files_in
from aliquot_scorer.bundle import GRAPH


def render(facts: Facts) -> Section:
    study, settings, bundle = facts.study, facts.settings, facts.bundle
    sources = {"Data file": settings.data.path, "Sample sheet": settings.data.samples}
    sources |= {f"Added file: {path}": path for path in settings.data.added}
    sources |= {f"External cohort: {name}": path for name, path in settings.data.external.items()}
    hashes = {
        name: file_digest(study.root / path)
        for name, path in sources.items()
        if path and (study.root / path).is_file()
    }
    hashes |= {
        "Prepared cohort": files_digest(files_in(study.cohort), study.cohort),
        "Settings": digest(settings.model_dump(mode="json", exclude={"compute", "gates"})),
        "Folds": digest(facts.search.folds),
        "Code": study.code_stamp.read_text().strip(),
        "ONNX graph": bundle.manifest.hashes[GRAPH],
        **bundle.manifest.preparation.attachments(),
        "Bundle (its manifest)": bundle.digest,
    }
    python = "{}.{}".format(*sys.version_info)
    versions = {name: library_version(name) for name in (*LIBRARIES.values(), "mlflow", "dvc")}
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items() if version)
    text = (
        f"Aliquot {__version__} on Python {python}, with {libraries}. The seed was "
        f"{settings.validation.seed}. On the rows tried, the exported graph's scores differ from the "
        f"tracked model's by at most {bundle.manifest.metrics['onnx_max_error']:.1e}."
    )
    table = TableBlock(["Part", "SHA-256"], list(hashes.items()), "What made this result.", "lineage")
    section = Section("Lineage", [Paragraph(text), table])
    return all_aggregate(section)
