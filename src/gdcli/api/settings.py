"""The options that `minimize` and `fit` share, checked once for the API and the command line."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from typing import Any

from gdcli.core.objective import Objective
from gdcli.methods.schedules import SCHEDULES
from gdcli.methods.table import METHODS
from gdcli.problem.errors import InputError, listing, nearest, quoted
from gdcli.problem.space import Box, Point, listed

type Values = float | Mapping[str, float]  # one for all variables, or by name
type Bounds = Mapping[str, tuple[float | None, float | None]]
type Path = str | PathLike[str]

_COUNTS = ("max_iter", "budget", "batch_size", "epochs", "seed")
_METHOD_OPTIONS = set().union(*(method.options() for method in METHODS.values()))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the command-line option of the same name."""

    method: str | Sequence[str] | None = None
    lr: Values | Sequence[Values] | None = None
    x0: Values | None = None
    bounds: Bounds | None = None
    precision: float | None = None
    max_iter: int | None = None
    seed: int = 0
    rows: int | str | None = None
    trace: Path | None = None
    sweep: bool = False
    schedule: str | None = None
    decay: float | None = None
    momentum: float | None = None
    beta1: float | None = None
    beta2: float | None = None
    eps: float | None = None
    noise: float | None = None
    budget: int | None = None
    batch_size: int | None = None
    epochs: int | None = None

    def __post_init__(self) -> None:
        for item in fields(self):
            value = _builtin(getattr(self, item.name))
            is_count = item.name in _COUNTS and isinstance(value, float) and value.is_integer()
            object.__setattr__(self, item.name, int(value) if is_count else value)
        for name in self.methods:
            choose("--method", name, METHODS)
        if self.schedule is not None:
            choose("--schedule", self.schedule, SCHEDULES)
        self._check_numbers()
        self._check_combination()

    @property
    def rates(self) -> list[Values]:
        return several(self.lr)

    @property
    def methods(self) -> list[str]:
        stochastic = self.batch_size is not None or self.epochs is not None
        default = "sgd" if stochastic else "gd" if self.rates or self.sweep else "auto"
        return several(self.method) or [default]

    def given(self) -> dict[str, Any]:
        values = ((item, getattr(self, item.name)) for item in fields(self))
        return {
            item.name: value
            for item, value in values
            if value is not None and value != item.default and value not in ((), [])
        }

    def names(self) -> set[str]:
        """The variables that the options mention."""
        options = (self.x0, self.bounds, *self.rates)
        return {name for option in options if isinstance(option, Mapping) for name in option}

    def _check_numbers(self) -> None:
        for rate in self.rates:
            for value in rate.values() if isinstance(rate, Mapping) else [rate]:
                check("--lr", value, above=0)
        for name in _COUNTS:
            check_count(flag(name), getattr(self, name), least=int(name != "seed"))
        if self.rows != "all":
            check_count("--rows", self.rows, least=0)
        for name in ("precision", "noise", "decay", "momentum", "beta1", "beta2"):
            unlimited = name in ("precision", "noise") or (
                name == "decay" and self.schedule != "exponential"
            )
            check(flag(name), getattr(self, name), least=0, below=math.inf if unlimited else 1)
        check("--eps", self.eps, above=0)
        check_bounds(self.bounds)

    def _check_combination(self) -> None:
        given = self.given()
        used = set().union(*(METHODS[name].options() for name in self.methods))
        for option in sorted(_METHOD_OPTIONS.intersection(given) - used):
            users = listing((n for n, m in METHODS.items() if option in m.options()), 20)
            raise InputError(
                f"{flag(option)} has no effect on --method {listing(self.methods)}. "
                f"It applies to: {users}."
            )
        if "decay" in given and self.schedule in (None, "cosine"):
            raise InputError("--decay needs --schedule inverse, sqrt or exponential.")
        if self.schedule and self.methods == ["gd"] and not (self.rates or self.sweep):
            raise InputError("--schedule needs a rate to decay: give --lr.")
        if self.sweep and (self.rates or len(self.methods) > 1):
            raise InputError("--sweep chooses the rates of one method: drop --lr or a --method.")
        if "sgd" in self.methods or self.batch_size or self.epochs:
            for option in sorted({"precision", "sweep", "max_iter"}.intersection(given)):
                raise InputError(f"{flag(option)} has no effect on minibatches: use --epochs.")


def _builtin(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    if isinstance(value, Mapping):
        return {key: _builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_builtin, value)]
    return value.tolist() if hasattr(value, "tolist") else value


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def several(value: Any) -> list:
    """An option that may be given once or repeated, as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [] if value is None else [value]


def choose(option: str, word: str, choices: Iterable[str]) -> None:
    if word not in choices:
        guess = nearest(word, choices)
        hint = f"Do you mean {guess}?" if guess else f"Choose from {listing(choices, 20)}."
        raise InputError(f"{option} does not know {quoted(word)}. {hint}")


def check(
    option: str,
    value: float | None,
    least: float = -math.inf,
    above: float = -math.inf,
    below: float = math.inf,
) -> None:
    if value is not None and not (
        isinstance(value, Real) and least <= value and above < float(value) < below
    ):
        limits = {"at least": least, "above": above, "below": below}
        wanted = [f"{word} {limit:g}" for word, limit in limits.items() if math.isfinite(limit)]
        raise InputError(
            f"{option} must be {', '.join(['a finite number', *wanted])}, not {value!r}."
        )


def check_count(option: str, value: Any, least: int) -> None:
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= 10**15):
        raise InputError(f"{option} must be a whole number from {least} to 1e15, not {value}.")


def check_bounds(bounds: Any) -> None:
    pairs = bounds.values() if isinstance(bounds, Mapping) else [None] * bool(bounds)
    for pair in map(several, pairs):
        if len(pair) != 2 or not all(side is None or isinstance(side, Real) for side in pair):
            raise InputError(
                "Bounds are a pair for each name, as in {'x': (0, 1), 'y': (0, None)}."
            )


def check_names(option: str, given: Iterable[str], names: Sequence[str]) -> None:
    known = set(names)
    for name in given:
        if name not in known:
            raise InputError(f"{option} names {quoted(name)}, which is not among {listing(names)}.")


def by_name(option: str, values: Values | None, names: Sequence[str]) -> dict[str, float]:
    if not isinstance(values, Mapping):
        values = {} if values is None else dict.fromkeys(names, values)
    check_names(option, values, names)
    for value in values.values():
        check(option, value)
    return {name: float(value) for name, value in values.items()}


def complete(option: str, values: Values, objective: Objective) -> Point:
    """A point from an option that must cover every variable."""
    given = by_name(option, values, objective.names)
    if missing := [name for name in objective.names if name not in given]:
        raise InputError(f"{option} gives no value for {listing(missing)}.")
    return objective.point([given[name] for name in objective.names])


def confine(objective: Objective, bounds: Bounds | None, start: Mapping[str, float]) -> None:
    """Give an objective its bounds, which the given start values must respect."""
    if not bounds:
        return
    check_names("--bounds", bounds, objective.names)
    sides = [bounds.get(name, (None, None)) for name in objective.names]
    lower = objective.point([-math.inf if low is None else low for low, _ in sides])
    upper = objective.point([math.inf if high is None else high for _, high in sides])
    for name, low, high in zip(objective.names, listed(lower), listed(upper), strict=True):
        if not low < high:
            raise InputError(f"--bounds for {name}: the lower one must be below the upper.")
        if name in start and not low <= start[name] <= high:
            raise InputError(f"--x0 puts {name} at {start[name]:g}, outside {low:g}:{high:g}.")
    objective.box = Box(lower, upper)
