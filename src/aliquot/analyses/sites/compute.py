"""Leave one site out: how the winner does at a hospital, or in a batch, that it has never seen."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split, patient_folds, splits_of
from aliquot.cohort.units import by_unit
from aliquot.evidence.figures import Figures, criterion_estimate, pooled_criterion
from aliquot.evidence.intervals import Estimate, defined_mean, flat
from aliquot.targets.base import HeldOut
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

if TYPE_CHECKING:
    from aliquot.study.settings import Decision

MOST_FITS = 20  # more sites than this are left out several at a time


class SiteCalls(msgspec.Struct, frozen=True):
    """Each site's samples, under a rule of the others where a figure needs one."""

    pooled: Figures
    by_site: dict[str, Figures]


class Sites(AnalysisResult):
    """The winner, refitted without each site and scored on it."""

    key: str  # of the criterion in `metrics.json`
    pooled: Estimate | None  # of all sites' scores together, so shifts between sites count against it
    mean: float | None  # of the sites' own figures, where they have one
    skipped: dict[str, str]  # site: why it could not be scored
    rows: list[int]  # the samples that were scored
    raw: list[list[float]]  # their scores, before calibration
    calls: SiteCalls | None = None

    def metrics(self) -> Metrics:
        if not (self.pooled and self.calls) or self.calls.pooled.patients < FEWEST_PATIENTS:
            return {}
        return flat({self.key: self.pooled}, "site_")


def run(probe: Probe) -> Sites | None:
    cohort = probe.cohort
    if cohort.sites is None or len(names := np.unique(cohort.sites)) < 2:
        return None
    splits = [split for split in site_splits(cohort) if _can_learn(cohort, split)]
    raw = probe.held_out(probe.winner, splits, "Leaving sites out")
    tried = {site for split in splits for site in np.unique(cohort.sites[split.test])}
    raw, out_of_fold = (
        probe.per_unit(raw[None], _site_folds(cohort))[0],
        probe.per_unit(probe.raw_out_of_fold),
    )
    cohort = by_unit(cohort)
    assert cohort.sites is not None
    rows, names = np.flatnonzero(~np.isnan(raw[:, 0])), np.unique(cohort.sites)
    skipped = {
        str(site): "the winner could not be fitted without it"
        if site in tried
        else "without it, an outcome is seen in fewer than two patients"
        for site in np.setdiff1d(names, cohort.sites[rows])
    }
    target, labels = cohort.target, cohort.labels
    sites = Sites(target.figures.headline, None, None, skipped, rows.tolist(), raw[rows].tolist())
    if not len(rows):
        return sites
    patients = target.patients(labels[rows], cohort.groups[rows])
    sites.pooled = criterion_estimate(target, raw[None, rows], labels[rows], patients, probe.seed)
    if sites.pooled is None:
        return sites
    members = [rows[cohort.sites[rows] == site] for site in np.unique(cohort.sites[rows])]
    mean = defined_mean(np.array([pooled_criterion(target, raw[None, own], labels[own]) for own in members]))
    sites.mean = float(mean) if np.isfinite(mean) else None
    sites.calls = site_calls(sites, cohort, out_of_fold, probe.settings.decision, probe.seed)
    return sites


def site_splits(cohort: Cohort) -> list[Split]:
    """A patient who is seen at the test site is not trained on, wherever else they were seen."""
    return [
        Split(np.flatnonzero(~np.isin(cohort.groups, cohort.groups[test])), test)
        for _, test in splits_of(_site_folds(cohort))
    ]


def _site_folds(cohort: Cohort) -> IntArray:
    assert cohort.sites is not None
    folds = np.unique(cohort.sites, return_inverse=True)[1]
    return folds if folds.max() < MOST_FITS else patient_folds(cohort.strata, folds, MOST_FITS, 1, 0)[0]


def site_calls(
    sites: Sites, cohort: Cohort, out_of_fold: FloatArray, decision: "Decision", seed: int
) -> SiteCalls | None:
    """`out_of_fold` are the winner's raw scores in the search."""
    if not sites.rows or cohort.sites is None:
        return None
    rows, raw = np.array(sites.rows), np.full(out_of_fold.shape[1:], np.nan)
    raw[rows] = sites.raw
    splits = [(train, own) for train, test in site_splits(cohort) if len(own := np.intersect1d(test, rows))]
    members = {str(site): rows[cohort.sites[rows] == site] for site in np.unique(cohort.sites[rows])}
    held_out = HeldOut(raw, splits, out_of_fold, cohort.labels, cohort.groups)
    found = cohort.target.assess_held_out(held_out, [rows, *members.values()], decision, seed)
    pooled, *by_site = (msgspec.structs.replace(each, unit=decision.unit) for each in found)
    return SiteCalls(pooled, dict(zip(members, by_site, strict=True)))


def _can_learn(cohort: Cohort, split: Split) -> bool:
    rows = split.train
    return bool(len(rows)) and cohort.target.fewest_patients(cohort.labels[rows], cohort.groups[rows]) >= 2
