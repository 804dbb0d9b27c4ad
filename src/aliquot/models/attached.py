"""Where an unpickled model finds its preparation's large files."""

import sys
from pathlib import Path

from aliquot_scorer import attachments
from aliquot_scorer.kinds.base import Preparation


def offer_attachments(folder: Path, preparation: Preparation) -> None:
    """The `train` stage leaves them beside the pickle. A logged model has them once, in its bundle."""
    for place in (folder, folder / "bundle"):
        attachments.offer(place, preparation.attachments())


def offer_attachments_on_path(preparation: Preparation) -> None:
    """MLflow's scikit-learn flavour tells a model of its folder only by putting its code on the path."""
    for code in map(Path, reversed(sys.path)):
        if code.name == "code":
            offer_attachments(code.parent, preparation)
