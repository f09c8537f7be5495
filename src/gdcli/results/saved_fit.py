"""The JSON of a fit, read back. It is text and numbers, and trusted as nothing more."""

import json
import os
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from gdcli.data.content import Content
from gdcli.formula.compiled import Formula
from gdcli.inference.student import t_reach
from gdcli.inference.summary import DEFAULT_LEVEL
from gdcli.losses.links import Link
from gdcli.losses.table import LOSSES
from gdcli.models.formula import FormulaModel
from gdcli.models.text import read_side, sides
from gdcli.objectives.choosing import LIKELIHOOD
from gdcli.problem.errors import InputError
from gdcli.results.fit import FORMAT_VERSION, Fit


class SavedFit(NamedTuple):
    target: str  # the model's left side, as typed
    model: FormulaModel
    values: np.ndarray  # of its parameters
    inputs: dict[str, str]  # the column for each data name on the right side
    origins: dict[str, datetime]
    units: dict[str, str]
    root: np.ndarray
    undetermined: np.ndarray
    reach: float  # standard errors to each side of the band
    link: Link | None  # on whose scale the band is symmetric


def read_saved(fit: Any) -> list[SavedFit]:
    """One for each output. `fit` is a path, a `Fit`, or its dict."""
    name = os.fspath(fit) if isinstance(fit, str | os.PathLike) else "This"
    try:
        saved = fit.to_dict() if isinstance(fit, Fit) else fit
        if not isinstance(saved, Mapping):
            saved = json.loads(Content(fit).read())
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{name} is a fit from a later release of gdcli.")
        if saved["status"] not in ("converged", "completed"):
            raise InputError(f"{name} is a fit that failed, so it predicts nothing.")
        return [_one(output) for output in saved.get("outputs") or [saved]]
    except InputError:
        raise
    except ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError:
        raise InputError(f"{name} is not the whole output of `gdcli fit FILE --json`.") from None


def _one(saved: Mapping[str, Any]) -> SavedFit:
    text, solution, fixed, columns = (saved[k] for k in ("model", "solution", "fixed", "columns"))
    left, right = sides(text)
    graph, root = read_side(text, right, saved.get("let", ()), {*solution, *columns}, fixed)
    inputs = {n: str(columns[n]) for n in graph.names(root) if n not in solution and n not in fixed}
    values = np.array([*map(float, solution.values()), *map(float, fixed.values())])
    if not (inputs and solution and np.isfinite(values).all()) or solution.keys() & fixed.keys():
        raise ValueError

    level, is_scaled = (
        float(saved.get("level", DEFAULT_LEVEL)),
        saved["errors"] in ("scaled", "robust"),
    )
    if not 0 < level < 1:
        raise ValueError
    loss = saved.get("loss", "squared")
    formula = Formula(graph, root, list(solution), [*fixed, *inputs])

    def matrix(field: str) -> np.ndarray:
        return np.array([saved[field][name] for name in solution], float).reshape(len(solution), -1)

    return SavedFit(
        text[left[0].start : left[-1].end].removeprefix("{").removesuffix("}"),
        FormulaModel(formula, values[len(solution) :].tolist()),
        values[: len(solution)],
        inputs,
        {n: datetime.fromisoformat(day) for n, day in saved["date_origins"].items()},
        dict(saved["units"]),
        matrix("covariance_root"),
        matrix("undetermined_directions"),
        t_reach(level, int(saved["degrees_of_freedom"]) if is_scaled else np.inf),
        None if loss == LIKELIHOOD else LOSSES[loss].link,
    )
