"""Checks of a cohort of blocks: each block by itself, and whether lacking one tells the outcome."""

from collections.abc import Iterator

import numpy as np

from aliquot.cohort.blocks import BLOCKS, CohortBlock, block_cohort, blocks_of
from aliquot.cohort.cohort import Cohort, Finding
from aliquot.cohort.roles import matches
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import COVARIATES

# By how much the shares of two strata that lack a block may differ. Half is an AUC of 0.75 from that alone.
_STOPS, _WARNS = 0.5, 0.2


def single_kinds(cohort: Cohort) -> dict[str, Cohort]:
    """Each block that any sample has. A cohort without blocks is the one, and has no name."""
    if cohort.kind != BLOCKS:
        return {"": cohort}
    return {
        block.name: block_cohort(cohort, block.name) for block in blocks_of(cohort) if block.present.any()
    }


def check_absences(cohort: Cohort, data: Data) -> Iterator[Finding]:
    for block in blocks_of(cohort):
        # Gaps in columns of the labels' own file are for the check of leaks.
        if block.present.all() or (block.name == COVARIATES and not data.blocks):
            continue
        names, lacking, totals = _by_stratum(cohort, block)
        shares = lacking / totals
        most, least, p_value = shares.argmax(), shares.argmin(), _p_value(lacking, totals)
        if p_value >= 0.05 or (difference := shares[most] - shares[least]) < _WARNS:
            continue
        message = (
            f"Lacking the block {block.name!r} tells the outcome: {shares[most]:.0%} of the patients in "
            f"{names[most]!r} lack it, and {shares[least]:.0%} in {names[least]!r}. A model may learn who "
            "was measured in place of the disease."
        )
        if difference >= _STOPS and p_value < 0.01 and not matches(block.name, data.keep):
            raise InputError(
                f"{message} Remove the block, or keep only the patients who have it. If it will be missing "
                "for the same reasons in use, list its name under `data.keep`."
            )
        yield Finding(message, urgent=bool(difference >= _STOPS), notable=True)


def _by_stratum(cohort: Cohort, block: CohortBlock) -> tuple[list[str], np.ndarray, np.ndarray]:
    """How many patients lack the block, and of how many. Each counts once, however many samples they gave."""
    codes, strata = np.unique(cohort.target.strata(cohort.labels), return_inverse=True)
    weights = 1 / np.bincount(cohort.groups)[cohort.groups]
    names = [cohort.target.stratum_names[code] for code in codes]
    return names, np.bincount(strata, weights * ~block.present), np.bincount(strata, weights)


def _p_value(lacking: np.ndarray, totals: np.ndarray) -> float:
    from scipy.special import chdtrc

    share = lacking.sum() / totals.sum()
    return float(
        chdtrc(len(totals) - 1, ((lacking - share * totals) ** 2 / totals).sum() / (share * (1 - share)))
    )
