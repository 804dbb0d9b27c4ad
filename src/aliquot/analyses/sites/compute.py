"""Leave one site out: how the winner does at a hospital, or in a batch, that it has never seen."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split, patient_folds, splits_of
from aliquot.cohort.units import by_unit
from aliquot.evidence.intervals import Estimate, defined_mean
from aliquot.evidence.patients import Patients
from aliquot.targets.classes.assessment import Performance
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

if TYPE_CHECKING:
    from aliquot.study.settings import Decision

MOST_FITS = 20  # more sites than this are left out several at a time


class SiteCalls(msgspec.Struct, frozen=True):
    """Each site's samples, called by the calibration and threshold of the others."""

    pooled: Performance
    by_site: dict[str, Performance]


class Sites(AnalysisResult):
    """The winner, refitted without each site and scored on it."""

    auc: Estimate | None  # of all sites' scores together, so shifts between sites count against it
    mean_auc: float | None  # of the sites' own AUCs, where they have one
    skipped: dict[str, str]  # site: why it could not be scored
    rows: list[int]  # the samples that were scored
    raw: list[list[float]]  # their scores, before calibration
    calls: SiteCalls | None = None

    def metrics(self) -> Metrics:
        if not (self.auc and self.calls) or self.calls.pooled.patients < FEWEST_PATIENTS:
            return {}
        return {"site_auc": self.auc.value, "site_auc_low": self.auc.low, "site_auc_high": self.auc.high}


def run(probe: Probe) -> Sites | None:
    cohort = probe.cohort
    if cohort.sites is None or len(names := np.unique(cohort.sites)) < 2:
        return None
    from aliquot.targets.classes.auc import auc_with_interval, pooled_auc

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
        else "without it, a class has fewer than two patients"
        for site in np.setdiff1d(names, cohort.sites[rows])
    }
    if len(np.unique(cohort.labels[rows])) < 2:
        return Sites(None, None, skipped, rows.tolist(), raw[rows].tolist())
    members = [rows[cohort.sites[rows] == site] for site in names]
    mean = float(defined_mean(np.array([pooled_auc(raw[None, own], cohort.labels[own]) for own in members])))
    patients = Patients.of(cohort.labels[rows], cohort.groups[rows], len(cohort.classes))
    auc = auc_with_interval(raw[None, rows], patients, probe.seed)
    sites = Sites(auc, None if np.isnan(mean) else mean, skipped, rows.tolist(), raw[rows].tolist())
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
    return folds if folds.max() < MOST_FITS else patient_folds(cohort.labels, folds, MOST_FITS, 1, 0)[0]


def site_calls(
    sites: Sites, cohort: Cohort, out_of_fold: FloatArray, decision: "Decision", seed: int
) -> SiteCalls | None:
    """Call each site's samples by a rule fitted to the winner's `out_of_fold` raw scores at the others."""
    from aliquot.targets.classes.frozen import frozen_performance
    from aliquot.targets.classes.rule import Rule

    if not sites.rows or cohort.sites is None:
        return None
    patients, rows = Patients(cohort.labels, cohort.groups, len(cohort.classes)), np.array(sites.rows)
    probabilities, thresholds = np.array(sites.raw), np.zeros(len(rows))
    for split in site_splits(cohort):
        if (own := np.isin(rows, split.test)).any():
            rule = Rule.fit(out_of_fold, patients, split.train, decision)
            probabilities[own], thresholds[own] = rule.calibration.apply(probabilities[own]), rule.threshold
    members = {str(site): cohort.sites[rows] == site for site in np.unique(cohort.sites[rows])}
    pooled, *by_site = (
        frozen_performance(
            probabilities[own],
            thresholds[own] if len(cohort.classes) == 2 else None,
            patients.among(rows[own]),
            cohort.classes,
            seed,
        )
        for own in [np.ones(len(rows), dtype=bool), *members.values()]
    )
    pooled, *by_site = (msgspec.structs.replace(each, unit=decision.unit) for each in (pooled, *by_site))
    return SiteCalls(pooled, dict(zip(members, by_site, strict=True)))


def _can_learn(cohort: Cohort, split: Split) -> bool:
    if not len(split.train):
        return False
    training = Patients.of(cohort.labels[split.train], cohort.groups[split.train], len(cohort.classes))
    return bool(training.per_class.min() >= 2)
