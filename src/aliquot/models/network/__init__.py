"""The multilayer perceptron, its losses and its optimiser."""

from aliquot.models.network.classifier import History, NetworkClassifier

__all__ = ["History", "NetworkClassifier"]
