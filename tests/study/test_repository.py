"""The git program is the oracle."""

import pytest

from aliquot.study import repository
from aliquot.study.git import gitignore
from tests.studies import command, commit


def git(root, *arguments):
    return command("git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments, cwd=root).stdout


def write(root, name, text=""):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)


@pytest.fixture(params=["", "within/Étude 1"])
def study(tmp_path, request):
    git(tmp_path, "init", "--initial-branch", "main")
    (tmp_path / request.param).mkdir(parents=True, exist_ok=True)
    return tmp_path / request.param


@pytest.mark.parametrize("own_line", ["", "/versions/", "patients/"])
def test_a_folder_is_ignored_as_git_says(study, own_line):
    write(study, ".gitignore", f"{gitignore()}{own_line}\n")
    write(study, "versions/patients/.gitignore", "*\n!*.dvc\n!.gitignore\n")
    write(study, "versions/patients/a.json.dvc")

    is_left_out = "a.json.dvc" not in git(study, "status", "--porcelain", "--untracked-files")

    assert repository.ignores_folder(study, study / "versions" / "patients") == is_left_out == bool(own_line)


def test_tracked_files_that_the_rules_would_keep_out(study, tmp_path):
    write(study, ".gitignore", gitignore() + "!notes.csv\n")
    for name in (
        "a.py",
        "notes.csv",
        "é.xlsx",
        "data/x.py",
        "x/y.csv",
        "results/metrics.json",
        "results/a.md",
    ):
        write(study, name)
    write(tmp_path, "beside.csv")
    git(tmp_path, "add", "--all", "--force")

    listed = git(study, "ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore")
    assert repository.tracked_though_ignored(study) == listed.split("\0")[:-1]
    assert {"é.xlsx", "data/x.py", "results/a.md"} <= set(listed.split("\0"))


def test_history_holds_every_branch_and_tag_and_each_contents_first_commit(study):
    assert repository.ever_committed(study, "versions") == []
    commits = []
    for number, lock in enumerate("aab"):
        write(study, f"versions/{number}.json")
        write(study, "dvc.lock", lock)
        commit(study)
        commits.append(git(study, "rev-parse", "HEAD").strip())
        (study / f"versions/{number}.json").unlink()
    git(study, "tag", "--annotate", "--message", "kept", "kept")
    git(study, "reset", "--hard", commits[0])
    git(study, "gc")

    assert repository.ever_committed(study, "versions") == ["0.json", "1.json", "2.json"]
    assert repository.ever_committed(study, "dvc.lock") == ["dvc.lock"]
    assert repository.committed_contents(study, "dvc.lock") == [(commits[0], b"a"), (commits[2], b"b")]


def test_a_shallow_clone_has_the_history_that_it_holds(tmp_path):
    git(tmp_path, "init", "origin")
    for lock in "ab":
        write(tmp_path, "origin/dvc.lock", lock)
        commit(tmp_path / "origin")
    git(tmp_path, "clone", "--depth", "1", (tmp_path / "origin").as_uri(), "clone")
    assert [lock for _, lock in repository.committed_contents(tmp_path / "clone", "dvc.lock")] == [b"b"]


def test_a_copy_without_a_repository_has_no_history(tmp_path):
    assert (
        repository.ever_committed(tmp_path, "versions") == repository.tracked_though_ignored(tmp_path) == []
    )


@pytest.mark.parametrize(
    ("config", "author"),
    [
        ("", "Aliquot <aliquot@localhost>"),
        ("[user]\nname = Zoë\nemail = z@lab\n[commit]\ngpgsign = true\n", "Zoë <z@lab>"),
    ],
)
def test_the_first_commit_is_the_users_if_git_knows_them(tmp_path, monkeypatch, config, author):
    write(tmp_path, "config", config)
    write(tmp_path, "study/a.py")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    repository.start(tmp_path / "study")
    repository.commit_all(tmp_path / "study", "Start")
    assert git(tmp_path / "study", "log", "--format=%an <%ae>", "--name-only") == f"{author}\n\na.py\n"
