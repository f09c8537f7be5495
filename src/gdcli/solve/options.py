"""How to solve a problem. Each field is the command-line option of the same name."""

from collections.abc import Callable, Collection, Iterator, Mapping
from os import PathLike
from typing import Any, Literal, NamedTuple, TypeGuard

from gdcli.problem.parameters import EVERY, Values, family_of
from gdcli.problem.space import Point
from gdcli.solve.methods.schedules import scheduled
from gdcli.solve.methods.table import METHOD_OPTIONS, METHODS

type Bounds = Mapping[str, tuple[float | None, float | None]]
type Path = str | PathLike[str]
type RowsShown = int | Literal["all"] | None  # the last so many; by default also the first few


class Options(NamedTuple):
    method: tuple[str, ...] = ()
    lr: tuple[Values, ...] = ()
    x0: Values | None = None
    bounds: Bounds | None = None
    precision: float | None = None
    max_iter: int | None = None
    seed: int = 0
    rows: RowsShown = None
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

    @property
    def has_batches(self) -> bool:
        return self.batch_size is not None or self.epochs is not None

    @property
    def methods(self) -> tuple[str, ...]:
        """Those that were named, or the default."""
        default = "sgd" if self.has_batches else "gd" if self.lr or self.sweep else "auto"
        return self.method or (default,)

    @property
    def is_auto(self) -> bool:
        return self.methods == ("auto",)

    def given(self) -> dict[str, Any]:
        defaults = self._field_defaults
        return {name: value for name, value in self._asdict().items() if value != defaults[name]}

    def rates(self, rate: Point, total: int) -> Iterator[Point]:
        """From the first one on, as the schedule has them in a run of `total` steps."""
        return scheduled(rate, self.schedule, self.decay, total)

    def names(self) -> set[str]:
        """The variables that the options mention."""
        options = (self.x0, self.bounds, *(rate for rate in self.lr if not self.is_by_method(rate)))
        return {name for option in options if isinstance(option, Mapping) for name in option}

    def renamed(self, spelled: Callable[[str], str | None]) -> Options:
        """With each variable that the options mention respelled, or for None left out."""

        def renamed(option: Any) -> Any:
            if not isinstance(option, Mapping):
                return option
            return {
                new: value for old, value in option.items() if (new := spelled(old)) is not None
            }

        rates = tuple(rate if self.is_by_method(rate) else renamed(rate) for rate in self.lr)
        return self._replace(x0=renamed(self.x0), bounds=renamed(self.bounds), lr=rates)

    def among(self, names: Collection[str]) -> Options:
        """For one of several fits, less what it says of variables that only the others have."""
        known = {*names, *(family_of(name) for name in names), EVERY}
        return self if self.names() <= known else self.renamed(lambda n: n if n in known else None)

    def is_by_method(self, rate: Values) -> TypeGuard[Mapping[str, float]]:
        """As in --lr gd=0.1,adam=1."""
        return isinstance(rate, Mapping) and bool(rate) and rate.keys() <= set(self.method)

    def with_method(self, name: str | None, lr: Values | None = None) -> Options:
        """For one method, or the default, less the options that it would refuse."""
        chosen = Options(method=(name,) if name else (), lr=() if lr is None else (lr,))
        refused = METHOD_OPTIONS - METHODS[chosen.methods[0]].options()
        kept = {key: value for key, value in self.given().items() if key not in refused}
        return Options(**kept)._replace(method=chosen.method, lr=chosen.lr)

    def split(self) -> list[Options]:
        """One for each method and rate."""
        if not self.method:
            return [self._replace(lr=(rate,)) for rate in self.lr] or [self]
        if len(self.method) == 1:
            return [self._replace(lr=(rate,)) for rate in self._rates_of(self.method[0])] or [self]
        runs: list[Options] = []
        for name in self.method:
            # Beside sgd, gd is there to show descent on all the rows.
            own = self._replace(batch_size=None) if name == "gd" and "sgd" in self.method else self
            rates = self._rates_of(name) if "lr" in METHODS[name].options() else []
            runs += [own.with_method(name, rate) for rate in rates] or [own.with_method(name)]
        return runs

    def _rates_of(self, method: str) -> list[Values]:
        rates: list[Values] = []
        for rate in self.lr:
            if not self.is_by_method(rate):
                rates.append(rate)
            elif method in rate:
                rates.append(rate[method])
        return rates
