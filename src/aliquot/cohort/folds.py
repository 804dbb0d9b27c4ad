"""Stratified folds that keep each patient's rows together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aliquot_scorer.arrays import IntArray

_TRIES_FOR_A_NEW_PARTITION = 30


class Split(NamedTuple):
    train: IntArray
    test: IntArray


def patient_folds(labels: IntArray, groups: ArrayLike, folds: int, repeats: int, seed: int) -> IntArray:
    """The fold in which each sample is tested, as repeats x samples.

    Each class's rows are spread evenly over the folds, and no repeat has an earlier one's
    partition unless the patients allow no other. There are never more folds than patients.
    """
    patients = np.unique(np.asarray(groups), return_inverse=True)[1]
    classes = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((patients.max() + 1, classes.max() + 1), dtype=np.int64)
    np.add.at(counts, (patients, classes), 1)
    rng = np.random.default_rng(seed)
    partitions: list[IntArray] = []
    for _ in range(repeats):
        for _ in range(_TRIES_FOR_A_NEW_PARTITION):
            partition = _partition(counts, min(folds, len(counts)), rng)
            if not any(np.array_equal(partition, earlier) for earlier in partitions):
                break
        partitions.append(partition)
    return np.array(partitions)[:, patients]


def splits_of(folds: IntArray) -> list[Split]:
    """Every fold of every repeat, in order."""
    return [
        Split(np.flatnonzero(repeat != fold), np.flatnonzero(repeat == fold))
        for repeat in np.atleast_2d(folds)
        for fold in np.unique(repeat)
    ]


def inner_splits(labels: IntArray, groups: ArrayLike | None, folds: int, seed: int) -> list[Split]:
    """Patient folds for a step that tunes itself. Empty when tuning would not be sound.

    Without `groups` each row is a patient. After a sampler (synthetic rows have the group -1) any
    split would leak, and a fold whose training side lacks a class is no use.
    """
    patients = np.arange(len(labels)) if groups is None else np.asarray(groups)
    if patients.dtype.kind == "i" and (patients < 0).any():
        return []
    splits = splits_of(patient_folds(labels, patients, folds, 1, seed))
    classes = len(np.unique(labels))
    return [split for split in splits if len(np.unique(labels[split.train])) == classes]


def _partition(counts: IntArray, folds: int, rng: np.random.Generator) -> IntArray:
    """Each patient's fold, given each patient's rows per class."""
    profiles, profile_of = np.unique(counts, axis=0, return_inverse=True)
    shares = profiles / counts.sum(axis=0)
    load = np.zeros((folds, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=np.int64)
    # Large patients first, or they could not be balanced; loosely so, or the repeats would be alike.
    for profile in np.argsort(-shares.max(axis=1) * rng.uniform(0.25, 1, len(profiles))):
        alike = rng.permutation(np.flatnonzero(profile_of == profile))
        dealt = len(alike) - len(alike) % folds
        fold_of[alike[:dealt]] = np.arange(dealt) % folds
        load += shares[profile] * (dealt // folds)
        for patient in alike[dealt:]:
            crowding = np.round(load @ shares[profile], 14)
            fold_of[patient] = np.lexsort((rng.random(folds), load.sum(axis=1).round(12), crowding))[0]
            load[fold_of[patient]] += shares[profile]
    # Numbered by first patient, so that equal partitions compare equal.
    firsts = np.unique(fold_of, return_index=True)[1]
    return np.argsort(np.argsort(firsts))[fold_of]
