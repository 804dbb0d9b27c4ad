"""What a sample is called when nobody gave it an id."""

from functools import lru_cache


class Place(str):
    """Says where a sample stood, as `row 269` does. It identifies nobody: the next file has one too."""

    __slots__ = ()


def row_name(number: object) -> Place:
    return Place(f"row {number}")


def row_names(count: int) -> list[str]:
    """From `row 1` on."""
    return _first_rows(1 << count.bit_length())[:count]


@lru_cache(16)
def _first_rows(count: int) -> list[str]:
    return list(map(row_name, range(1, count + 1)))


def in_file(name: str, file: str) -> str:
    """The name of a sample among those of several files."""
    return Place(f"{file}, {name}") if isinstance(name, Place) and name.startswith("row ") else name


def called(name: str) -> str:
    """The sample, within a sentence."""
    return name if isinstance(name, Place) else f"sample {name!r}"
