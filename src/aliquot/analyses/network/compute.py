"""Train the best network once more, watching the first fold's held-out rows."""

import warnings
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.analyses.probe import Probe, stored
from aliquot.analyses.result import AnalysisResult, Omission
from aliquot.cohort.folds import splits_of
from aliquot.estimators.notes import FitNote
from aliquot.report.crowds import is_crowd
from aliquot.report.facts import Facts
from aliquot.report.wording import counted
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.models.network import NetworkClassifier
    from aliquot.search.candidates import Candidate


class Training(AnalysisResult):
    candidate: str
    widths: list[int]
    history: dict[str, Any]  # the fields of the network's `History`
    is_resampled: bool
    is_crowd: bool  # whether the held-out curves are of enough patients to share
    latent: FloatArray  # the last hidden layer's two principal components, for the real training rows
    labels: IntArray  # of those rows
    held_out: FloatArray  # the same components
    rates: dict[str, list[float]]  # each network's accuracy, sensitivity, specificity, precision and F1
    methods: str


def applies(facts: Facts) -> bool:
    return bool(_networks(facts))


def left_out(facts: Facts) -> Omission | None:
    reason = "Its curves and rates are those of classes in no order."
    return None if facts.cohort.target.has_classes else Omission("The network's training", reason)


@stored
def run(probe: Probe) -> Training:
    networks = _networks(probe)
    ranked = [probe.winner.name, *(row.name for row in probe.assessment.leaderboard)]
    candidate = next(networks[name] for name in ranked if name in networks)
    assert candidate.model is not None
    split = splits_of(probe.search.folds)[0]
    rows, labels, groups, held_out = probe.engine.model_input(candidate, split)
    real, truth = groups >= 0, probe.cohort.labels[split.test]
    seen = np.isin(truth, labels)  # a class that training lacks has no loss
    network = candidate.model.build(probe.seed)
    with warnings.catch_warnings(action="ignore", category=FitNote):  # the search has noted them
        network.fit(rows, labels, groups, watch=[(rows[real], labels[real]), (held_out[seen], truth[seen])])
    latent = network.latent(rows[real])
    centre, directions = latent.mean(axis=0), np.zeros((2, latent.shape[1]))
    found = np.linalg.svd(latent - centre, full_matrices=False)[2][:2]
    directions[: len(found)] = found * np.sign(found.sum(axis=1, keepdims=True))  # SVD leaves signs open
    return Training(
        candidate.name,
        list(network.network_.widths),
        asdict(network.history_),
        is_resampled=not real.all(),
        is_crowd=is_crowd(probe.cohort.groups[split.test][seen]),
        latent=(latent - centre) @ directions.T,
        labels=labels[real],
        held_out=(network.latent(held_out) - centre) @ directions.T,
        rates={name: _rates(probe, name) for name in networks},
        methods=_methods(network),
    )


def _networks(facts: Facts) -> dict[str, "Candidate"]:
    return {
        each.name: each for each in facts.search.candidates if each.model and each.model.name == "network"
    }


def _rates(facts: Facts, name: str) -> list[float]:
    from sklearn.metrics import precision_recall_fscore_support

    scores, classes = facts.scores, np.arange(len(facts.class_names))
    truth = np.tile(facts.cohort.labels, len(scores.folds))
    calls = scores.raw[scores.names.index(name)].argmax(axis=-1).ravel()
    precision, recall, f1, _ = precision_recall_fscore_support(truth, calls, labels=classes, zero_division=0)
    specificity = np.array([np.mean(calls[truth != label] != label) for label in classes])
    figures = [each[1] if len(classes) == 2 else each.mean() for each in (recall, specificity, precision, f1)]
    return [float(np.mean(calls == truth)), *map(float, figures)]


def _methods(network: "NetworkClassifier") -> str:
    hidden = ", ".join(map(str, network.network_.widths[1:-1]))
    optimiser = "AdamW" if network.optimiser == "adamw" else "Adam"
    stopping = "" if network.patience is None else "at most "
    manifold = f", with a manifold loss of weight {network.manifold:g}" if network.manifold else ""
    return (
        f"The neural network had hidden ReLU layers of {hidden} units and was trained by {optimiser} (rate "
        f"{network.learning_rate:g}, {network.schedule} schedule) for "
        f"{stopping}{counted(network.epochs, 'epoch')} in batches of {network.batch_size}{manifold}."
    )
