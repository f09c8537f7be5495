"""The JSON of a fit, read back. It is text and numbers, and trusted as nothing more."""

import math
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gdcli.data.table import folded
from gdcli.formula.compiled import Formula
from gdcli.inference.curve import FittedCurve
from gdcli.inference.student import t_reach
from gdcli.inference.summary import DEFAULT_LEVEL
from gdcli.losses.table import LOSSES
from gdcli.models.formula import FormulaModel
from gdcli.models.text import read_side, sides
from gdcli.objectives.choosing import LIKELIHOOD
from gdcli.problem.errors import InputError, listing, quoted
from gdcli.problem.space import Array
from gdcli.results.fit import FORMAT_VERSION
from gdcli.results.saved import refusing_damage

type Json = Mapping[str, Any]

_SUCCESSES = "converged", "completed"


class SavedFit(NamedTuple):
    target: str  # the model's left side, as typed
    left_side: Formula
    curve: FittedCurve
    columns: dict[str, str]  # the column for each data name
    inputs: list[str]  # the data names on the right side
    origins: dict[str, datetime]
    units: dict[str, str]
    levels: dict[str, list[str]]
    ranges: dict[str, tuple[float, float]]
    let: tuple[str, ...]
    scatter: float | None  # of a row whose weight is 1, if the fit says
    sigma: str | None
    weights: str | None
    is_likelihood: bool


class Saved(NamedTuple):
    by: list[str]
    groups: dict[tuple[str, ...], list[SavedFit]]  # by level: each output, or none if it failed

    def example(self) -> list[SavedFit]:
        return next(outputs for outputs in self.groups.values() if outputs)

    def input_named(self, name: str) -> str:
        first, *others = self.example()
        if others:
            raise InputError("--solve needs a fit of one column, and this one has several.")
        typed = folded(name.strip("{}"))
        matches = [n for n in first.inputs if typed in (folded(n), folded(first.columns[n]))]
        if not matches:
            among = listing(first.inputs) or "none"
            raise InputError(f"{quoted(name)} is not an input of the model. Its inputs: {among}.")
        return name if name in matches else matches[0]

    def columns_needed(self, unknown: str | None) -> list[str]:
        """The readings come first, if there is an unknown."""
        fits = self.example()
        names = [*(fits[0].left_side.others if unknown else ()), *fits[0].inputs]
        return [*(fits[0].columns[n] for n in names if n != unknown), *self.by, *fits[0].levels]


def read_saved(saved: Json, name: str) -> Saved:
    with refusing_damage(name, "fit"):
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{name} is a fit from a later release of gdcli.")
        by = [*map(str, saved.get("by", ()))]
        groups = {
            tuple(str(each["group"][column]) for column in by): _outputs(each)
            for each in (saved["groups"].values() if by else [saved])
        }
        if not any(groups.values()):
            raise InputError(f"{name} is a fit that failed, so it predicts nothing.")
        return Saved(by, groups)


def _outputs(saved: Json) -> list[SavedFit]:
    if saved["status"] not in _SUCCESSES:
        return []
    parts = saved.get("outputs") or [saved]
    return [_one(_from_format_1(each) if saved["format_version"] < 2 else each) for each in parts]


def _from_format_1(saved: Json) -> Json:
    """It has no ranges. It has no --sigma either, so the scatter is known only without one."""
    is_known = saved["errors"] == "scaled" and saved["degrees_of_freedom"] > 0
    scatter = math.sqrt(saved["rss"] / saved["degrees_of_freedom"]) if is_known else None
    return {**saved, "ranges": {}, "scatter": scatter}


def _one(saved: Json) -> SavedFit:
    text, let = saved["model"], tuple(saved.get("let", ()))
    solution, fixed = (
        {n: float(v) for n, v in saved[key].items()} for key in ("solution", "fixed")
    )
    columns = {name: str(column) for name, column in saved["columns"].items()}
    families = {name: tuple(map(str, by)) for name, by in saved.get("families", {}).items()}
    levels = {column: [*map(str, names)] for column, names in saved.get("levels", {}).items()}
    level = float(saved.get("level", DEFAULT_LEVEL))
    is_whole = solution and not solution.keys() & fixed.keys() and 0 < level < 1
    is_whole = is_whole and {column for by in families.values() for column in by} == {*levels}
    if not (is_whole and np.isfinite([*solution.values(), *fixed.values()]).all()):
        raise ValueError
    known = frozenset([*solution, *columns])
    target, left_side, typed = _read(text, let, known, tuple(fixed.items()), tuple(columns))
    if {*typed.names} - {*families, *solution} or not (families or typed.formula.others):
        raise ValueError
    names = list(solution) if families else typed.names

    def matrix(field: str) -> Array:
        return np.array([saved[field][name] for name in names], float).reshape(len(names), -1)

    loss = saved.get("loss", "squared")
    if loss != LIKELIHOOD and not {*left_side.others} <= {*columns}:
        raise ValueError
    is_scaled = saved["errors"] in ("scaled", "robust")
    curve = FittedCurve(
        typed,
        families,
        {name: solution[name] for name in names},
        fixed,
        matrix("covariance_root"),
        matrix("undetermined_directions"),
        t_reach(level, int(saved["degrees_of_freedom"]) if is_scaled else np.inf),
        None if loss == LIKELIHOOD else LOSSES[loss].link,
    )
    return SavedFit(
        target,
        left_side,
        curve,
        columns,
        typed.inputs,
        {n: datetime.fromisoformat(day) for n, day in saved["date_origins"].items()},
        dict(saved["units"]),
        levels,
        {name: (float(low), float(high)) for name, (low, high) in saved["ranges"].items()},
        let,
        None if saved["scatter"] is None else float(saved["scatter"]),
        saved.get("sigma"),
        saved.get("weights"),
        loss == LIKELIHOOD,
    )


@lru_cache(maxsize=16)  # since every group has the same model
def _read(
    text: str,
    let: tuple[str, ...],
    known: frozenset[str],
    fixed_values: tuple[tuple[str, float], ...],
    data_names: tuple[str, ...],
) -> tuple[str, Formula, FormulaModel]:
    """The left side as typed and as a formula, and the right side."""
    left, right = sides(text)
    fixed = dict(fixed_values)
    (graph, root), _ = read_side(text, right, let, known, fixed)
    names = graph.names(root)
    inputs, held = [n for n in names if n in data_names], [n for n in names if n in fixed]
    free = [name for name in names if name not in (*inputs, *held)]
    if len(names) == 1:  # a constant, which runs along its rival's inputs
        inputs = inputs or [name for name in data_names if name not in {t.text for t in left}]
    typed = FormulaModel(Formula(graph, root, free, [*held, *inputs]), [fixed[n] for n in held])
    (graph, root), _ = read_side(text, left, let, known, fixed)
    target = text[left[0].start : left[-1].end].removeprefix("{").removesuffix("}")
    return target, Formula(graph, root, [], graph.names(root)), typed
