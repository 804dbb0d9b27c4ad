"""One module per DVC stage (load, call, save), and what every stage's process does around it."""

import os
import shutil
from dataclasses import replace
from importlib import import_module

from aliquot.study.folder import FORMAT, StudyFolder
from aliquot_scorer.errors import InputError

STAGES = ("stamp", "ingest", "search", "assess", "train", "export", "analyse", "report", "register")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def use_one_thread() -> None:
    """Processes are the parallelism. Threads would add in an order that depends on the number of cores."""
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


def run_stage(study: StudyFolder, name: str) -> None:
    """Run a stage. Its outputs replace the earlier ones only when all of them are written."""
    use_one_thread()
    study.allow_own_code()
    from aliquot.stages.inputs import Inputs

    is_first = name == STAGES[0]
    if study.format < FORMAT or (is_first and "DVC_STAGE" in os.environ):
        from aliquot.study.migrations import require_migrated

        require_migrated(study)
    study = replace(
        study,
        drafted=_outputs(study, name),
        confirm_inputs=lambda: inputs.confirm(study),
        confirm_code=lambda: inputs.confirm_code(study),
    )
    shutil.rmtree(study.drafts, ignore_errors=True)  # what a killed stage left
    try:
        inputs = Inputs.at_start(study, is_first)
        for output in study.drafted:
            (study.drafts / output).parent.mkdir(parents=True, exist_ok=True)
        import_module(f"{__name__}.{name}").run(study)
        study.confirm_inputs()
        if "DVC_STAGE" in os.environ:
            inputs.save(study, unconfirmed=study.drafted)
        for output in study.drafted:
            _publish(study, output)
    except OSError as error:
        raise InputError(
            f"The stage {name} stopped: {error}. Mend that and run again; finished work is kept."
        ) from error
    finally:
        shutil.rmtree(study.drafts, ignore_errors=True)


def _outputs(study: StudyFolder, name: str) -> tuple[str, ...]:
    from aliquot.study.params import parse

    stage = parse((study.root / "dvc.yaml").read_bytes(), "dvc.yaml")["stages"][name]
    return tuple(path for output in stage.get("outs", []) + stage.get("metrics", []) for path in output)


def _publish(study: StudyFolder, output: str) -> None:
    draft, final = study.drafts / output, study.root / output
    final.parent.mkdir(parents=True, exist_ok=True)
    if final.is_dir():
        final.rename(draft.with_name(f"{draft.name}.replaced"))
    draft.replace(final)
