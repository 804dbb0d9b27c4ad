"""A figure or section that fails must neither cost the study its model nor go unnoticed."""

import traceback
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aliquot.report.blocks import Caution, Figure, RenderFault, Section, TableBlock
from aliquot.report.exhibits import numbered
from aliquot.report.wording import counted

TABLE = "report-faults"  # the last stage looks for this table's file


class ReportFault(UserWarning):
    """A part of the report could not be drawn."""


def fault_of(part: str, error: Exception) -> RenderFault:
    """Raises what is the machine's fault: that may pass, and DVC would not make the report again."""
    if isinstance(error, MemoryError | OSError):
        raise error
    frames = traceback.extract_tb(error.__traceback__)
    place = " > ".join(f"{Path(each.filename).name}:{each.lineno}" for each in frames[1:][:4])
    cause = f"{type(error).__name__} in {place}"
    warnings.warn(f"A part of the report ({part}) could not be drawn: {cause}.", ReportFault, stacklevel=2)
    return RenderFault(part, cause, str(error))


def account(sections: Sequence[Section], missing: Sequence[RenderFault], shared: bool) -> list[Section]:
    """The section on the `missing` sections and on the figures that failed, if there are any."""
    failed = [
        replace(block.fault, part=f"figure {block.number}")
        for section in numbered(sections)
        for block in section.blocks
        if isinstance(block, Figure) and block.fault
    ]
    if not (faults := [*missing, *failed]):
        return []
    columns = 2 if shared else 3  # a message can quote a patient's value
    rows = [[each.part, each.cause, each.message][:columns] for each in faults]
    table = TableBlock(["Part", "Error", "Message"][:columns], rows, "What could not be drawn.", TABLE)
    text = (
        "This is a fault of the software. The model and the figures in metrics.json are complete, and a "
        "figure that is missing still has its CSV file. Once the fault is mended, “aliquot run” makes the "
        "report anew."
    )
    concern = f"{counted(len(faults), 'part')} of this report could not be drawn."
    if missing:
        concern += " A missing section's warnings and methods are missing too."
    caveat = "this report is incomplete" if missing else ""
    return [Section("Faults of this report", [Caution(text), table], [concern], caveat)]
