"""A program's parameters, and the smooth coordinates in which they are searched."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from gdcli.problem.errors import InputError, listing, quoted
from gdcli.problem.parameters import Parameters
from gdcli.problem.space import significant

type Setting = dict[str, float | str]  # a choice is given by the label of its level

_WIDEST = 1e100  # so that a span can still be squared
_MOST_LEVELS = 200  # of all choices together: the surrogate has a column for each
_ON_BOUND = 1e-3  # of the bounds' span
_MOST_SHOWN = 4  # parameters in a sentence


class Choice(NamedTuple):
    name: str
    levels: dict[str, object]  # by label

    def holds(self, value: object) -> bool:
        return isinstance(value, str) and value in self.levels

    def checked(self, start: object) -> str:
        if (label := label_of(start)) not in self.levels:
            among = listing(self.levels)
            raise InputError(
                f"--x0 puts {self.name} at {quoted(label)}, which is not among {among}."
            )
        return label


class Parameter(NamedTuple):
    name: str
    low: float
    high: float
    integer: bool
    log: bool

    def at(self, share: float) -> float:
        """The value at this share of the way from the lower bound to the upper."""
        if not 0 < share < 1:
            bound = self.low if share <= 0 else self.high
            return round(bound) if self.integer else float(bound)
        low, high = self.coordinate(self.low), self.coordinate(self.high)
        return self.value(low + (high - low) * share)

    def bound_at(self, value: float, margin: float = _ON_BOUND) -> str | None:
        if value <= self.at(margin):
            return "lower"
        return "upper" if value >= self.at(1 - margin) else None

    def holds(self, value: object) -> bool:
        if not isinstance(value, int | float):
            return False
        return self.low <= value <= self.high and not (self.integer and value % 1)

    def checked(self, start: object) -> float:
        if not isinstance(start, Real):
            raise InputError(f"--x0 must be a finite number for {self.name}, not {start!r}.")
        if not self.low <= (value := float(start)) <= self.high:
            bounds = f"{self.low:g}:{self.high:g}"
            raise InputError(f"--x0 puts {self.name} at {value:g}, outside {bounds}.")
        return value

    def coordinate(self, value: float) -> float:
        return math.log(value) if self.log else float(value)

    def value(self, coordinate: float) -> float:
        """What the program is given: never outside the bounds, whatever rounding does."""
        # To the digits that a double is sure of, or exp(log(0.1)) would not be 0.1.
        value = significant(math.exp(coordinate), 15) if self.log else coordinate
        value = min(max(value, self.low), self.high)
        return round(value) if self.integer else float(value) + 0.0  # which makes -0 into 0

    def rounded(self, coordinate: float) -> float:
        return self.coordinate(self.value(coordinate)) if self.integer else coordinate

    def spacing(self, coordinate: float) -> float:
        if not self.integer:
            return 0.0
        value = self.value(coordinate)
        return self.coordinate(value + 1) - self.coordinate(value)


class Domain(NamedTuple):
    """All the settings that may be tried."""

    numbers: list[Parameter]
    choices: list[Choice]

    @property
    def members(self) -> list[Parameter | Choice]:
        return [*self.numbers, *self.choices]

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def labels(self) -> dict[str, list[str]]:
        return {choice.name: list(choice.levels) for choice in self.choices}

    @property
    def setting_count(self) -> float:
        sizes = [p.high - p.low + 1.0 if p.integer else math.inf for p in self.numbers]
        return math.prod(sizes) * math.prod(len(choice.levels) for choice in self.choices)

    def completed(self, given: Setting) -> Setting:
        """Where nothing is given, the middle of the bounds or the first level."""
        setting: Setting = {p.name: p.at(0.5) for p in self.numbers}
        setting |= {choice.name: next(iter(choice.levels)) for choice in self.choices}
        setting |= given
        return setting | {p.name: round(float(setting[p.name])) for p in self.numbers if p.integer}

    def at_bound(self, setting: Setting) -> dict[str, str]:
        found = {p.name: p.bound_at(float(setting[p.name])) for p in self.numbers}
        return {name: side for name, side in found.items() if side}

    def unlabelled(self, setting: Setting) -> dict[str, Any]:
        """With each level as it was given."""
        return {**setting, **{c.name: c.levels[str(setting[c.name])] for c in self.choices}}


def label_of(level: object) -> str:
    return str(getattr(level, "__name__", level))


def place(setting: Setting) -> str:
    """A setting in a sentence."""
    pairs = (f"{n} = {v}" if isinstance(v, str) else f"{n} = {v:.10g}" for n, v in setting.items())
    return listing(pairs, _MOST_SHOWN)


def read_choices(choice: Mapping[str, Iterable[object]], taken: Collection[str]) -> list[Choice]:
    if not isinstance(choice, Mapping):
        raise InputError("Choices are a list for each name, as in {'kernel': ['rbf', 'poly']}.")
    choices = []
    for name, given in choice.items():
        given = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        if name in taken:
            raise InputError(f"{name} is in both --bounds and --choice.")
        levels: dict[str, object] = {}
        for level in given:
            if (label := label_of(level)) in levels:
                raise InputError(f"--choice {name} has {quoted(label)} twice.")
            levels[label] = level
        if len(levels) < 2:
            raise InputError(f"--choice {name} needs two levels or more, as in kernel=rbf,poly.")
        choices.append(Choice(name, levels))
    if sum(len(choice.levels) for choice in choices) > _MOST_LEVELS:
        raise InputError(f"--choice takes at most {_MOST_LEVELS} levels in all.")
    return choices


def read_start(x0: float | Mapping[str, object] | None, domain: Domain) -> Setting:
    """One number for all that have bounds, or values by name."""
    start: dict[str, object]
    if isinstance(x0, Mapping):
        start = Parameters(tuple(domain.names)).spread("--x0", x0)
    else:
        start = {} if x0 is None else {p.name: x0 for p in domain.numbers}
    return {m.name: m.checked(start[m.name]) for m in domain.members if m.name in start}


def read_parameters(
    bounds: Mapping[str, tuple[float | None, float | None]],
    integer: Collection[str],
    log: Collection[str],
) -> list[Parameter]:
    parameters = []
    for name, (low, high) in bounds.items():
        if low is None or high is None or not max(abs(low), abs(high)) <= _WIDEST:
            raise InputError(f"--bounds needs both sides of {name}, each within ±1e100.")
        if not low < high:
            raise InputError(f"--bounds for {name}: the lower one must be below the upper.")
        if name in integer:
            low, high = math.ceil(low), math.floor(high)
            if low >= high:
                raise InputError(f"--bounds for {name} must hold at least two whole numbers.")
        if name in log and low <= 0:
            raise InputError(f"--log {name} needs bounds above 0.")
        parameters.append(Parameter(name, low, high, name in integer, name in log))
    return parameters
