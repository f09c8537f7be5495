"""The options that choose a fit's statistics."""

from collections.abc import Mapping

from gdcli.api.checks import check, choose
from gdcli.inference.intervals import Kind, Wanted
from gdcli.losses.links import LOGIT
from gdcli.losses.table import LOSSES
from gdcli.problem.errors import InputError
from gdcli.results.command import flag

_LEVELS = 0.5, 0.999999
_IN_LIKELIHOOD = {"model", "y", "loss", "trials", "sigma", "sigma_x"}


def wanted_intervals(interval: str | None, level: float | None) -> Wanted:
    default = Wanted()
    choose("--interval", default.kind if interval is None else interval, list(map(str, Kind)))
    check("--level", level)
    if level is not None and not _LEVELS[0] <= level <= _LEVELS[1]:
        allowed = f"from {_LEVELS[0]} to {_LEVELS[1]}"
        raise InputError(f"--level is a share {allowed}, as 0.9 is for 90%, not {level:g}.")
    return Wanted(float(level or default.level), Kind(interval or default.kind))


def check_loss(given: Mapping[str, object]) -> None:
    """`given` are a fit's options by name. Each that says how rows scatter excludes some."""
    used, loss = {name for name, value in given.items() if value}, str(given["loss"] or "squared")
    choose("--loss", loss, LOSSES)
    if {"sigma", "weights"} <= used:
        raise InputError(
            "Give --sigma for absolute errors or --weights for relative ones, not both."
        )
    if "likelihood" in used and (other := used & _IN_LIKELIHOOD):
        raise InputError(f"--likelihood is the whole model of a row: drop {flag(min(other))}.")
    if "trials" in used and given["loss"] and LOSSES[loss].link is not LOGIT:
        raise InputError(f"--trials is for --loss binomial, not {loss}.")
    if ("trials" in used or LOSSES[loss].link) and (other := used & {"sigma", "sigma_x"}):
        raise InputError(f"The scatter of counts follows from their mean: drop {flag(min(other))}.")
    if "sigma_x" in used and not used & {"sigma", "weights"}:
        raise InputError("--sigma-x needs --sigma too, to weigh one error against the other.")
