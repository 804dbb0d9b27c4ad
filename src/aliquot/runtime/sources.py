"""Which code makes a result, as its import statements tell, and that code's hash."""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.metadata import distributions
from itertools import islice
from pathlib import Path

from aliquot.runtime.store import PACKAGES, digest, source_files

# By import name: every library whose new release may change a result. Not all are installed everywhere.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "numba": "numba",
    "sklearn": "scikit-learn",
    "imblearn": "imbalanced-learn",
    "xgboost": "xgboost",
    "boruta": "boruta",
    "deap": "deap",
    "shap": "shap",
    "onnx": "onnx",
    "skl2onnx": "skl2onnx",
    "onnxruntime": "onnxruntime",
    "pybaselines": "pybaselines",
    "PIL": "pillow",
    "tifffile": "tifffile",
    "imagecodecs": "imagecodecs",
    "shapely": "shapely",
}
_BENEATH_ALL = {"numpy", "scipy"}
_BENEATH = {"tifffile": "imagecodecs", "imblearn": "sklearn"}
_PAGE_SUFFIXES = (".css", ".html", ".js")


@cache
def library_version(name: str) -> str | None:
    found = (each for variant in (name, f"{name}-cpu") for each in distributions(name=variant))
    return next((each.version for each in islice(found, 1)), None)


@cache
def code_digest() -> str:
    """Changes with any of Aliquot's source but its pages' looks, and with any of the libraries."""
    files = [file for file in all_source_files() if file.suffix not in _PAGE_SUFFIXES]
    return digest(sources_digest(files), _versions(LIBRARIES))


def pages_digest() -> str:
    return sources_digest(file for file in all_source_files() if file.suffix in _PAGE_SUFFIXES)


@cache
def all_source_files() -> list[Path]:
    return [file for package in PACKAGES for file in source_files(package)]


def sources_digest(files: Iterable[Path]) -> str:
    """The same wherever the files lie, and whichever line ends git gave them."""
    return digest(sorted(_hashed(file, *_state(file)) for file in files))


def digest_of(file: Path) -> str:
    """A hash of a module, of all that it imports from Aliquot or from its study, and of their libraries."""
    if _is_aliquots(file):
        return _digest_of_installed(file)
    home = next((folder for folder in file.parents if (folder / "params.yaml").is_file()), None)
    if home is None or "site-packages" in file.relative_to(home).parts:
        return digest(sources_digest([file]), _versions(LIBRARIES))
    return digest(sources_digest(_reached([file], [home])[0]), _versions(LIBRARIES))


def modules_in(home: Path, names: Iterable[str]) -> list[Path]:
    """The files in `home` that importing these dotted names would run."""
    starts = [file for name in names for file in _files_of(name.replace(":", "."), [home])]
    return sorted(file for file in _reached(starts, [home])[0] if not _is_aliquots(file)) if starts else []


@cache
def _digest_of_installed(file: Path) -> str:
    files, libraries = _reached([file], [])
    libraries |= _BENEATH_ALL | {_BENEATH.get(name, name) for name in libraries}
    return digest(sources_digest(files), _versions(libraries))


def _reached(starts: Iterable[Path], homes: Sequence[Path]) -> tuple[set[Path], set[str]]:
    files, libraries, waiting = set(), set(), list(starts)
    while waiting:
        if (file := waiting.pop()) in files or _gives_only_values(file):
            continue
        files.add(file)
        for level, name in _imports(file, *_state(file)):
            libraries |= {name.partition(".")[0]} & LIBRARIES.keys()
            waiting += _files_of(name, [file.parents[level - 1]] if level else homes)
            waiting += [file.parents[level - 1] / "__init__.py"] * bool(level)
    return {file for file in files if file.is_file()}, libraries


def _gives_only_values(file: Path) -> bool:
    """Settings and paths reach a result as values, which its key holds in their own right."""
    is_a_kinds = file.name == "settings.py" and file.is_relative_to(PACKAGES[0] / "kinds")
    return is_a_kinds or file.is_relative_to(PACKAGES[0] / "study")


def _files_of(name: str, homes: Sequence[Path]) -> list[Path]:
    own = next((package for package in PACKAGES if package.name == name.partition(".")[0]), None)
    return _own_files(name, own.parent) if own else _files_along(name, homes)


def _files_along(name: str, homes: Sequence[Path]) -> list[Path]:
    parts = name.split(".")
    return [
        file
        for home in homes
        for place in (home.joinpath(*parts[: depth + 1]) for depth in range(len(parts)))
        for file in (place / "__init__.py", place.parent / f"{place.name}.py")
        if file.is_file()
    ]


@cache
def _own_files(name: str, home: Path) -> list[Path]:
    if not (files := _files_along(name, [home])):
        return []
    # Aliquot's packages compute nothing on import, but some hand out their modules' names when asked.
    last, wanted = files[-1], name.rpartition(".")[2]
    if last.name == "__init__.py" and last.parent.name != wanted and not wanted.startswith("__"):
        is_lazy = b"def __getattr__" in last.read_bytes()
        return list(last.parent.rglob("*.py")) if is_lazy else [last]
    return [] if last.name == "__init__.py" else [last]


@lru_cache(4096)
def _imports(file: Path, *_state: int) -> list[tuple[int, str]]:
    """Each imported name in full, after the number of dots before it."""
    try:
        statements = ast.parse(file.read_bytes()).body
    except (FileNotFoundError, SyntaxError, ValueError):  # importing it will say what is wrong
        return []
    return list(_imported(statements))


def _imported(nodes: Iterable[ast.AST]) -> Iterator[tuple[int, str]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from ((node.level, prefix + alias.name) for alias in node.names)
        elif isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
            yield from _imported(node.orelse)
        elif not isinstance(node, ast.expr):
            yield from _imported(ast.iter_child_nodes(node))


@lru_cache(4096)
def _hashed(file: Path, *_state: int) -> tuple[str, str]:
    return file.name, digest(file.read_bytes().replace(b"\r\n", b"\n"))


def _state(file: Path) -> tuple[int, ...]:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else ()


def _is_aliquots(file: Path) -> bool:
    return any(file.is_relative_to(package) for package in PACKAGES)


def _versions(imported: Iterable[str]) -> list[object]:
    return [sys.version_info[:2], {name: library_version(LIBRARIES[name]) for name in imported}]
