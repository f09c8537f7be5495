"""Each command's report for people."""

import math
from collections.abc import Callable
from typing import cast

from gdcli.output.page import Column, Page
from gdcli.output.plain import shortened
from gdcli.output.tables import (
    MOST_VARIABLES,
    brief,
    descent_columns,
    exact,
    example_columns,
    run_name,
    solution_columns,
    summary_columns,
    with_gaps,
)
from gdcli.problem.errors import listing
from gdcli.results.result import Result
lazy from gdcli.formula.statements import without_label
lazy from gdcli.objectives.example import ExampleObjective
lazy from gdcli.objectives.formula import TypedObjective
lazy from gdcli.output.constraints import describe_constraints
lazy from gdcli.output.fit_report import describe_model, describe_parameters
lazy from gdcli.output.group_report import describe_comparison, describe_groups
lazy from gdcli.results.derivation import Derivation
lazy from gdcli.results.fit import Fit
lazy from gdcli.results.study import Groups
lazy from gdcli.results.tuning import Tuning

_LONGEST_FORMULA = 400  # characters shown; a longer one has its gradient left to `derive`
_MOST_TERMS = 12  # likewise, in its sums
STATUS_STYLES = {0: "bold green", 3: "bold red", 130: "bold yellow"}
_MATTERS = 0.02  # of the effects of all parameters together
_MOST_LISTED = 30


def minimization(result: Result, formula: str) -> None:
    page = Page()
    if formula:  # one run of a comparison has none of its own
        _heading(page, result, formula, list(result.solution), _short_gradient(result, formula))
    _runs(page, result, lambda run: descent_columns(run, "f"))
    if result.minima and len(result.minima) > 1:
        minima = result.minima
        columns = [Column("#", [str(index + 1) for index in range(len(minima))])]
        columns += solution_columns(minima, 10)
        columns.append(Column("f", [brief(minimum["value"], 12) for minimum in minima]))
        page.table([*columns, Column("Found", [str(minimum["found"]) for minimum in minima])])
    _conclusion(page, result, "f")


def derivation(result: Derivation, formula: str) -> None:
    page, names, points = Page(), list(result.gradient), result.points
    _heading(page, result, formula, names, result.gradient)
    columns = [Column(name, [brief(p["at"][name], 15) for p in points]) for name in names]
    columns.append(Column("f", [brief(point["value"], 12) for point in points]))
    columns += [Column(f"df/d{n}", [brief(p["gradient"][n], 12) for p in points]) for n in names]
    page.table(columns)
    if result.message != "Derived.":
        page.say()
        page.say(result.message)


def example_fit(result: Result) -> None:
    page = Page()
    objectives = (run.problem.objective for run in result.runs or [result])
    examples = [objective for objective in objectives if isinstance(objective, ExampleObjective)]
    example = next((each for each in examples if each.decimals is not None), examples[0])
    inputs, targets = (listing(map(brief, group)) for group in (example.inputs, example.targets))
    rounding = "" if example.decimals is None else f", rounded to {example.decimals} decimals"
    page.say(f"Input {inputs}, target {targets}")
    page.say(f"prediction = input * weight{rounding}")
    page.say("error = (prediction - target)^2, derivative = input * (prediction - target)")
    _runs(page, result, example_columns)
    _conclusion(page, result, "error")


def data_fit(result: Fit | Groups) -> None:
    page = Page()
    if not isinstance(result, Fit):
        describe_groups(page, result)
        _verdict(page, result)
        return
    if result.models:
        describe_comparison(page, result)
    for index, fit in enumerate(result.outputs or [result]):
        if index:
            page.say()
        describe_model(page, fit)
        if fit.shows_steps:
            _runs(
                page,
                fit,
                lambda run: descent_columns(run, "Loglik" if run.problem.maximizes else "Loss"),
            )
        describe_parameters(page, fit)
        if fit.constraints:
            describe_constraints(page, fit.constraints)
            page.say("A price is the change in the mean loss per row.")
        _verdict(page, fit)


