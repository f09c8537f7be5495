"""The parts of a report that only a fit to data has."""

import math

from gdcli.data.account import lines_set_aside, lines_used
from gdcli.output.page import Column, Page
from gdcli.output.tables import brief
from gdcli.problem.errors import listing
from gdcli.results.fit import Fit, Interval

_ERRORS = {
    "scaled": "Errors are scaled by the scatter of the residuals.",
    "absolute": "Errors are absolute, from --sigma, and RSS is the weighted chi-square.",
    "robust": "Errors are Huber's robust ones.",
    "likelihood": "Errors are from the likelihood.",
}


def describe_model(page: Page, fit: Fit) -> None:
    data = (
        name if name == column else f"{name} ({column})" for name, column in fit.columns.items()
    )
    page.say(fit.model, label="Model: ")
    for definition in fit.let or ():
        page.say(definition, label="where ")
    if fit.deviance is not None:
        page.say(fit.loss, label="Loss: ")
    page.say(listing(data, 20), label="Data: ")
    fixed = (f"{name} (fixed at {brief(value, 15)})" for name, value in fit.fixed.items())
    page.say(listing([*fit.solution, *fixed], 20), label="Parameters: ")
    dropped = " for an empty or NA cell" if fit.rows_dropped else ""
    page.say(f"{fit.rows_used:,} used, {fit.rows_dropped:,} dropped{dropped}", label="Rows: ")
    if fit.source:
        page.say(lines_used(fit.source), label="Lines: ")
    if fit.source and fit.source["set_aside"]:
        page.say(lines_set_aside(fit.source), label="Set aside: ")
    for note in fit.notes:
        page.say(note)


def describe_parameters(page: Page, fit: Fit) -> None:
    digits = {name: _digits(value, fit.stderr[name]) for name, value in fit.solution.items()}
    ends = [[_end(span, side, digits[n]) for n, span in fit.interval.items()] for side in (0, 1)]
    page.table(
        [
            Column("Parameter", list(fit.solution), left=True),
            Column("Value", [brief(v, max(10, digits[n])) for n, v in fit.solution.items()]),
            Column("Std. error", [brief(error, 4) for error in fit.stderr.values()]),
            Column(f"{100 * fit.level:g}% from", ends[0]),
            Column("to", ends[1]),
        ]
    )
    page.say()
    page.say(", ".join([*_measures(fit), f"method {fit.method}"]))
    if any(error is not None for error in fit.stderr.values()):
        page.say(_ERRORS[fit.errors])
    if fit.intervals == "profile" and any(fit.interval.values()):
        page.say("Intervals are from the profile likelihood.")
    pairs = sorted(fit.correlations, key=lambda pair: -abs(pair["correlation"]))
    if pairs:
        shown = (f"{' and '.join(pair['between'])} {pair['correlation']:+.3f}" for pair in pairs)
        page.say(f"Strong correlations: {listing(shown, 6)}")


def _measures(fit: Fit) -> list[str]:
    if fit.errors != "likelihood" and fit.deviance is None:
        r2 = brief(fit.r2, 8) if math.isfinite(fit.r2) else "undefined"
        rss = f"RSS = {brief(fit.rss, 10)}"
        return [rss] if math.isnan(fit.summary.total_squares) else [rss, f"R^2 = {r2}"]
    measures = {"deviance": fit.deviance, "loglik": fit.loglik, "AIC": fit.aic}
    if fit.loglik is None:
        measures["dispersion"] = fit.dispersion
    return [f"{name} = {brief(value, 7)}" for name, value in measures.items() if value is not None]


def _end(interval: Interval | None, side: int, digits: int) -> str:
    return (
        "open"
        if interval and interval[side] is None
        else brief(interval and interval[side], digits)
    )


def _digits(value: float, error: float | None) -> int:
    """Enough to show the first three digits of the error."""
    if not error or not value:
        return 6
    return min(max(3 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error)), 4), 15)
