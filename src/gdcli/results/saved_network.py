"""A network as JSON, and back. It is text and numbers, and trusted as nothing more."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from gdcli.network.encoding import Category, Encoding, Quantity
from gdcli.network.perceptron import ACTIVATIONS, Floats, Perceptron
from gdcli.network.prediction import Network
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array
from gdcli.results.saved import refusing_damage

FORMAT_VERSION = 1


def network_fields(network: Network) -> dict[str, Any]:
    encoding, model, x = network
    return {
        "inputs": [_column_fields(column) for column in encoding.columns],
        "target": _column_fields(encoding.target),
        "activation": model.activation,
        "layers": [{"weights": _short(w), "biases": _short(b)} for w, b in model.layers(x)],
    }


def read_network(saved: Mapping[str, Any], name: str) -> Network:
    with refusing_damage(name, "train"):
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{name} is a network from a later release of gdcli.")
        if saved["status"] not in ("completed", "interrupted"):
            raise InputError(f"{name} is a network whose training failed, so it predicts nothing.")
        return _network(saved["network"])


def _short(values: Floats) -> Array:
    """With the fewest digits that give each single-precision number back."""
    return values.astype(str).astype(float)


def _column_fields(column: Quantity | Category) -> dict[str, Any]:
    if isinstance(column, Category):
        return {"column": column.column, "levels": list(column.levels)}
    return column._asdict() | {"origin": column.origin and column.origin.isoformat(" ")}


@np.errstate(all="ignore")
def _network(fields: Mapping[str, Any]) -> Network:
    columns = [*map(_column, fields["inputs"])]
    quantities = tuple(column for column in columns if isinstance(column, Quantity))
    categories = tuple(column for column in columns if isinstance(column, Category))
    encoding = Encoding(quantities, categories, _column(fields["target"]))
    weights = [np.array(layer["weights"], np.float32) for layer in fields["layers"]]
    biases = [np.array(layer["biases"], np.float32) for layer in fields["layers"]]
    model = Perceptron((len(encoding.input_names), *map(len, biases)), fields["activation"])
    x = np.concatenate([*(matrix.ravel() for matrix in weights), *biases])
    shapes = [layer.weights.shape for layer in model.layers(x)]
    fits = shapes == [matrix.shape for matrix in weights] and model.widths[-1] == encoding.outputs
    is_named = len({column.column for column in columns}) == len(columns) > 0
    if not (fits and is_named and model.activation in ACTIVATIONS and np.isfinite(x).all()):
        raise ValueError
    return Network(encoding, model, x)


def _column(fields: Mapping[str, Any]) -> Quantity | Category:
    name = str(fields["column"])
    if "levels" in fields:
        levels = tuple(fields["levels"])
        if not (levels and all(isinstance(level, str | int | float) for level in levels)):
            raise ValueError
        return Category(name, levels)
    mean, scale, origin = float(fields["mean"]), float(fields["scale"]), fields["origin"]
    if not (math.isfinite(mean) and 0 < scale < math.inf):
        raise ValueError
    day = None if origin is None else datetime.fromisoformat(origin)
    return Quantity(name, mean, scale, day, fields["unit"], bool(fields["has_gaps"]))
