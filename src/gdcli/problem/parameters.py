"""The unknowns: from their names to a point, and back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

lazy import numpy as np

from gdcli.problem.errors import InputError, listing, quoted
from gdcli.problem.space import Indexes, Point, listed, point

type Values = float | Mapping[str, float]  # one for all, or by name

EVERY = "*"  # in an option, it stands for each variable that is not named
_MOST_SHOWN = 4  # in a sentence


def family_of(name: str) -> str:
    """The x of x[3] and of x[treated]. Any other name is its own."""
    return name.partition("[")[0]


@dataclass(frozen=True)
class Parameters:
    names: tuple[str, ...]
    as_array: bool = False  # even if there is only one
    hidden: int = 0  # so many at the end were added to solve the problem, and are never shown

    def __len__(self) -> int:
        return len(self.names)

    def point(self, values: Sequence[float]) -> Point:
        return np.array(values, dtype=float) if self.as_array else point(values)

    def named(self, x: Point) -> dict[str, float]:
        shown = self.names[: len(self.names) - self.hidden]
        return dict(zip(shown, listed(x)[: len(shown)], strict=True))

    @cached_property
    def families(self) -> Indexes:
        """For each variable, the position of the first of its family."""
        firsts: dict[str, int] = {}
        stems = enumerate(zip(self.names, self._stems, strict=True))
        return np.array([i if s == name else firsts.setdefault(s, i) for i, (name, s) in stems])

    @cached_property
    def _stems(self) -> list[str]:
        return [family_of(name) for name in self.names]

    def with_hidden(self, count: int) -> Parameters:
        return replace(self, names=self.names + ("a part of the formula",) * count, hidden=count)

    def place(self, x: Point) -> str:
        """A point in a sentence."""
        pairs = (f"{name} = {value:.10g}" for name, value in self.named(x).items())
        return listing(pairs, _MOST_SHOWN)

    def require(self, option: str, names: Iterable[str], others: Iterable[str] = ()) -> None:
        known = {*self.names, *others}
        for name in names:
            if name not in known:
                among = listing(self.names)
                raise InputError(f"{option} names {quoted(str(name))}, which is not among {among}.")

    def spread[T](self, option: str, values: Mapping[str, T]) -> dict[str, T]:
        """What an option says of each name: directly, or else of its family, or else of all."""
        stems = {*self._stems, EVERY}
        if members := [name for name in values if name not in stems]:
            self.require(option, members)
        return {
            name: values[name if name in values else stem if stem in values else EVERY]
            for name, stem in zip(self.names, self._stems, strict=True)
            if stem in values or name in values or EVERY in values
        }

    def given(self, option: str, values: Values | None) -> dict[str, float]:
        """The number that an option gives each name that it covers."""
        if not isinstance(values, Mapping):
            return {} if values is None else dict.fromkeys(self.names, float(values))
        return {name: float(value) for name, value in self.spread(option, values).items()}

    def complete(self, option: str, values: Values) -> Point:
        """A point from an option that must cover every name."""
        given = self.given(option, values)
        if missing := [name for name in self.names if name not in given]:
            raise InputError(f"{option} gives no value for {listing(missing)}.")
        return self.point([given[name] for name in self.names])
