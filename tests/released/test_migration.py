from pathlib import Path

import pytest

from aliquot.study import params
from aliquot.study.folder import StudyFolder
from aliquot.study.migrations import migrate, require_migrated
from aliquot.study.recipes import TEMPLATE
from aliquot.study.renamed import RENAMED
from aliquot_scorer.errors import InputError
from tests.studies import change, command, commit

FILES = ("dvc.yaml", "params.yaml", ".gitignore", ".dvcignore")
OWN_STAGE = """\
  # For the poster.
  poster:
    cmd: python poster.py  # needs LaTeX
    deps: [results/metrics.json]
    outs:
      - poster.pdf: *persist
"""


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def texts(study):
    return {name: (study / name).read_text() for name in FILES}


def pipeline(study):
    return params.parse((study / "dvc.yaml").read_bytes(), "dvc.yaml")


def test_the_stages_become_the_templates_and_a_second_migration_changes_nothing(released):
    before, study = texts(released), StudyFolder(released)
    assert study.format == 1

    migrate(study)

    assert study.format == 2
    assert pipeline(released) == pipeline(TEMPLATE)
    assert texts(released / ".aliquot/before-migration/1") == before
    assert migrate(study) == []
    require_migrated(study)


def test_a_users_stages_lines_and_comments_stay(released):
    edit(released / "dvc.yaml", "plots:\n", f"{OWN_STAGE}plots:\n  - poster.csv\n")
    edit(released / "dvc.yaml", "    cmd: aliquot stage search\n", "    cmd: uv run aliquot stage search\n")
    edit(
        released / "dvc.yaml",
        "deps: [data, results/work/code.txt",
        "deps: [data, a.py, results/work/code.txt",
    )
    edit(released / "params.yaml", "gates:\n", "# Agreed with the clinic.\ngates:\n")
    edit(released / ".gitignore", "/data\n", "/data\n/drafts.md\n!logo.png\n")
    before, own = texts(released), pipeline(released)["stages"]["poster"]

    migrate(StudyFolder(released))

    after, stages = texts(released), pipeline(released)["stages"]
    assert stages["poster"] == own
    assert stages["search"]["cmd"] == "uv run aliquot stage search"
    assert "a.py" in stages["ingest"]["deps"]
    assert stages["report"] == pipeline(TEMPLATE)["stages"]["report"]
    assert "poster.csv" in pipeline(released)["plots"]
    assert "  # For the poster.\n  poster:\n    cmd: python poster.py  # needs LaTeX" in after["dvc.yaml"]
    assert after[".gitignore"].endswith("\n/drafts.md\n!logo.png\n")
    assert after["params.yaml"] == before["params.yaml"].replace(":\n    - S007", ": data/waterfalls.txt")
    assert StudyFolder(released).waterfall_ids() == ["S007"]
    assert migrate(StudyFolder(released)) == []


@pytest.mark.parametrize("survivors", range(5))
def test_a_migration_that_is_cut_short_is_finished_by_the_next(released, monkeypatch, survivors):
    replace, allowed = Path.replace, iter(range(survivors))

    def failing(draft, file):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        return replace(draft, file)

    with monkeypatch.context() as full, pytest.raises(InputError, match="No space left"):
        full.setattr(Path, "replace", failing)
        migrate(StudyFolder(released))
    assert (StudyFolder(released).format, StudyFolder(released).waterfall_ids()) == (1, ["S007"])

    migrate(StudyFolder(released))

    assert (StudyFolder(released).format, StudyFolder(released).waterfall_ids()) == (2, ["S007"])


def test_ids_written_into_a_migrated_study_are_moved_too(released):
    migrate(StudyFolder(released))
    change(released, "report.waterfalls", ["S001", "S002"])
    with pytest.raises(InputError, match=r"params\.yaml.*`aliquot run`"):
        require_migrated(StudyFolder(released))

    migrate(StudyFolder(released))

    assert "S001" not in (released / "params.yaml").read_text()
    assert StudyFolder(released).waterfall_ids() == ["S001", "S002"]


def test_a_renamed_setting_is_read_at_once_and_moved_with_its_comment(released, monkeypatch):
    monkeypatch.setitem(RENAMED, "explain.depth", "explain.surrogate_depth")
    edit(released / "params.yaml", "explain:\n", "explain:\n  depth: 2  # for the poster\n")
    assert StudyFolder(released).settings.explain.surrogate_depth == 2

    migrate(StudyFolder(released))

    assert "surrogate_depth: 2 # for the poster" in (released / "params.yaml").read_text()


def test_a_newer_format_is_refused(released):
    migrate(StudyFolder(released))
    edit(released / "dvc.yaml", "study_format: 2", "study_format: 3")
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        StudyFolder.find(released)


def test_git_takes_only_what_is_known_to_be_safe(released):
    safe = [
        "models.py",
        "analysis/figure.R",
        "README.md",
        "requirements.txt",
        "versions/1.json",
        "slides.dvc",
    ]
    unsafe = ["cohort.csv", "spectrum.txt", "waterfall.svg", "look.ipynb", "mlflow.db", "mlruns/1/notes.md"]
    unsafe += ["analysis/scores.json", "README.xlsx", "results/notes.md", "data/read.py", ".dvc/config.local"]
    migrate(StudyFolder(released))
    for name in (*safe, *unsafe):
        (released / name).parent.mkdir(parents=True, exist_ok=True)
        (released / name).write_text("P001")

    commit(released)

    tracked = set(command("git", "ls-files", cwd=released).stdout.split())
    assert tracked >= {*safe, *FILES, "dvc.lock", "data.dvc", ".dvc/config", "results/metrics.json"}
    assert not tracked & set(unsafe)


def test_files_that_git_has_already_taken_are_named(released):
    (released / "cohort.csv").write_text("P001")
    commit(released)
    assert "Git tracks 'cohort.csv', which may hold patient data" in migrate(StudyFolder(released))[-1]
