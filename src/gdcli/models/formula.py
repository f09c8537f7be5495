"""A model that was typed as a formula."""

from collections.abc import Callable, Sequence

import numpy as np

from gdcli.formula.calculus import linear_among
from gdcli.formula.compiled import Formula
from gdcli.formula.graph import Graph
from gdcli.models.model import Inputs
from gdcli.problem.space import EPSILON, Array


class FormulaModel:
    """The formula takes the parameters, then the `fixed` values, then the inputs."""

    def __init__(self, formula: Formula, fixed: Sequence[float]) -> None:
        self.formula, self.fixed = formula, tuple(map(np.float64, fixed))
        self.names = tuple(formula.variables)
        self.inputs = formula.others[len(fixed) :]
        self.linear = np.isin(self.names, linear_among(formula.graph, formula.root, self.names))
        self.has_kinks = bool(formula.kinks)
        self.operations = formula.length

    def predict(self, x: Array, inputs: Inputs) -> Array:
        predicted: Array = self.formula.value.on_arrays(*x, *self.fixed, *inputs)[0]
        return predicted

    def differentiate(self, x: Array, inputs: Inputs) -> Sequence[Array]:
        return self.formula.gradient.on_arrays(*x, *self.fixed, *inputs)

    def hessian(self, x: Array, inputs: Inputs, weights: Array) -> Array:
        directions = np.eye(len(x))[:, :, None]  # all at once, each along a row of its own
        products = self.formula.hessian_product.on_arrays(*x, *self.fixed, *inputs, *directions)
        shape = len(x), len(weights)
        return np.array([np.broadcast_to(product, shape) @ weights for product in products])

    def rewritten(self, rewrite: Callable[[Graph, int], int]) -> FormulaModel:
        graph, formula = self.formula.graph, self.formula
        root = rewrite(graph, formula.root)
        return FormulaModel(Formula(graph, root, formula.variables, formula.others), self.fixed)

    def rounding(self, x: Array, inputs: Inputs) -> Array:
        bounds: Array = self.formula.rounding.on_arrays(*x, *self.fixed, *inputs)[0]
        return EPSILON * bounds

    def undefined_step(self, x: Array, row: Sequence[float]) -> str | None:
        names, values = [*self.names, *self.formula.others], map(float, [*x, *self.fixed, *row])
        return self.formula.undefined_step(dict(zip(names, values, strict=True)))

    def underflows(self, x: Array, inputs: Inputs) -> bool:
        return self.formula.underflows(*x, *self.fixed, *inputs)
