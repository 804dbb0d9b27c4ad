"""Validate the study, and hash what DVC cannot see, so that a change to it reruns the stages."""

from aliquot.cohort.kind import kind_named
from aliquot.runtime.sources import code_digest, pages_digest, sources_digest
from aliquot.runtime.store import digest, remembered_digest
from aliquot.stages.inputs import outside_files, own_modules
from aliquot.study.effects import check_effects
from aliquot.study.folder import StudyFolder
from aliquot_scorer.kinds import KINDS


def run(study: StudyFolder) -> None:
    check_effects(study.settings)
    stamps = {
        study.code_stamp: digest(code_digest(), sources_digest(own_modules(study))),
        study.pages_stamp: pages_digest(),
        study.waterfalls_stamp: digest(
            study.waterfall_ids()
        ),  # DVC cannot watch a setting that may be absent
        # Ingest reads the unit, which may be absent too.
        study.outside_stamp: digest(
            [remembered_digest(file, study.cache) for file in outside_files(study)],
            study.settings.decision.unit,
            *(pin for kind in KINDS for pin in kind_named(kind).pins(study)),
        ),
    }
    for file, stamp in stamps.items():
        file.write_bytes(f"{stamp}\n".encode())
