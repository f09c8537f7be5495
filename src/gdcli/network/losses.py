"""What it costs a network to miss a row: for a number, and for one of several classes."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gdcli.network.perceptron import Floats

type Targets = NDArray[Any]  # standardised numbers, or the indexes of classes


class Loss(Protocol):
    negligible: float  # of a guess's loss: a gain that is not worth waiting for

    def each(self, outputs: Floats, targets: Targets) -> Floats:
        """For each row."""

    def slopes(self, outputs: Floats, targets: Targets) -> Floats:
        """Of each row's loss, by its outputs."""

    def constant(self, targets: Targets, width: int) -> Floats:
        """The best outputs for one who sees no inputs."""


class HalfSquare:
    negligible = 1e-5

    def each(self, outputs: Floats, targets: Targets) -> Floats:
        misses: Floats = outputs[:, 0] - targets
        return misses * misses / 2

    def slopes(self, outputs: Floats, targets: Targets) -> Floats:
        misses: Floats = outputs - targets[:, None]
        return misses

    def constant(self, targets: Targets, width: int) -> Floats:
        return np.full(width, targets.mean())


class CrossEntropy:
    """Of the softmax of the outputs."""

    negligible = 2e-3  # since it falls for ever where the classes can be told apart

    def each(self, outputs: Floats, targets: Targets) -> Floats:
        shifted = outputs - outputs.max(axis=1, keepdims=True)
        losses: Floats = np.log(np.exp(shifted).sum(axis=1))
        return losses - shifted[np.arange(len(targets)), targets]

    def slopes(self, outputs: Floats, targets: Targets) -> Floats:
        slopes = softmax(outputs)
        slopes[np.arange(len(targets)), targets] -= 1
        return slopes

    def constant(self, targets: Targets, width: int) -> Floats:
        return np.log(np.bincount(targets, minlength=width) / len(targets))


def softmax(outputs: Floats) -> Floats:
    shares: Floats = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
