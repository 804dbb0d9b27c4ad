"""How often the alarm is false, and how soon it is true, on simulated patients.

Each run has 1,000 outcomes. A fitted model is a logistic regression on ten inputs, calibrated on its own
out-of-fold scores as a study's is; each run fits a new one.

    python -m benchmarks.alarm [--runs N]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import softmax

from aliquot_scorer.ledger.alarm import levels
from aliquot_scorer.targets.classes import ClassRule
from benchmarks.common import show

OUTCOMES = 1000
SPREAD = 1.7  # of the log odds, for an AUC near 0.84
Model = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]  # predicted and true log probabilities
Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def calibrated(rng, spread=SPREAD, centre=0.0, classes=2):
    logits = rng.normal(0, spread / np.sqrt(2), (OUTCOMES, classes))
    logits[:, -1] += centre
    return logits, logits


def fitted(rng, patients):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    from aliquot.targets.classes.calibration import Calibration

    inputs = rng.normal(size=(patients + OUTCOMES, 10))
    logits = np.outer(inputs[:, :3].sum(axis=1) * SPREAD / np.sqrt(3), [0, 1])
    rows, labels = inputs[:patients], drawn(logits[:patients], rng)
    held_out = cross_val_predict(LogisticRegression(), rows, labels, method="predict_proba")
    raw = LogisticRegression().fit(rows, labels).predict_proba(inputs[patients:])
    return np.log(Calibration.fit(held_out, labels, np.bincount(labels)).apply(raw)), logits[patients:]


def drawn(logits, rng):
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def odds_times(factor):
    return lambda logits, rng: logits + np.log(factor) * (np.arange(logits.shape[1]) == logits.shape[1] - 1)


def no_signal(logits, rng):
    return rng.permutation(logits)


def first_alarm(predicted, labels) -> float:
    """After how many outcomes; infinite if never."""
    width, turn = predicted.shape[1], np.arange(len(labels))
    rule = ClassRule(tuple(map(str, range(width))), None, (0.0,) * width)
    ratios = rule.departures(softmax(predicted, axis=1), labels.astype(str).tolist())
    over = np.flatnonzero(np.max([*levels(ratios, turn, turn).values()], axis=0) >= 1)
    return over[0] + 1 if len(over) else np.inf


def waits(model: Model, changes: list[Change], runs: int, seed: int = 0) -> np.ndarray:
    """Changes x runs."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(runs):
        predicted, true = model(rng)
        found.append([first_alarm(predicted, drawn(change(true, rng), rng)) for change in changes])
    return np.array(found).T


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=2000, help="a quarter of them for a fitted model")
    runs = parser.parse_args().runs
    models = {
        "Calibrated, log odds N(0, 1.7)": (calibrated, runs),
        "Calibrated and weak, N(0, 0.5)": (partial(calibrated, spread=0.5), runs),
        "Calibrated and strong, N(0, 4)": (partial(calibrated, spread=4), runs),
        "Calibrated and rare, N(−3, 1.7)": (partial(calibrated, centre=-3), runs),
        "Calibrated, four classes": (partial(calibrated, classes=4), runs),
        "Fitted on 100 patients": (partial(fitted, patients=100), runs // 4),
        "Fitted on 500 patients": (partial(fitted, patients=500), runs // 4),
    }
    changes = {"odds × 3": odds_times(3), "odds ÷ 3": odds_times(1 / 3), "odds × 2": odds_times(2)}
    changes["no signal"] = no_signal
    rows = []
    for name, (model, count) in models.items():
        unchanged, *changed = waits(model, [odds_times(1), *changes.values()], count)
        medians = [f"{each:.0f}" if each <= OUTCOMES else "never" for each in np.median(changed, axis=1)]
        rows.append([name, count, f"{np.isfinite(unchanged).mean():.1%}", *medians])
    show("False alarms, and the median outcomes until a true one", ["model", "runs", "false", *changes], rows)


if __name__ == "__main__":
    main()
