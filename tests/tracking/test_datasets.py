"""A cohort's record in MLflow, which several people's runs share."""

from sqlalchemy import event
from sqlalchemy.orm import Session

from aliquot.study.folder import StudyFolder
from aliquot.tracking.client import connect
from aliquot.tracking.datasets import _input, log_inputs


def test_a_colleague_may_record_the_same_cohort_in_between(tmp_path):
    client = connect(StudyFolder(tmp_path))
    ours, theirs = (client.create_run("0").info.run_id for _ in range(2))
    inputs = [_input("cohort", "data/cohort.csv", "hash", {}, "training")]

    def colleague(*_):
        if waiting:
            client.log_inputs(waiting.pop(), inputs)

    waiting = [theirs]
    event.listen(Session, "before_flush", colleague)
    try:
        log_inputs(client, ours, inputs)
    finally:
        event.remove(Session, "before_flush", colleague)

    assert [len(client.get_run(run).inputs.dataset_inputs) for run in (ours, theirs)] == [1, 1]