def tuning(result: Tuning, program: str) -> None:
    page = Page()
    page.verbatim(program)
    rows = result.trace
    counts = {"Cycle": "cycle", "Evaluations": "evaluations"}
    if rows and rows[0]["precision"] is None:  # a row is a run
        counts = {"Run": "evaluations"}
    columns = [Column(h, [str(row[key]) for row in rows]) for h, key in counts.items()]
    columns += [*solution_columns(rows, 6), Column("Output", [brief(row["value"]) for row in rows])]
    page.table(with_gaps(rows, columns))
    page.say()
    resumed = f", {result.resumed:,} of them from the journal" if result.resumed else ""
    page.say(f"{result.evaluations:,}{resumed}, method {result.method}", label="Evaluations: ")
    if math.isnan(result.value):
        _verdict(page, result)
    else:
        _influence(page, result)
        _conclusion(page, result, "output")


def _influence(page: Page, result: Tuning) -> None:
    shares = result.importance or {}
    large = [f"{name} ({share:.0%})" for name, share in shares.items() if share >= _MATTERS]
    small = [name for name, share in shares.items() if share < _MATTERS]
    bounded = [f"{name} ({side})" for name, side in result.at_bound.items()]
    groups = {"Mattered: ": large, "No clear effect: ": small, "On a bound: ": bounded}
    for label, names in groups.items():
        if names:
            page.say(listing(names, _MOST_LISTED), label=label)


def _short_gradient(result: Result, formula: str) -> dict[str, str | None]:
    if len(formula) > _LONGEST_FORMULA or len(result.solution) > MOST_VARIABLES:
        return {}
    parsed = cast("TypedObjective", result.problem.objective).written_out(_MOST_TERMS)
    if parsed is None:
        return {}
    return (parsed.negated() if result.problem.maximizes else parsed).written_gradient()


def _heading(
    page: Page,
    result: Result | Derivation,
    formula: str,
    names: list[str],
    gradient: dict[str, str | None],
) -> None:
    text = shortened(without_label(formula), _LONGEST_FORMULA)
    page.say(text, label=f"f({listing(names, MOST_VARIABLES)}) = ")
    fixed = [f"{name} = {brief(value, 15)}" for name, value in (result.fixed or {}).items()]
    for definition in filter(None, [*(result.let or ()), listing(fixed)]):
        page.say(shortened(definition, _LONGEST_FORMULA), label="where ")
    for name, derivative in gradient.items():
        page.say(derivative or "(too long to write out)", label=f"df/d{name} = ")


def _runs(page: Page, result: Result, columns_of: Callable[[Result], list[Column]]) -> None:
    for run in () if result.pace else result.runs or [result]:
        page.say()
        start = listing((f"{name} = {brief(value)}" for name, value in run.start.items()), 4)
        page.say(f" from {start}", label=run_name(run))
        columns = columns_of(run)
        page.table(
            columns, [i for i, c in enumerate(columns) if c.heading in ("Cycle", "Epoch")][:1]
        )
        if result.runs:
            _verdict(page, run)
    if result.runs:
        page.table(summary_columns(result.runs), (0, 1))
        page.say()
        page.say(run_name(result), label="Best run: " if result.exit_code == 0 else "Lowest run: ")


def _conclusion(page: Page, result: Result, value_name: str) -> None:
    if result.constraints:
        describe_constraints(page, result.constraints)
    page.say()
    if result.exit_code:
        page.say(label="It ended at:" if result.constraints else "Best point seen:")
    values = (*result.solution.items(), (value_name, result.value))
    page.lines(f"{name} = {exact(value)}" for name, value in values)
    _verdict(page, result)


def _verdict(page: Page, result: Result) -> None:
    page.say()
    page.say(result.message, label=f"{result.status}: ", style=STATUS_STYLES[result.exit_code])
    advice = result.advice or {}
    if "stable_below" in advice:
        stable, where = brief(advice["stable_below"]), advice["curvature_at"]
        best = f" and {brief(advice['best_lr'])} is the best" if "best_lr" in advice else ""
        page.say(f"Near the {where}, rates below {stable} are stable{best}.")
    if "command" in advice:
        page.say("This was tried, and converges:")
        page.verbatim(f"  {advice['command']}", "cyan")
