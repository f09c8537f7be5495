"""Fit a model to data, or weights to a typed example."""

from collections.abc import Mapping, Sequence
from typing import Any

from gdcli.api.checks import check_fixed, formula_of, several
from gdcli.api.options import checked_options
from gdcli.data.reading import Reading
from gdcli.problem.errors import InputError
from gdcli.results.command import flag, option_words
from gdcli.results.result import Result
from gdcli.solve.trace import Progress
lazy from gdcli.api.fit_data import Statistics, fit_data
lazy from gdcli.api.fit_example import fit_example
lazy from gdcli.models.design import Request

type Texts = str | Sequence[str] | None


def fit(
    data: Any = None,
    model: Texts = None,
    *,
    y: Texts = None,
    subject_to: Texts = None,
    let: Texts = None,
    fix: Mapping[str, float] | None = None,
    where: Texts = None,
    by: Texts = None,
    derived: Texts = None,
    sigma: str | float | None = None,
    weights: str | None = None,
    loss: str | None = None,
    sigma_x: Texts | float = None,
    trials: str | int | None = None,
    likelihood: Texts = None,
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
    lists = {"model": model, "y": y, "let": let, "where": where, "by": by, "derived": derived}
    lists |= {"subject_to": subject_to, "likelihood": likelihood}
    request: dict[str, Any] = {name: several(value) for name, value in lists.items()}
    formulas = {"sigma": sigma, "weights": weights, "trials": trials}
    request |= {name: formula_of(flag(name), value) for name, value in formulas.items()}
    request["sigma_x"] = [formula_of("--sigma-x", each) for each in several(sigma_x)]
    request |= {"fix": check_fixed(fix), "loss": loss}
    statistics: dict[str, Any] = {"interval": interval, "level": level}
    if data is None:
        if words := reading.words() or option_words(request | statistics):
            raise InputError(f"{words[0]} needs a data file.")
        return fit_example(several(inputs), several(targets), decimals, options, progress)
    if several(inputs) or several(targets) or decimals is not None:
        raise InputError("--input, --target and --round are for a typed example, not a file.")
    return fit_data(data, Request(**request), Statistics(**statistics), reading, options, progress)
