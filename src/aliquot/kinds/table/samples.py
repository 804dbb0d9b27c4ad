"""A wide table: one row per sample, one column per measurement or category."""

from typing import cast

import numpy as np

from aliquot.cohort.cohort import Finding, View
from aliquot.cohort.column_types import settle_inputs
from aliquot.cohort.source import NoFeatures, PreparedSamples, Source
from aliquot_scorer.kinds.table.preparation import TablePreparation


def read(source: Source) -> PreparedSamples:
    preparation, findings = (cast(TablePreparation, source.frozen), []) if source.frozen else _settle(source)
    batch = preparation.from_table(source.sheet)
    is_empty = np.isnan(batch.matrix).all(axis=1) & (source.frozen is None)
    if batch.unfamiliar:
        findings.append(
            Finding(f"{len(batch.unfamiliar)} rows of {source.name} hold categories that training never saw.")
        )
    return PreparedSamples(
        {"table": View(preparation, batch.matrix, warnings=batch.unfamiliar).take(np.flatnonzero(~is_empty))},
        np.flatnonzero(~is_empty),
        exclusions=[source.exclusion(row, "no values") for row in np.flatnonzero(is_empty).tolist()],
        findings=findings,
    )


def _settle(source: Source) -> tuple[TablePreparation, list[Finding]]:
    inputs, findings = settle_inputs(source, source.features)
    if not inputs:
        reasons = " ".join(finding.message for finding in findings)
        raise NoFeatures(f"{source.name} has no column to learn from. {reasons or 'Check `data.exclude`.'}")
    data = source.study.settings.data
    return TablePreparation(inputs, data.id, data.censored_as_limit), findings
