"""What users may choose of a picture. Each field is the option of the same name."""

from typing import Any, NamedTuple

from gdcli.api.checks import check, choose, several
from gdcli.problem.errors import InputError
from gdcli.results.command import flag

type Limits = tuple[float | None, float | None]  # None is a side that the picture chooses

OPEN: Limits = None, None
_SMALLEST, _LARGEST = 1e-270, 1e300  # of a limit that can be drawn
_NARROWEST = 1e-12  # of the limits: any closer, and no ticks are distinct
_CHOICES = {
    "xscale": ("linear", "log"),
    "yscale": ("linear", "log"),
    "error_bars": ("sd", "sem", "none"),
    "layout": ("overlay", "panels"),
}


class Style(NamedTuple):
    xlim: Limits = OPEN
    ylim: Limits = OPEN
    # The rest are for a fit.
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xscale: str | None = None
    yscale: str | None = None
    error_bars: str | None = None
    layout: str | None = None

    @classmethod
    def of(cls, **given: Any) -> Style:
        given = {name: value for name, value in given.items() if value is not None}
        for name in _CHOICES.keys() & given.keys():
            choose(flag(name), given[name], _CHOICES[name])
        for name, scale in (("xlim", "xscale"), ("ylim", "yscale")):
            given[name] = _limits(flag(name), given.get(name, OPEN))
            if given.get(scale) == "log" and not suits_log(given[name]):
                raise InputError(f"{flag(name)} must be above 0 on a log scale.")
        return cls(**given)

    @property
    def is_for_fit(self) -> bool:
        return self != Style(self.xlim, self.ylim)


def suits_log(limits: Limits) -> bool:
    return all(side is None or side > 0 for side in limits)


def _limits(option: str, given: object) -> Limits:
    if len(sides := several(given)) != 2:
        raise InputError(f"{option} is a pair, as in (0, 5), or (0, None) for an open side.")
    for side in sides:
        check(option, side, above=-_LARGEST, below=_LARGEST)
    low, high = (None if side is None else float(side) for side in sides)
    if low is not None and high is not None and high - low <= _NARROWEST * max(abs(low), _SMALLEST):
        raise InputError(f"{option}: the lower limit must be below the upper.")
    return low, high
