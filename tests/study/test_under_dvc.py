"""Files that DVC holds, as a commit has them."""

import shutil

import pytest

from aliquot.study.folder import StudyFolder
from aliquot.study.under_dvc import fetch_from_dvc, put_under_dvc
from tests.studies import command, commit


@pytest.mark.parametrize(("project", "place"), [(".", "."), ("study", "study")])
def test_a_commit_gives_its_own_files_wherever_the_study_lies(tmp_path, project, place):
    from dvc.repo import Repo

    command("git", "init", repository := tmp_path / "lab")
    (data := repository / place / "data").mkdir(parents=True)
    Repo.init(str(repository / project), subdir=project != ".").close()
    study = StudyFolder(repository / place)
    for text in ("then", "now"):
        (data / "cohort.csv").write_text(text)
        put_under_dvc(study, data)
        commit(repository)
    first = command("git", "rev-parse", "HEAD~", cwd=repository).stdout.strip()

    for text, revision in (("then", first), ("now", None)):
        assert fetch_from_dvc(study, data, tmp_path / text, revision)
        assert (tmp_path / text / "cohort.csv").read_text() == text
    assert not fetch_from_dvc(study, study.root / "absent", tmp_path / "absent", first)
    shutil.rmtree(repository / project / ".dvc/cache")
    assert not fetch_from_dvc(study, data, tmp_path / "lost", first)
