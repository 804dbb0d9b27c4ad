"""How the neural network learns, and what its last hidden layer makes of the samples."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.cohort.folds import Split, splits_of
from aliquot.notes import FitNote
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Block, Figure, Paragraph, Section, Table
from aliquot.report.crowds import is_crowd
from aliquot.report.drawing import BLUE, GREEN, GREY, ORANGE, WIDE, colour, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, all_aggregate, shared_as
from aliquot.report.wording import counted, quoted, shortened
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.models.network import History, NetworkClassifier
    from aliquot.search.candidates import Candidate

ORDER = 72


def build(facts: Facts) -> Section | None:
    if (candidate := _best_network(facts)) is None or candidate.model is None:
        return None
    from aliquot.search.engine import Engine

    split = splits_of(facts.search.folds)[0]
    rows, labels, groups, held_out = Engine(facts.cohort, facts.study).model_input(candidate, split)
    real, truth = groups >= 0, facts.cohort.labels[split.test]
    seen = np.isin(truth, labels)  # a class that training lacks has no loss
    network = candidate.model.build(facts.settings.validation.seed)
    with warnings.catch_warnings(action="ignore", category=FitNote):  # the search has noted them
        network.fit(rows, labels, groups, watch=[(rows[real], labels[real]), (held_out[seen], truth[seen])])
    role = "the winner" if candidate.name == facts.winner.name else "the best network, though not the winner"
    blocks: list[Block] = [
        Paragraph(
            f"This is {quoted(candidate.name)}, {role}, as it was trained in the first fold: layers of "
            f"{'–'.join(map(str, network.network_.widths))} units and "
            f"{counted(len(network.history_.loss), 'epoch')}. The held-out rows were only watched; they "
            "decided nothing. A widening gap between the curves is the network learning its training rows "
            "by heart."
        ),
        aggregate(_curves(network.history_, not real.all()), is_crowd(facts.cohort.groups[split.test][seen])),
        _latent_map(facts, split, (network.latent(rows[real]), labels[real]), network.latent(held_out)),
    ]
    if len(_networks(facts)) > 1:
        blocks.append(_comparison(facts))
    section = Section("The neural network", blocks, methods=_methods(network))
    return all_aggregate(section)


def _networks(facts: Facts) -> dict[str, "Candidate"]:
    return {
        each.name: each for each in facts.search.candidates if each.model and each.model.name == "network"
    }


def _best_network(facts: Facts) -> "Candidate | None":
    networks = _networks(facts)
    ranked = [facts.assessment.winner, *(entry.name for entry in facts.assessment.leaderboard)]
    return next((networks[name] for name in ranked if name in networks), None)


def _comparison(facts: Facts) -> Table:
    from sklearn.metrics import precision_recall_fscore_support

    scores, classes = facts.scores, np.arange(len(facts.class_names))
    truth = np.tile(scores.labels, len(scores.folds))
    aucs = {entry.name: entry.estimate.value for entry in facts.assessment.leaderboard}
    rows = []
    for name in _networks(facts):
        calls = scores.raw[scores.names.index(name)].argmax(axis=-1).ravel()
        precision, recall, f1, _ = precision_recall_fscore_support(
            truth, calls, labels=classes, zero_division=0
        )
        specificity = np.array([np.mean(calls[truth != label] != label) for label in classes])
        figures = [
            each[1] if len(classes) == 2 else each.mean() for each in (recall, specificity, precision, f1)
        ]
        rows.append([name, float(np.mean(calls == truth)), *map(float, figures), aucs[name]])
    caption = (
        "Every network out of fold, calling its likeliest class before calibration"
        + ("" if len(classes) == 2 else ", as means over the classes")
        + ". Balancing shifts errors from one class to another; only the AUC shows whether it ranks better."
    )
    header = ["Network", "Accuracy", "Sensitivity", "Specificity", "Precision", "F1", "AUC"]
    return Table(header, rows, caption, "networks")


def _curves(history: "History", resampled: bool) -> Figure:
    epochs = np.arange(1, len(history.loss) + 1)
    measures = {"loss": history.watched_loss, "accuracy": history.watched_accuracy}
    data: dict[str, Any] = {"epoch": epochs, "batch_loss": history.loss, "manifold_loss": history.manifold}
    for measure, (training, held_out) in measures.items():
        data |= {f"training_{measure}": training, f"held_out_{measure}": held_out}
    if history.stopping_loss:
        data["stopping_loss"] = history.stopping_loss

    def draw(*panels: Any) -> None:
        marker = "o" if len(epochs) < 20 else None
        for axes, (training, held_out) in zip(panels, measures.values(), strict=True):
            axes.plot(epochs, training, color=BLUE, marker=marker, label="training")
            axes.plot(epochs, held_out, color=ORANGE, marker=marker, label="held out")
            axes.locator_params(axis="x", integer=True)
            axes.set_xlabel("Epoch")
            if history.stopping_loss:
                axes.axvline(history.kept_epoch, color=GREY, ls=":", label="kept")
        if history.stopping_loss:
            panels[0].plot(epochs, history.stopping_loss, color=GREEN, label="early-stopping patients")
        panels[0].set(ylabel="Weighted cross-entropy", ylim=(0, 1.05 * panels[0].get_ylim()[1]))
        panels[1].set_ylabel("Accuracy of the likeliest class")
        panels[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4)

    caption = "Training curves." + (" The training curve leaves out synthetic rows." if resampled else "")
    return figure("training-curves", caption, data, draw, WIDE, (1, 2))


def _latent_map(
    facts: Facts, split: Split, training: tuple[FloatArray, IntArray], held_out: FloatArray
) -> Figure:
    latent, truth = training[0], facts.cohort.labels[split.test]
    centre = latent.mean(axis=0)
    directions = np.zeros((2, latent.shape[1]))
    found = np.linalg.svd(latent - centre, full_matrices=False)[2][:2]
    directions[: len(found)] = found * np.sign(found.sum(axis=1, keepdims=True))  # SVD leaves signs open
    behind, points = (latent - centre) @ directions.T, (held_out - centre) @ directions.T

    def draw(axes: Any) -> None:
        for label, name in enumerate(facts.class_names):
            style = {"color": colour(label), "lw": 0, "rasterized": len(behind) > 1000}
            axes.scatter(*behind[training[1] == label].T, s=9, alpha=0.2, **style)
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
