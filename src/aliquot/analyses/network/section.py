"""The network's training curves and latent map, and the networks side by side."""

from typing import Any

import numpy as np

from aliquot.analyses.network.compute import Training
from aliquot.cohort.folds import splits_of
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Block, Figure, Paragraph, Section, TableBlock
from aliquot.report.drawing import BLUE, GREEN, GREY, ORANGE, WIDE, colour, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, all_aggregate, shared_as
from aliquot.report.wording import counted, quoted, shortened


def render(facts: Facts, training: Training) -> Section:
    role = (
        "the winner" if training.candidate == facts.winner.name else "the best network, though not the winner"
    )
    blocks: list[Block] = [
        Paragraph(
            f"This is {quoted(training.candidate)}, {role}, as it was trained in the first fold: layers of "
            f"{'–'.join(map(str, training.widths))} units and "
            f"{counted(len(training.history['loss']), 'epoch')}. The held-out rows were only watched; they "
            "decided nothing. A widening gap between the curves is the network learning its training rows "
            "by heart."
        ),
        aggregate(_curves(training.history, training.is_resampled), training.is_crowd),
        _latent_map(facts, training),
    ]
    if len(training.rates) > 1:
        blocks.append(_comparison(facts, training))
    return all_aggregate(Section("The neural network", blocks, methods=training.methods))


def _comparison(facts: Facts, training: Training) -> TableBlock:
    aucs = {entry.name: entry.estimate.value for entry in facts.assessment.leaderboard}
    rows = [[name, *rates, aucs[name]] for name, rates in training.rates.items()]
    caption = (
        "Every network out of fold, calling its likeliest class before calibration"
        + ("" if len(facts.class_names) == 2 else ", as means over the classes")
        + ". Balancing shifts errors from one class to another; only the AUC shows whether it ranks better."
    )
    header = ["Network", "Accuracy", "Sensitivity", "Specificity", "Precision", "F1"]
    header.append(f"AUC per {facts.unit}" if facts.assessment.unit else "AUC")
    return TableBlock(header, rows, caption, "networks")


def _curves(history: dict[str, Any], resampled: bool) -> Figure:
    epochs = np.arange(1, len(history["loss"]) + 1)
    measures = {"loss": history["watched_loss"], "accuracy": history["watched_accuracy"]}
    data: dict[str, Any] = {
        "epoch": epochs,
        "batch_loss": history["loss"],
        "manifold_loss": history["manifold"],
    }
    for measure, (training, held_out) in measures.items():
        data |= {f"training_{measure}": training, f"held_out_{measure}": held_out}
    if history["stopping_loss"]:
        data["stopping_loss"] = history["stopping_loss"]

    def draw(*panels: Any) -> None:
        marker = "o" if len(epochs) < 20 else None
        for axes, (training, held_out) in zip(panels, measures.values(), strict=True):
            axes.plot(epochs, training, color=BLUE, marker=marker, label="training")
            axes.plot(epochs, held_out, color=ORANGE, marker=marker, label="held out")
            axes.locator_params(axis="x", integer=True)
            axes.set_xlabel("Epoch")
            if history["stopping_loss"]:
                axes.axvline(history["kept_epoch"], color=GREY, ls=":", label="kept")
        if history["stopping_loss"]:
            panels[0].plot(epochs, history["stopping_loss"], color=GREEN, label="early-stopping patients")
        panels[0].set(ylabel="Weighted cross-entropy", ylim=(0, 1.05 * panels[0].get_ylim()[1]))
        panels[1].set_ylabel("Accuracy of the likeliest class")
        panels[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4)

    caption = "Training curves." + (" The training curve leaves out synthetic rows." if resampled else "")
    return figure("training-curves", caption, data, draw, WIDE, (1, 2))


def _latent_map(facts: Facts, training: Training) -> Figure:
    split, behind, points = splits_of(facts.search.folds)[0], training.latent, training.held_out
    truth = facts.cohort.labels[split.test]

    def draw(axes: Any) -> None:
        for label, name in enumerate(facts.class_names):
            style = {"color": colour(label), "lw": 0, "rasterized": len(behind) > 1000}
            axes.scatter(*behind[training.labels == label].T, s=9, alpha=0.2, **style)
            axes.scatter(*points[truth == label].T, s=24, label=f" {shortened(name)}", **style)
        axes.set(xlabel="First component", ylabel="Second component")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)

    caption = (
        "The last hidden layer, on its first two principal components. Solid points are held-out samples; "
        "the pale training samples tend to look better separated."
    )
    data = {"id": facts.cohort.ids[split.test], "class": np.array(facts.cohort.classes)[truth]}
    means = group_means(
        "latent-means",
        "The last hidden layer's principal components, for the held-out samples.",
        {"First component": points[:, 0], "Second component": points[:, 1]},
        {name: members[split.test] for name, members in facts.class_members.items()},
        facts.cohort.groups[split.test],
    )
    data |= {"first": points[:, 0], "second": points[:, 1]}
    return shared_as(figure("latent-map", caption, data, draw), means)
