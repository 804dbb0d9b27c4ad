"""What a study's git takes: only files of the kinds that are known to hold no patient data."""

from pathlib import Path

from aliquot.runtime.store import CLUTTER
from aliquot_scorer.errors import listing

GITATTRIBUTES = "# The same line ends, and so the same hashes, on every system.\n* text=auto eol=lf\n"
_FIRST = "# Aliquot's lines, which `aliquot run` keeps up to date. Yours go below them."
_LAST = "# End of Aliquot's lines. To let git take a file that holds no patient data, add `!its/name` below."
_TAKEN = {
    "Settings and DVC's files": """params.yaml dvc.yaml dvc.lock *.dvc .dvcignore /.dvc/config .gitignore
        .gitattributes /encoder.lock""",
    "Code. Notebooks are not taken, since their outputs show samples": """*.py *.R *.r *.Rmd *.qmd *.sh *.ps1
        *.bat Makefile Dockerfile pyproject.toml requirements*.txt environment.yml uv.lock poetry.lock
        /.github/workflows/*.yml /.github/workflows/*.yaml /.gitlab-ci.yml /.pre-commit-config.yaml""",
    "Text. Other .txt files are not taken, since instruments export data under that name": """*.md *.rst
        *.tex *.bib README README.txt LICENSE LICENSE.txt CITATION.cff""",
    "The record of each registered version": "/versions/*.json",
}
_NEVER = """/data /results/* /.aliquot/ /dvc_plots/ mlruns/ mlartifacts/ .venv/ venv/ site-packages/
    __pycache__/ .ipynb_checkpoints/"""
_OF_FORMAT_1 = """\
# Patient data, and all that is made from it, goes into DVC and never into git.
/data
/results/*
!/results/metrics.json
/.aliquot/
/dvc_plots/
__pycache__/
"""


def gitignore(present: str = "") -> str:
    """Aliquot's lines, then the user's own, which git lets overrule them."""
    lines = ["# Git takes nothing but what is listed here. Patient data goes into data/, and so into DVC."]
    lines += ["*", "!*/"]
    for title, patterns in _TAKEN.items():
        lines += [f"# {title}.", *(f"!{pattern}" for pattern in patterns.split())]
    lines += ["# Nothing from these folders but the metrics.", *_NEVER.split(), "!/results/metrics.json"]
    own = present.splitlines()
    if _FIRST in own and _LAST in own:
        del own[own.index(_FIRST) : own.index(_LAST) + 1]
    else:
        own = [line for line in own if line not in _OF_FORMAT_1.splitlines()]
    return "".join(f"{line}\n" for line in (_FIRST, *lines, _LAST, *own))


def dvcignore(present: str = "") -> str:
    own = present.splitlines()
    return "".join(f"{line}\n" for line in (*own, *(name for name in CLUTTER if name not in own)))


def warning_of_tracked_files(root: Path) -> str | None:
    """A file that git has once taken is committed again and again, whatever `.gitignore` says."""
    from aliquot.study.repository import tracked_though_ignored

    if not (files := tracked_though_ignored(root)):
        return None
    return (
        f"Git tracks {listing(files)}, which may hold patient data. If so, do not push: `git rm --cached` "
        "stops that, and docs/privacy.md says how to clean the history. If not, add `!NAME` to "
        ".gitignore."
    )
