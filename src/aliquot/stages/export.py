"""Write the bundle, if its graph agrees with the tracked model. Score the external cohorts and the rivals."""

import msgspec

from aliquot.analyses.added_value.compute import added_value
from aliquot.analyses.added_value.words import answers_everywhere
from aliquot.cohort.familiarity import held_out_reasons
from aliquot.cohort.storage import load_cohort
from aliquot.cohort.unit_names import unit_names
from aliquot.cohort.units import Answered, unit_answers
from aliquot.export.convert import to_onnx
from aliquot.export.external import assess_external, save_externals, statuses_of
from aliquot.export.parity import checked_error, run_graph
from aliquot.report.account import account_of
from aliquot.report.model_card import model_card
from aliquot.runtime import packing
from aliquot.runtime.store import digest
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.tracking.model_folder import load_model
from aliquot_scorer.bundle import Bundle, Manifest, write_bundle
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.trial import DECIMALS, trial_rows


def run(study: StudyFolder) -> None:
    cohort = load_cohort(study.cohort)
    assessment = cohort.target.load_assessment(study.assessment)
    search, model = SearchResult.load(study.search), load_model(study.tracked_model)
    winner = search.candidate(assessment.winner)
    view = cohort.views[winner.view]
    graph = to_onnx(model).SerializeToString()
    error = checked_error(graph, model, view, allows_gaps=cohort.traits.allows_gaps)
    held_out = model.calibration.apply(search.raw[search.candidates.index(winner), 0])
    unfamiliar = held_out_reasons(cohort, winner.view, search.folds[0], model.preparation.columns().names)
    raw, unit = search.raw[search.candidates.index(winner), 0], model.unit
    told = (
        unit_answers(cohort, raw, unfamiliar, unit)
        if unit
        else Answered(cohort, held_out, model.rule, list(unfamiliar))
    )
    statuses = statuses_of(told)
    study.statuses.write_bytes(msgspec.json.encode(statuses))
    manifest = Manifest.describe(
        name=study.settings.study.name,
        preparation=model.preparation,
        matrix=view.matrix[:, model.positions],
        groups=cohort.groups,
        scores=held_out,
        target=model.rule,
        metrics={
            "winner": winner.name,
            **assessment.headline(),
            **statuses.metrics(),
            "onnx_max_error": error,
        },
        simulated=study.settings.data.simulated,
        provenance={"cohort": digest(view.matrix, cohort.labels, cohort.groups)},
    )
    answers = run_graph(graph, trial_rows(manifest.novelty)).round(DECIMALS).tolist()
    data = study.settings.data
    manifest = msgspec.structs.replace(
        manifest,
        answers=answers,
        id_column=data.id,
        patient_column=data.patient,
        site_column=data.site,
        class_titles=account_of(cohort.target, study.settings).class_titles,
    )
    if unit:
        names, patients = unit_names(study, cohort)
        manifest = msgspec.structs.replace(
            manifest, unit=msgspec.structs.replace(unit, names=names, patients=patients)
        )
    scorer = Scorer(Bundle(study.bundle, manifest, graph, card="", digest=""))  # its card needs these scores
    externals = {name: assess_external(study, name, scorer, cohort.target) for name in data.external}
    save_externals(externals, study)
    packing.save(added := added_value(study, cohort, search, externals, manifest), study.added_value)
    gains = answers_everywhere(added) if added else []
    shipped = winner.with_arms(model.ensemble.arms)
    card = model_card(study.settings, cohort, assessment, shipped, manifest, externals, statuses, gains)
    write_bundle(study.bundle, manifest, graph, card)
