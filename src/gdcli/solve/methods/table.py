"""Every method by name, with what it needs. A new method is one function and one row."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

from gdcli.problem.objective import Steps
from gdcli.solve.methods import fixed_rate, searching
from gdcli.steps.newton import newton
lazy from gdcli.solve.methods import least_squares
lazy from gdcli.solve.methods.stochastic import estimators


class Family(Enum):
    SEARCHING = auto()  # steps(oracle, start)
    FIXED_RATE = auto()  # steps(oracle, start, rates, **constants)
    APPROXIMATION = auto()  # steps(experiment, oracle, rng) gives an estimator of the gradient


class Method(NamedTuple):
    family: Family
    steps: Callable[..., Any]
    constants: Mapping[str, float] = {}
    remembers: bool = False
    rate_is_length: bool = False  # the rate is in the units of x, not of x over the gradient
    needs_rows: bool = False
    cooling: float = 0.5  # the power with which its rate must fall, on minibatches
    batches: bool = False  # can run on minibatches

    def rule(self, given: Mapping[str, Any]) -> Callable[..., Steps]:
        """Its steps, with the constants that are among the `given` options."""
        return partial(self.steps, **{k: given.get(k, v) for k, v in self.constants.items()})

    def options(self) -> set[str]:
        if self.family is Family.APPROXIMATION:
            return {"lr", "noise", "budget"}
        if self.family is Family.SEARCHING:
            return {"precision"}
        batching = ("batch_size", "epochs") if self.batches else ()
        return {"lr", "schedule", "decay", "sweep", "precision", *self.constants, *batching}


_search = partial(Method, Family.SEARCHING)
_rule = partial(Method, Family.FIXED_RATE, batches=True)
_adaptive = partial(_rule, remembers=True, rate_is_length=True, cooling=1.0)
_noisy = partial(Method, Family.APPROXIMATION)

# A lambda puts off importing a module that most commands never need.
METHODS: dict[str, Method] = {
    "auto": _search(newton),  # stands for what auto.choose picks
    "gd": _rule(fixed_rate.gd),
    "steepest": _search(searching.steepest),
    "momentum": _rule(fixed_rate.heavy_ball, {"momentum": 0.9}, remembers=True),
    "nesterov": _rule(
        partial(fixed_rate.heavy_ball, ahead=True), {"momentum": 0.9}, remembers=True
    ),
    "adagrad": _adaptive(fixed_rate.adagrad, {"eps": 1e-10}, cooling=0.0),
    "rmsprop": _adaptive(fixed_rate.rmsprop, {"beta2": 0.99, "eps": 1e-8}),
    "adam": _adaptive(fixed_rate.adam, {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8}),
    "cg": _search(searching.cg),
    "lbfgs": _search(searching.lbfgs),
    "newton": _search(newton),
    "lm": _search(lambda *given: least_squares.lm(*given), needs_rows=True),
    "hot-cold": _rule(fixed_rate.hot_cold, rate_is_length=True, batches=False),
    "sgd": _rule(fixed_rate.gd, needs_rows=True),
    "rm": _noisy(lambda *given: estimators.rm(*given)),
    "kw": _noisy(lambda *given: estimators.kw(*given)),
    "sf": _noisy(lambda *given: estimators.sf(*given)),
    "spsa": _noisy(lambda *given: estimators.spsa(*given)),
}
METHOD_OPTIONS = frozenset[str]().union(*(method.options() for method in METHODS.values()))
