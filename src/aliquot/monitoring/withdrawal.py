"""`withdraw`: where a patient is, and what can be done about it."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from aliquot.cohort import roles
from aliquot.cohort.assembly import read_sheet
from aliquot.cohort.members import Naming
from aliquot.cohort.storage import load_names
from aliquot.cohort.withdrawn import add_withdrawn
from aliquot.monitoring.ledger import begun_ledger
from aliquot.study.folder import StudyFolder
from aliquot.study.under_dvc import put_under_dvc
from aliquot.tracking.consent import mark_withdrawn
from aliquot.tracking.members import members_of
from aliquot.tracking.registry import CHAMPION, Registry
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.ledger.records import Answer
from aliquot_scorer.ledger.store import Ledger
from aliquot_scorer.names import Place


@dataclass
class Whereabouts:
    patient: str
    versions: dict[str, str] = field(default_factory=dict)  # number: how it has learnt from the patient
    files: dict[str, list[int]] = field(default_factory=dict)  # the study's own: the lines
    listed: list[str] = field(default_factory=list)  # what those lines of a manifest point at
    results: list[Path] = field(default_factory=list)  # the present run's outputs that show single patients
    answers: list[Answer] = field(default_factory=list)
    outcomes: int = 0
    ids: set[str] = field(default_factory=set)  # of their samples, as `key` gives them
    remains: list[str] = field(default_factory=list)  # after withdrawing, as sentences


def whereabouts(registry: Registry, patient: str) -> Whereabouts:
    """Changes nothing."""
    study, found = registry.study, Whereabouts(patient.strip())
    if not key(patient):
        raise InputError("Name the patient, as the study's files do.")
    owners, unknown = _in_versions(registry, found)
    _in_files(study, found)
    _in_results(study, found)
    if location := begun_ledger(study):
        with location.open(create=False) as ledger:
            _in_ledger(ledger, study, found)
    if not (found.versions or found.files or found.results or found.answers):
        hint = f" That is the id of a sample of {listing(owners)}: name the patient." * bool(owners)
        raise InputError(f"No version, file or ledger row has the patient {patient!r}.{hint}")
    found.versions |= dict.fromkeys(unknown, "may have been trained on them: nothing here tells")
    found.remains = _remains(registry, found)
    return found


def withdraw(registry: Registry, found: Whereabouts) -> None:
    """The list comes first, so that a failure further on leaves the patient out. It may be repeated."""
    study = registry.study
    add_withdrawn(study, found.patient)
    for number in found.versions:
        mark_withdrawn(registry, number)
    if found.answers and (location := begun_ledger(study)):
        with location.open(create=False) as ledger:
            ledger.erase(registry.name, found.answers)
    for path in (*found.results, study.cache):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
    if (study.root / "data.dvc").is_file():
        put_under_dvc(study, study.data)


def _in_versions(registry: Registry, found: Whereabouts) -> tuple[list[str], list[str]]:
    """Returns the patients that have a sample of this name, and the versions whose patients are unknown."""
    name, owners, unknown = key(found.patient), set(), []
    for version in registry.versions():
        if (members := members_of(registry, version)) is None:
            unknown.append(version.number)
            continue
        for how, samples in (("recalibrated", members.recalibrated), ("trained", members.trained)):
            if own := [each for each in samples if key(each.patient) == name]:
                found.versions[version.number] = f"was {how} on {len(own):,} of their samples"
                found.ids |= {key(each.id) for each in own} - {""}
            owners |= {each.patient for each in samples if key(each.id) == name}
    return sorted(owners - {""}), unknown


def _in_files(study: StudyFolder, found: Whereabouts) -> None:
    data = study.settings.data
    sheets = {data.path: data.samples} | {name: data.added_samples.get(name) for name in data.added}
    sheets |= {path: data.external_samples.get(name) for name, path in data.external.items()}
    for name, sheet_name in sheets.items():
        try:
            sheet = read_sheet(study, sheet_name or name)
            ids = roles.ids(sheet, data)
            patients = roles.patients(sheet, data, ids)
        except InputError as error:
            found.remains.append(f"{name} could not be searched. {error}")
            continue
        if rows := [row for row, each in enumerate(patients) if key(each) == key(found.patient)]:
            found.files[sheet.name] = sheet.lines[rows].tolist()
            found.ids |= {key(ids[row]) for row in rows if data.id and not isinstance(ids[row], Place)}
            found.listed += [f"their samples in {name}"] * bool(sheet_name)
            cohort = next((own for own, path in data.external.items() if path == name), None)
            found.listed += [f"any samples of theirs in {file}" for file in data.block_files(cohort).values()]
            if name in study.settings.manifests() and (column := sheet.find("file")) is not None:
                found.listed += [sheet.text(column)[row] for row in rows]


def _in_results(study: StudyFolder, found: Whereabouts) -> None:
    cohorts = [each.parent for each in study.results.glob("work/**/patients.npy")]
    names = {key(name) for folder in cohorts for name in load_names(folder)[0].tolist()}
    if key(found.patient) in names:
        work = study.cohort, study.search, study.externals, study.analyses, study.explanations
        found.results = [
            each for each in (*work, study.predictions, study.report, study.figures) if each.exists()
        ]


def _in_ledger(ledger: Ledger, study: StudyFolder, found: Whereabouts) -> None:
    """Every answer is looked at: a search by name would also find another patient's sample of that id."""
    naming, model = Naming.of(study.settings.data), study.settings.study.name
    histories, name = ledger.outcomes(model), key(found.patient)
    for answer in ledger.answers(model):
        history = histories.get(answer.id or "")
        patient = key(naming.of_case(Case(answer, history[-1] if history else None)).patient)
        ids = {key(each) for each in (answer.id, answer.listed_as) if each}
        if patient == name or (not answer.patient and not found.ids.isdisjoint(ids)):
            found.answers.append(answer)
    found.outcomes = sum(len(histories.get(each or "", ())) for each in {each.id for each in found.answers})


def _remains(registry: Registry, found: Whereabouts) -> list[str]:
    remains = list(found.remains)
    if found.files:
        places = "; ".join(f"{name}, row {', '.join(map(str, lines))}" for name, lines in found.files.items())
        listed = f", with {listing(found.listed, 20)}" * bool(found.listed)
        remains.append(f"Your own files, which Aliquot never edits: {places}{listed}. Delete them there.")
    if asked := [each for each in registry.study.waterfall_ids() if key(each) in found.ids]:
        remains.append(
            f"`report.waterfalls` names {listing(asked)}. Remove that, or the next run stops. If it stands "
            "in params.yaml itself, git's history has it too."
        )
    if found.files or found.versions or found.results:
        remains.append(
            "Earlier data and results in DVC's cache, at any DVC remote, and in colleagues' clones. Once the "
            "files are mended and a new run is committed, `dvc gc --workspace --cloud` deletes all earlier "
            "ones, after which no earlier version can be traced or rebuilt."
        )
    if found.versions:
        champion = registry.version_of(CHAMPION)
        remains.append(
            f"The models of version {', '.join(found.versions)} in the registry and wherever they were "
            "fetched to, and the patient's name in the record of their patients under versions/."
            + f" The champion, version {champion}, goes on serving until you run and promote another."
            * (champion in found.versions)
        )
    return [
        *remains,
        "Backups of the ledger, answers that were recorded under no name of theirs or are given from now on, "
        "and any file that the settings do not name.",
        "Their name in data/withdrawn.txt, which is what keeps them out.",
    ]
