"""A study's git repository, through the library that DVC uses, so that no git program is needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from dulwich import porcelain
from dulwich.config import Config
from dulwich.errors import NotGitRepository, NotTreeError
from dulwich.ignore import IgnoreFilterManager
from dulwich.object_store import peel_sha, tree_lookup_path
from dulwich.objects import Blob, Commit, ShaFile, Tree
from dulwich.repo import Repo

_NAMED_REFS = (b"HEAD", b"refs/heads/", b"refs/remotes/", b"refs/tags/")


def start(root: Path) -> None:
    Repo.init(root).close()


def commit_all(root: Path, message: str) -> None:
    """Unsigned, since signing needs programs and a passphrase."""
    with Repo(root) as repository:
        porcelain.add(repository)
        config = repository.get_config_stack()
        author, committer = _identity(config, "AUTHOR"), _identity(config, "COMMITTER")
        porcelain.commit(repository, message, author=author, committer=committer, sign=False)


def tracked_though_ignored(root: Path) -> list[str]:
    """The files below `root` that git tracks, and that a `.gitignore` would keep out."""
    with _repository_around(root) as (repository, prefix):
        if repository is None:
            return []
        rules = IgnoreFilterManager(repository.path, [], ignorecase=False)
        tracked = (PurePosixPath(os.fsdecode(path)) for path in repository.open_index())
        return [
            str(path.relative_to(prefix))
            for path in tracked
            if path.is_relative_to(prefix) and rules.is_ignored(str(path))
        ]


def ignores_folder(root: Path, folder: Path) -> bool:
    with _repository_around(root) as (repository, prefix):
        path = f"{prefix / folder.relative_to(root).as_posix()}/"
        return repository is not None and bool(IgnoreFilterManager.from_repo(repository).is_ignored(path))


def ever_committed(root: Path, path: str) -> list[str]:
    """The name of the file `path`, or the names in that folder, on any branch or tag."""
    names: set[str] = set()
    for _, found in _states(root, path, _NAMED_REFS):
        names |= set(map(os.fsdecode, found)) if isinstance(found, Tree) else {Path(path).name}
    return sorted(names)


def committed_contents(root: Path, path: str) -> list[tuple[str, bytes]]:
    """Each content that a file has had, after the first commit that holds it. DVC's experiments count too."""
    states = _states(root, path, (b"HEAD", b"refs/"))
    return [(commit, found.data) for commit, found in states if isinstance(found, Blob)]


def _states(root: Path, path: str, refs: tuple[bytes, ...]) -> Iterator[tuple[str, ShaFile]]:
    with _repository_around(root) as (repository, prefix):
        if repository is None:
            return
        store, seen = repository.object_store, set()
        tips = (peel_sha(store, sha)[1] for ref, sha in repository.get_refs().items() if ref.startswith(refs))
        if not (commits := sorted({tip.id for tip in tips if isinstance(tip, Commit)})):
            return
        wanted = os.fsencode(prefix / Path(path).as_posix())
        for entry in repository.get_walker(commits, order="topo", reverse=True):
            try:
                _, sha = tree_lookup_path(store.__getitem__, entry.commit.tree, wanted)
            except (KeyError, NotTreeError):
                continue
            if sha not in seen:
                seen.add(sha)
                yield entry.commit.id.decode(), store[sha]


@contextmanager
def _repository_around(root: Path) -> Iterator[tuple[Repo | None, PurePosixPath]]:
    """With the study's place in it. A server's copy of a study may have none."""
    try:
        repository = Repo.discover(root.resolve())
    except NotGitRepository:
        yield None, PurePosixPath()
        return
    with repository:
        yield repository, PurePosixPath(root.resolve().relative_to(repository.path).as_posix())


def _identity(config: Config, role: str) -> bytes:
    """The library would make one up from the names of the account and the computer."""

    def part(key: str, default: bytes) -> bytes:
        if given := os.environ.get(f"GIT_{role}_{key.upper()}"):
            return given.encode()
        try:
            return config.get("user", key)
        except KeyError:
            return default

    return b"%s <%s>" % (part("name", b"Aliquot"), part("email", b"aliquot@localhost"))
