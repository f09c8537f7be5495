"""Fit a model to data, or weights to a typed example."""

from collections.abc import Mapping, Sequence
from typing import Any

from gdcli.api.checks import several
from gdcli.api.options import checked_options
from gdcli.data.reading import Reading
from gdcli.problem.errors import InputError
from gdcli.results.command import flag
from gdcli.results.result import Result
from gdcli.solve.trace import Progress
lazy from gdcli.api.fit_data import Request, fit_data
lazy from gdcli.api.fit_example import fit_example


def fit(
    data: Any = None,
    model: str | None = None,
    *,
    y: str | Sequence[str] | None = None,
    subject_to: str | Sequence[str] | None = None,
    let: str | Sequence[str] | None = None,
    fix: Mapping[str, float] | None = None,
    sigma: str | None = None,
    loss: str | None = None,
    sigma_x: str | Sequence[str] | None = None,
    trials: str | None = None,
    likelihood: str | None = None,
    interval: str | None = None,
    level: float | None = None,
    inputs: float | Sequence[float] | None = None,
    targets: float | Sequence[float | str] | None = None,
    decimals: int | str | None = None,
    progress: Progress | None = None,
    **given: Any,
) -> Result:
    """Fit `model` to `data`: a path, "-" for stdin, or columns by name (a dict or a data frame).

    With no data, fit weights so that `inputs` predict `targets`.
    """
    reading = Reading.taken_from(given)
    options = checked_options(**given)
    for_data: dict[str, Any] = {"model": model, "y": several(y), "fix": fix, "sigma": sigma}
    for_data |= {"let": several(let), "loss": loss, "interval": interval, "level": level}
    for_data |= {"sigma_x": several(sigma_x), "trials": trials, "likelihood": likelihood}
    for_data["subject_to"] = several(subject_to)
    if data is None:
        if words := reading.words():
            raise InputError(f"{words[0]} needs a data file.")
        for name in (name for name, value in for_data.items() if several(value or None)):
            raise InputError(f"{flag(name)} needs a data file.")
        return fit_example(several(inputs), several(targets), decimals, options, progress)
    if several(inputs) or several(targets) or decimals is not None:
        raise InputError("--input, --target and --round are for a typed example, not a file.")
    return fit_data(data, Request(**for_data), reading, options, progress)
