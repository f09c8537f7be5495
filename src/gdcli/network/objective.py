"""The mean loss of a network on examples, with weight decay."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast, override

import numpy as np

from gdcli.network.encoding import Examples, Inputs
from gdcli.network.losses import Loss
from gdcli.network.perceptron import Floats, Perceptron
from gdcli.problem.objective import Objective
from gdcli.problem.space import Array, Indexes, Point, vector


def outputs_of(model: Perceptron, x: Floats, inputs: Inputs) -> Floats:
    layers, outputs = model.layers(x), np.empty((len(inputs), model.widths[-1]), x.dtype)
    for rows in inputs.blocks(max(model.widths)):
        outputs[rows] = model.forward(layers, inputs.dense(rows))[-1]
    return outputs


@dataclass(frozen=True, eq=False)
class NetworkObjective(Objective):
    model: Perceptron
    loss: Loss
    examples: Examples
    decay: float = 0.0  # adds decay/2 times the sum of the squared weights; biases are free

    def on(self, examples: Examples) -> NetworkObjective:
        return replace(self, examples=examples)

    def outputs(self, x: Floats) -> Floats:
        return outputs_of(self.model, x, self.examples.inputs)

    def mean_loss(self, x: Floats) -> float:
        """Without the decay."""
        return float(self.loss.each(self.outputs(x), self.examples.targets).mean(dtype=float))

    def guess_loss(self) -> float:
        """Of the best outputs that ignore the inputs."""
        targets = self.examples.targets
        guess = np.tile(self.loss.constant(targets, self.model.widths[-1]), (len(targets), 1))
        return float(self.loss.each(guess, targets).mean())

    @override
    def value(self, x: Point) -> float:
        return self.mean_loss(vector(x)) + self._penalty(vector(x))

    @override
    def evaluate(self, x: Point) -> tuple[float, Array]:
        x, total = vector(x), 0.0
        gradient = np.zeros_like(x)
        for rows in self.examples.inputs.blocks(max(self.model.widths)):
            outputs, part = self.propagate(x, rows, len(self.examples))
            total += float(self.loss.each(outputs, self.examples.targets[rows]).sum(dtype=float))
            gradient += part
        self.add_decay(x, gradient)
        return total / len(self.examples) + self._penalty(x), gradient

    def propagate(self, x: Floats, rows: slice | Indexes, divisor: int) -> tuple[Floats, Floats]:
        """Forward to these rows' outputs, and back to the gradient of their loss over `divisor`."""
        model, examples = self.model, self.examples
        layers = model.layers(x)
        signals = model.forward(layers, examples.inputs.dense(rows))
        slopes = self.loss.slopes(signals[-1], examples.targets[rows]) / divisor
        return signals[-1], model.gradient(signals, model.backward(layers, signals, slopes))

    def add_decay(self, x: Floats, gradient: Floats) -> None:
        if self.decay:
            gradient[: self.model.weights] += self.decay * x[: self.model.weights]

    def _penalty(self, x: Floats) -> float:
        weights = x[: self.model.weights]
        return self.decay / 2 * float(weights @ weights) if self.decay else 0.0


@dataclass(frozen=True, eq=False)
class OnBatches(Objective):
    """Each evaluation gives the next batch's gradient. No rule reads its value, so that is NaN."""

    whole: NetworkObjective
    batches: Iterator[Indexes]
    batch_size: int  # the divisor even of a short batch, so that each row counts the same

    @override
    def evaluate(self, x: Point) -> tuple[float, Array]:
        _, gradient = self.whole.propagate(vector(x), next(self.batches), self.batch_size)
        self.whole.add_decay(vector(x), gradient)
        return np.nan, cast("Array", gradient)
