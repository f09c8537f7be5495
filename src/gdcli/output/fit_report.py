"""The parts of a report that only a fit to data has."""

import math

from gdcli.data.account import lines_set_aside, lines_used
from gdcli.output.page import Column, Page
from gdcli.output.tables import brief
from gdcli.problem.errors import listing
from gdcli.results.fit import Fit, Quantity
lazy from gdcli.results.study import Groups
lazy from gdcli.results.training import Training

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
    page.say(listing([*data, *(fit.levels or ())], 20), label="Data: ")
    fixed = (f"{name} (fixed at {brief(value, 15)})" for name, value in fit.fixed.items())
    page.say(listing([*fit.solution, *fixed], 20), label="Parameters: ")
    if fit.reference_levels:
        held = listing(f"{name} at {fit.fixed[name]:g}" for name in fit.reference_levels)
        page.say(f"Held as reference levels, being redundant with other terms: {held}.")
    describe_rows(page, fit)


def describe_rows(page: Page, fit: Fit | Groups | Training, used: str = "") -> None:
    used = used or f"{fit.rows_used:,} used"
    dropped = " for an empty or NA cell" if fit.rows_dropped else ""
    left_out = f", {fit.rows_left_out:,} left out by --where" if fit.where else ""
    page.say(f"{used}, {fit.rows_dropped:,} dropped{dropped}{left_out}", label="Rows: ")
    if source := fit.source:
        page.say(lines_used(source), label="Lines: ")
    if source and source["set_aside"]:
        page.say(lines_set_aside(source), label="Set aside: ")
    for note in fit.notes:
        page.say(note)


def describe_parameters(page: Page, fit: Fit) -> None:
    quantities = fit.quantities()
    rows = list(quantities.values())
    values = [brief(q["value"], max(10, digits_for(q["value"], q["stderr"]))) for q in rows]
    lows, highs = zip(*map(interval_ends, rows), strict=True)
    page.table(
        [
            Column("Parameter", list(quantities), left=True),
            Column("Value", values),
            Column("Std. error", [brief(row["stderr"], 4) for row in rows]),
            Column(f"{100 * fit.level:g}% from", lows),
            Column("to", highs),
        ]
    )
    page.say()
    page.say(", ".join([*_measures(fit), f"method {fit.method}"]))
    describe_errors(page, fit)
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


def describe_errors(page: Page, fit: Fit) -> None:
    if any(error is not None for error in fit.stderr.values()):
        weights = f" The weights are {fit.weights}." if fit.weights else ""
        page.say(_ERRORS[fit.errors] + weights)
    if fit.intervals == "profile" and any(fit.interval.values()):
        page.say("Intervals are from the profile likelihood.")


def interval_ends(quantity: Quantity) -> tuple[str, str]:
    if not (interval := quantity["interval"]):
        return "-", "-"
    digits = digits_for(quantity["value"], quantity["stderr"])
    low, high = ("open" if end is None else brief(end, digits) for end in interval)
    return low, high


def digits_for(value: float, error: float | None) -> int:
    """Enough to show the first three digits of the error."""
    if not error or not value or not math.isfinite(value):
        return 6
    return min(max(3 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error)), 4), 15)
