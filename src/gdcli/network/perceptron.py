"""Fully connected layers. All their weights and biases are one vector, as any method expects."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]  # in single precision, unless a line search needs double


class Activation(NamedTuple):
    apply: Callable[[Floats], Floats]  # may overwrite its argument
    slope: Callable[[Floats], NDArray[Any]]  # from the activation's own value
    gain: float  # of the first weights. For relu, He's √2 did worse on rows never seen
    reach: float  # of the last layer's weights; bounded units need more, or they saturate in vain


def _sigmoid(sums: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * sums)  # which cannot overflow


ACTIVATIONS = {
    "relu": Activation(lambda z: np.maximum(z, 0, out=z), lambda a: a > 0, 1.0, 1.0),
    "tanh": Activation(lambda z: np.tanh(z, out=z), lambda a: 1 - a * a, 1.0, 3.0),
    "sigmoid": Activation(_sigmoid, lambda a: a * (1 - a), 2.0, 3.0),
}


class Layer(NamedTuple):
    weights: Floats  # a row for each input, and a column for each unit
    biases: Floats


@dataclass(frozen=True)
class Perceptron:
    widths: tuple[int, ...]  # of the inputs, each hidden layer, and the outputs
    activation: str

    @cached_property
    def weights(self) -> int:
        """How many. They come first in the vector, and the biases after them."""
        return sum(inputs * units for inputs, units in pairwise(self.widths))

    @property
    def size(self) -> int:
        return self.weights + sum(self.widths[1:])

    def layers(self, x: Floats) -> list[Layer]:
        """As views of x."""
        return [
            Layer(x[weights].reshape(shape), x[biases]) for weights, shape, biases in self._parts
        ]

    def initial(self, rng: np.random.Generator) -> Floats:
        """Random weights that keep a signal's size from layer to layer (LeCun)."""
        x = np.zeros(self.size, np.float32)
        *hidden, last = self.layers(x)
        *_, gain, reach = ACTIVATIONS[self.activation]
        for weights, biases in hidden:
            weights[:] = rng.normal(0, gain / math.sqrt(len(weights)), weights.shape)
            biases[:] = rng.uniform(-1, 1, len(biases)) / math.sqrt(len(weights))
        reach /= math.sqrt(len(last.weights))
        last.weights[:] = rng.uniform(-reach, reach, last.weights.shape)
        return x

    def forward(self, layers: list[Layer], inputs: Floats) -> list[Floats]:
        """The inputs, each hidden layer's activations, and the outputs, with a row for each row."""
        signals, apply = [inputs], ACTIVATIONS[self.activation].apply
        for layer in layers:
            sums = np.dot(signals[-1], layer.weights)
            sums += layer.biases
            signals.append(sums if layer is layers[-1] else apply(sums))
        return signals

    def backward(self, layers: list[Layer], signals: list[Floats], slopes: Floats) -> list[Floats]:
        """The loss's slopes by each layer's sums, from those by the last layer's."""
        by_sums, slope = [slopes], ACTIVATIONS[self.activation].slope
        for layer, activations in zip(layers[:0:-1], signals[-2:0:-1], strict=True):
            earlier = np.dot(by_sums[-1], layer.weights.T)  # for one output, @ is 5 times as slow
            earlier *= slope(activations)
            by_sums.append(earlier)
        return by_sums[::-1]

    def gradient(self, signals: list[Floats], by_sums: list[Floats]) -> Floats:
        """Summed over the rows."""
        gradient = np.empty(self.size, by_sums[-1].dtype)
        ones = np.ones(len(signals[0]), gradient.dtype)  # a product is faster than a sum
        for layer, inputs, slopes in zip(self.layers(gradient), signals, by_sums, strict=False):
            np.matmul(inputs.T, slopes, out=layer.weights)
            np.matmul(ones, slopes, out=layer.biases)
        return gradient

    @cached_property
    def _parts(self) -> list[tuple[slice, tuple[int, int], slice]]:
        parts, weight, bias = [], 0, self.weights
        for inputs, units in pairwise(self.widths):
            weights, biases = slice(weight, weight + inputs * units), slice(bias, bias + units)
            parts.append((weights, (inputs, units), biases))
            weight, bias = weights.stop, biases.stop
        return parts
