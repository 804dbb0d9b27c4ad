"""Reads and checks the study's files, and stores the cohort."""

from aliquot.cohort.build import read_cohort
from aliquot.cohort.storage import save_cohort
from aliquot.study.folder import StudyFolder


def run(study: StudyFolder) -> None:
    save_cohort(read_cohort(study).for_storage(), study.cohort)
