import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A study as Aliquot 0.1.0 left it. Beside it lie that release's answers; see make_study.py."""
    with tarfile.open(Path(__file__).with_name("study-format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "study"
