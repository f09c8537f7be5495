"""One step of backpropagation, with every number in it."""

from typing import TypedDict

from gdcli.network.encoding import Category, Encoding, Label
from gdcli.network.losses import softmax
from gdcli.network.objective import NetworkObjective
from gdcli.network.perceptron import Floats

MAX_WEIGHTS = 100
BIAS = "bias"


class Unit(TypedDict):
    name: str
    sum: float  # of its weighted inputs and its bias
    activation: float
    by_activation: float | None  # the loss's derivative; a class's output has none of its own
    by_sum: float


class Weight(TypedDict):
    source: str
    unit: str
    signal: float  # that the source sends
    weight: float
    derivative: float
    new_weight: float


class Backprop(TypedDict):
    inputs: dict[str, float]  # as the network sees them
    target: Label  # a class, or a standardised number
    loss: float
    rate: float
    units: list[Unit]
    weights: list[Weight]
    new_loss: float


def one_step(
    objective: NetworkObjective, encoding: Encoding, start: Floats, row: int, rate: float
) -> Backprop:
    """Plain descent on one row, by the code that trains."""
    objective, x = objective.on(objective.examples[row : row + 1]), start.astype(float)
    model, examples, layers = objective.model, objective.examples, objective.model.layers(x)
    signals = model.forward(layers, examples.inputs.dense(slice(None)))
    by_sums = model.backward(layers, signals, objective.loss.slopes(signals[-1], examples.targets))
    gradient = objective.evaluate(x)[1]
    new_x = x - rate * gradient
    names = _names(model.widths, encoding)
    target: Label = examples.targets.item()
    activations, by_outputs = signals[1:], by_sums[-1][0].tolist()
    if isinstance(encoding.target, Category):
        target, by_outputs = encoding.target.levels[int(target)], [None] * encoding.outputs
        activations[-1] = softmax(signals[-1])
    by_hidden = [(s @ each.weights.T)[0].tolist() for s, each in zip(by_sums, layers, strict=True)]
    by_activations = [*by_hidden[1:], by_outputs]

    units: list[Unit] = []
    weights: list[Weight] = []
    for depth, layer in enumerate(layers):
        sums = signals[depth][0] @ layer.weights + layer.biases
        sources = [*zip(names[depth], signals[depth][0].tolist(), strict=True), (BIAS, 1.0)]
        for index, name in enumerate(names[depth + 1]):
            units.append(
                {
                    "name": name,
                    "sum": float(sums[index]),
                    "activation": float(activations[depth][0, index]),
                    "by_activation": by_activations[depth][index],
                    "by_sum": float(by_sums[depth][0, index]),
                }
            )
            parts = (model.layers(each)[depth] for each in (x, gradient, new_x))
            columns = ([*w[:, index].tolist(), float(b[index])] for w, b in parts)
            for (source, signal), old, derivative, new in zip(sources, *columns, strict=True):
                weights.append(
                    {
                        "source": source,
                        "unit": name,
                        "signal": signal,
                        "weight": old,
                        "derivative": derivative,
                        "new_weight": new,
                    }
                )
    return Backprop(
        inputs=dict(zip(names[0], signals[0][0].tolist(), strict=True)),
        target=target,
        loss=objective.mean_loss(x),
        rate=rate,
        units=units,
        weights=weights,
        new_loss=objective.mean_loss(new_x),
    )


def _names(widths: tuple[int, ...], encoding: Encoding) -> list[list[str]]:
    """Of the units in each layer."""
    hidden, target = widths[1:-1], encoding.target
    prefixes = ["h"] if len(hidden) == 1 else [f"h{depth + 1}." for depth in range(len(hidden))]
    middle = [[f"{p}{i + 1}" for i in range(n)] for p, n in zip(prefixes, hidden, strict=True)]
    if isinstance(target, Category):
        return [encoding.input_names, *middle, [f"{target.column}={c}" for c in target.levels]]
    return [encoding.input_names, *middle, [target.column]]
