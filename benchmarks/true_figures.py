"""What a shipped rule does on many new patients, computed apart from the product's own estimates."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, matthews_corrcoef, roc_auc_score

from aliquot_scorer.targets.classes import conformal_sets, predicted_classes


def true_figures(assessment, raw, labels):
    """Each scored class's figures, and those of the whole, at the cohort's mix of classes."""
    probabilities, classes = assessment.calibration.apply(raw), assessment.classes
    mix = np.array(assessment.evidence.overall.class_samples) / assessment.evidence.overall.samples
    weights = (mix / np.bincount(labels))[labels]
    calls = predicted_classes(probabilities, assessment.threshold)
    by_class = {}
    for name in assessment.evidence.overall.by_class:
        at = classes.index(name)
        by_class[name] = _of_risks(probabilities[:, at], labels == at, weights)
        by_class[name] |= _of_calls(calls == at, labels == at, weights)
    each = list(by_class.values())
    whole = {key: np.mean([figures[key] for figures in each]) for key in each[0]}
    if len(classes) > 2:
        whole["auc"] = np.mean([roc_auc_score(labels == at, raw[:, at]) for at in range(len(classes))])
        whole["accuracy"], whole["balanced_accuracy"] = weights @ (calls == labels), whole["sensitivity"]
        whole["mcc"] = matthews_corrcoef(labels, calls, sample_weight=weights)
    return whole, by_class


def held_by_sets(assessment, raw, labels):
    """For each class, the share of its patients whose conformal set holds it."""
    sets = conformal_sets(assessment.calibration.apply(raw), assessment.cutoffs)
    return {name: sets[labels == at, at].mean() for at, name in enumerate(assessment.classes)}


def confidence(probabilities, labels):
    """The mean probability of the likeliest class, how often that class is right, and the log loss."""
    own = probabilities[np.arange(len(labels)), labels]
    return (
        probabilities.max(axis=1).mean(),
        np.mean(probabilities.argmax(axis=1) == labels),
        -np.log(own).mean(),
    )


def _of_calls(called, truth, weights):
    tn, fp, fn, tp = np.bincount(2 * truth + called, weights, 4)
    with np.errstate(invalid="ignore"):  # a class that is never called has no predictive value
        sensitivity, specificity, ppv, npv = np.array([tp, tn, tp, tn]) / [tp + fn, tn + fp, tp + fp, tn + fn]
        mcc = (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": ppv,
        "npv": npv,
        "accuracy": tp + tn,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "mcc": mcc,
    }


def _of_risks(risks, truth, weights):
    logits = logit(risks.clip(1e-12, 1 - 1e-12))
    spread = logits.std()
    line = LogisticRegression(C=np.inf, solver="newton-cholesky")
    line.fit((logits - logits.mean())[:, None] / spread, truth, sample_weight=weights * len(weights))
    return {
        "auc": roc_auc_score(truth, risks, sample_weight=weights),
        "average_precision": average_precision_score(truth, risks, sample_weight=weights),
        "brier": weights @ (risks - truth) ** 2,
        "calibration_slope": np.clip(line.coef_[0, 0] / spread, -10, 10),  # where the report cuts it off
        "calibration_intercept": brentq(lambda shift: weights @ (expit(logits + shift) - truth), -30, 30),
    }
