"""The columns of each table."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from gdcli.output.page import Column
from gdcli.output.plain import printable
from gdcli.results.result import Result
lazy from gdcli.results.training import TrainingRun

MOST_VARIABLES = 6  # with a column each


def exact(value: Any) -> str:
    """The shortest text that gives the same float back."""
    if isinstance(value, str):
        return value
    return "-" if value is None else repr(value if isinstance(value, int) else float(value))


def brief(value: Any, digits: int = 6) -> str:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return ",".join(brief(item, digits) for item in value.values())
    return "-" if value is None or math.isnan(value) else f"{value:.{digits}g}"


def run_name(run: Result | TrainingRun) -> str:
    return run.method if run.lr is None else f"{run.method} at rate {brief(run.lr)}"


def descent_columns(result: Result, value_heading: str) -> list[Column]:
    """Rate, Precision, Minimum and Cycle, as in the classic tables, and then the value."""
    rows, names = result.trace, list(result.solution)
    steps = [row["precision"] for row in rows]
    columns = [Column("Rate", [brief(row["rate"]) for row in rows])]
    if len(names) == 1 and not result.problem.has_rows:
        columns.append(Column("Precision", _sixteen_decimals(steps, 1e-17)))
        points = [row["solution"][names[0]] for row in rows]
        columns.append(Column(_goal(result), _sixteen_decimals(points, 0.01)))
    else:
        columns.append(Column("Precision", [brief(step, 3) for step in steps]))
        columns += solution_columns(rows, 12 if len(names) < 3 else 8)
    columns.append(Column("Epoch" if result.solved.plan.in_epochs else "Cycle", _cycles(rows)))
    values = [brief(row["value"], 15 if len(names) == 1 else 10) for row in rows]
    return with_gaps(rows, [*columns, Column(value_heading, values, len(names) <= MOST_VARIABLES)])


def example_columns(result: Result) -> list[Column]:
    rows = result.trace
    columns = [Column("Cycle", _cycles(rows))]
    fields = {"weight": "Weight", "prediction": "Prediction", "error": "Error"}
    for key, heading in {**fields, "derivative": "Derivative", "solution": "New weight"}.items():
        parts = [_parts(row[key]) for row in rows]
        several = bool(parts) and len(parts[0]) > 1
        for label in parts[0] if parts else ():
            cells = [brief(part[label], 7 if several else 10) for part in parts]
            columns.append(Column(f"{heading} {label}" if several else heading, cells))
    return with_gaps(rows, columns)


def solution_columns(rows: Sequence[dict[str, Any]], digits: int) -> list[Column]:
    names = list(rows[0]["solution"]) if rows else []
    return [
        Column(name, [brief(row["solution"][name], digits) for row in rows])
        for name in (names if len(names) <= MOST_VARIABLES else ())
    ]


def summary_columns(runs: Sequence[Result]) -> list[Column]:
    columns = [
        Column("Rate", [brief(run.lr) for run in runs]),
        Column("Method", [run.method for run in runs], left=True),
        Column("Cycles", [str(run.cycles) for run in runs]),
        Column("Evaluations", [str(run.evaluations) for run in runs], bool(runs[0].pace)),
    ]
    if len(runs[0].solution) == 1:
        columns.append(Column(_goal(runs[0]), [brief(run.solution, 10) for run in runs]))
    else:
        columns.append(Column("Value", [brief(run.value, 8) for run in runs]))
    columns.append(Column("Verdict", [run.status for run in runs], left=True))
    if runs[0].pace:
        columns.append(Column("Pace", [str(run.pace) for run in runs], left=True))
    return columns


def _goal(result: Result) -> str:
    return "Maximum" if result.problem.maximizes else "Minimum"


def _parts(value: Any) -> dict[str, float]:
    if isinstance(value, dict):
        return value
    return {str(i): part for i, part in enumerate(value if isinstance(value, list) else [value], 1)}


def _cycles(rows: Sequence[dict[str, Any]]) -> list[str]:
    return [str(row["cycle"]) for row in rows]


def _sixteen_decimals(values: list[float], least: float) -> list[str]:
    """Aligned where that shows every value well, and otherwise exact."""
    if all(value == 0 or least <= abs(value) < 10 for value in values):
        return [f"{Decimal(exact(value)):.16f}" for value in values]
    return [exact(value) if least > 1e-10 else brief(value) for value in values]


def with_gaps(rows: Sequence[dict[str, Any]], columns: list[Column]) -> list[Column]:
    """Mark the place where rows were left out."""
    for index in range(1, min(len(rows), 10)):
        if rows[index]["cycle"] > rows[index - 1]["cycle"] + 1:
            return [c._replace(cells=[*c.cells[:index], "...", *c.cells[index:]]) for c in columns]
    return columns
