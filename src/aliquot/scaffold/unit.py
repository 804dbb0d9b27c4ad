"""Whether `init` makes the patient the unit of the answer. It reads the labels, and few of the files."""

from collections import defaultdict
from pathlib import Path

from aliquot.cohort import roles
from aliquot.cohort.kind import kind_named
from aliquot.scaffold.blocks import lists_replicates
from aliquot.study.settings import Settings
from aliquot.targets import target_named
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.manifest import expanded
from aliquot_scorer.io.table import read_table

_MOST_TRIED = 9  # patients, whose files are opened


def answers_for_patients(settings: Settings) -> bool:
    """Whether each patient has one label, and most have several samples."""
    data, kind = settings.data, kind_named(settings.data.kind)
    has_replicates = lists_replicates(settings)
    if not (kind.is_pooled_by_default() or has_replicates) or data.independent_rows:
        return False
    path = Path(data.samples or data.path)
    try:
        sheet = expanded(read_table(path, path.name, data.naming_columns()), path.parent)
        labelling, rows = target_named(data.target).read(sheet, data, None)[1], defaultdict(list)
        for row, patient in enumerate(roles.patients(sheet, data, roles.ids(sheet, data))):
            if patient and row not in labelling.reasons:
                rows[patient].append(row)
        if not rows or any(
            (labelling.labels[own] != labelling.labels[own[0]]).any() for own in rows.values()
        ):
            return False
        if has_replicates or 2 * sum(len(own) > 1 for own in rows.values()) > len(rows):
            return True
        tried = list(rows.values())[:: -(-len(rows) // _MOST_TRIED)]
        several = [len(own) > 1 or kind.lists_several(sheet, own[0], path.parent, settings) for own in tried]
    except InputError:  # `aliquot check` names the cause, in the study where it can be mended
        return False
    return 2 * sum(several) > len(tried)
