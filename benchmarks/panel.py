"""The genetic panel search: its speed, what it recovers, and what it makes of shuffled labels.

    python -m benchmarks.panel [speed | recovery | shuffled]

All of it is on simulated proteomes of the paper's size, with the steps of the `protein-panel` recipe.
"""

import sys
import warnings
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from aliquot.cohort.folds import Split, inner_splits
from aliquot.estimators.notes import FitNote
from aliquot.scaffold.demos.protein_panel import measured, simulate
from aliquot.search.candidates import Step
from aliquot.search.grid import expand
from aliquot.selection.evolution import evolve
from aliquot.selection.panel_fitness import PanelFitness
from aliquot.study.settings import Family
from benchmarks.common import cpu_seconds, publish, show

SPECIMENS, PROTEINS, COHORTS = 580, 6700, 5
PIPELINES = Path(__file__).parents[1] / "pipelines"


def recipe(name: str) -> tuple[Step, ...]:
    """Its steps up to the panel, then its network."""
    family = YAML(typ="safe").load(PIPELINES / f"{name}.yaml")["candidates"]["families"][0]
    return tuple(part for part in expand(Family(**family), ["omics"])[0].parts if part.name != "one-hot")


def cohort(seed: int, specimens: int = SPECIMENS) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    proteomes = simulate(specimens, PROTEINS, rng)
    return measured(proteomes.abundances, rng), proteomes.malignant.astype(np.int64), proteomes.planted


def through(steps: tuple[Step, ...], matrix: np.ndarray, labels: np.ndarray, train: np.ndarray) -> tuple:
    """Every row after the steps, the proteins that are left, and how many passed the differential test."""
    proteins, passed = np.arange(matrix.shape[1]), 0
    for step in steps:
        fitted = step.build().fit(matrix[train], labels[train])
        matrix = fitted.transform(matrix)
        if hasattr(fitted, "get_support"):
            proteins = proteins[fitted.get_support()]
        if step.name == "differential":
            passed = int(np.sum(fitted.p_adjusted_ < fitted.alpha))
    return matrix, proteins, passed


def held_out_auc(model: Step, matrix: np.ndarray, labels: np.ndarray, split: Split) -> float:
    fitted = model.build().fit(matrix[split.train], labels[split.train])
    return roc_auc_score(labels[split.test], fitted.predict_proba(matrix[split.test])[:, 1])


def speed() -> None:
    """The same DEAP loop with either fitness, so that both score the very same panels."""
    matrix, labels, _ = cohort(0)
    rows = np.arange(2 * SPECIMENS // 3)
    matrix, labels = through(recipe("protein-panel")[:-2], matrix, labels, rows)[0][rows], labels[rows]
    folds, alpha = inner_splits(labels, None, 3, 0), 500.0

    def peer(panel: Collection[int]) -> float:
        return cross_val_score(RidgeClassifier(alpha), matrix[:, sorted(panel)], labels, cv=folds).mean()

    def search(fitness: Callable[[Collection[int]], float], scores: list[float]) -> None:
        scores.clear()
        # Rounded, so that the last bit does not break ties differently.
        counted = lambda panel: scores.append(round(fitness(panel), 12)) or scores[-1]  # noqa: E731
        evolve(counted, matrix.shape[1], 20, 60, 30, 0)

    ours, theirs = [], []
    fast = cpu_seconds(
        lambda: search(PanelFitness(matrix, labels, [f.test for f in folds], 3, alpha, True), ours), 3
    )
    slow = cpu_seconds(partial(search, peer, theirs))
    publish(
        "benchmarks.panel",
        ["One search, CPU s", "Aliquot", "`cross_val_score`", "Ratio", "Scores"],
        [[f"{len(ours):,} panels", fast, slow, slow / fast, "equal" if ours == theirs else "different"]],
    )


def recovery() -> None:
    *steps, panel, network = recipe("protein-panel")
    *paper_steps, _ = recipe("protein-panel.paper")
    rivals = {
        "recipe": (*steps, panel),
        "--paper": tuple(paper_steps),
        "the 20 best single proteins": (*steps, Step("screen", {"k": 20})),
    }
    results: dict[str, list] = {name: [] for name in rivals}
    split = Split(np.arange(SPECIMENS), np.arange(SPECIMENS, 2 * SPECIMENS))
    for seed in range(COHORTS):
        matrix, labels, planted = cohort(seed, 2 * SPECIMENS)
        for name, parts in rivals.items():
            selected, proteins, _ = through(parts, matrix, labels, split.train)
            results[name].append(
                (int(np.isin(planted, proteins).sum()), held_out_auc(network, selected, labels, split))
            )
    table = [
        [name, [found for found, _ in each], np.mean([auc for _, auc in each])]
        for name, each in results.items()
    ]
    show("Planted proteins", ["selection", "found of 10, by cohort", "network's AUC on new samples"], table)


def shuffled() -> None:
    *steps, network = recipe("protein-panel")
    table = []
    for seed in range(COHORTS):
        matrix, labels, planted = cohort(seed)
        labels = np.random.default_rng(seed).permutation(labels)
        leaky, proteins, passed = through(tuple(steps), matrix, labels, np.arange(SPECIMENS))
        splits = inner_splits(labels, None, 5, seed)
        inside = [
            held_out_auc(network, through(tuple(steps), matrix, labels, s.train)[0], labels, s)
            for s in splits
        ]
        before = [held_out_auc(network, leaky, labels, split) for split in splits]
        table.append([seed, passed, int(np.isin(planted, proteins).sum()), np.mean(inside), np.mean(before)])
    header = [
        "cohort",
        "significant proteins",
        "planted in the panel",
        "AUC",
        "AUC if chosen before the split",
    ]
    show("Shuffled labels", header, table)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FitNote)
    parts = {part.__name__: part for part in (speed, recovery, shuffled)}
    for name in sys.argv[1:] or parts:
        parts[name]()
