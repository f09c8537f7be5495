"""What users may choose of a fit's picture. Each field is the option of the same name."""

from typing import Any, NamedTuple

from gdcli.api.checks import choose
from gdcli.results.command import flag

_CHOICES = {
    "xscale": ("linear", "log"),
    "yscale": ("linear", "log"),
    "error_bars": ("sd", "sem", "none"),
    "layout": ("overlay", "panels"),
}


class Style(NamedTuple):
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xscale: str | None = None
    yscale: str | None = None
    error_bars: str | None = None
    layout: str | None = None

    @classmethod
    def of(cls, **given: Any) -> Style:
        for name in _CHOICES.keys() & given.keys():
            if given[name] is not None:
                choose(flag(name), given[name], _CHOICES[name])
        return cls(**given)
