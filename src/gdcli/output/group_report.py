"""The report of a fit to each group, and of a comparison of models."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from gdcli.output.fit_report import describe_errors, describe_rows, digits_for, interval_ends
from gdcli.output.page import Column, Page
from gdcli.output.tables import brief
from gdcli.problem.errors import listing
from gdcli.results.fit import Fit, Quantity
from gdcli.results.study import Groups, Unfitted
from gdcli.results.wording import in_words
from gdcli.verdict.finding import Remark
lazy from gdcli.output.constraints import describe_constraints

_MOST_WITH_INTERVALS = 100  # groups; for more, a second table would only be in the way
_MOST_REMARKS = 12


def describe_groups(page: Page, result: Groups) -> None:
    fits = result.fits()
    first = next(iter(fits.values()))
    for number, part in enumerate(parts := first.parts, 1):
        page.say(part.model, label=f"Model {number}: " if len(parts) > 1 else "Model: ")
    if first.deviance is not None:
        page.say(first.loss, label="Loss: ")
    page.say(f"{len(result.groups):,}, by {listing(result.by)}", label="Groups: ")
    if held := {name: value for fit in fits.values() for name, value in fit.fixed.items()}:
        page.say(listing(f"{n} = {brief(value, 15)}" for n, value in held.items()), label="Held: ")
    describe_rows(page, result)
    rows = [
        (each, part)
        for each in result.groups.values()
        for part in (each.parts if isinstance(each, Fit) else [None])
    ]
    keys = [Column(c, [(each.group or {})[c] for each, _ in rows], left=True) for c in result.by]
    if len(parts) > 1:
        keys.append(Column("Model", [_number(each, part) for each, part in rows], left=True))
    quantities = [part.quantities() if part else {} for _, part in rows]
    scores = [Column("Rows", [f"{(part or each).rows_used:,}" for each, part in rows])]
    r2 = Column("R^2", [brief(part and round(part.r2, 5) + 0.0, 5) for _, part in rows])
    scores.append(_likelihoods(first, [part for _, part in rows]) or r2)
    if first.models:
        scores += _scores([part for _, part in rows])
    if result.exit_code:
        scores.append(Column("Status", [(part or each).status for each, part in rows], left=True))
    page.table([*keys, *_columns(quantities, _with_error), *scores], range(len(keys)))
    if len(result.groups) <= _MOST_WITH_INTERVALS:
        page.say()
        page.say(label=f"{100 * first.level:g}% intervals")
        page.table([*keys, *_columns(quantities, _interval)], range(len(keys)))
    _describe_constraints(page, result, keys, [part for _, part in rows])
    page.say()
    describe_errors(page, first)
    _describe_criteria(page, first)
    _describe_remarks(page, result)


def _describe_constraints(
    page: Page, result: Groups, keys: list[Column], fits: Sequence[Fit | None]
) -> None:
    """`keys` have a cell for each fit."""
    pairs = [(row, c) for row, fit in enumerate(fits) if fit for c in fit.constraints or ()]
    if len(result.groups) > _MOST_WITH_INTERVALS:
        binds = Counter(entry["constraint"] for _, entry in pairs if entry["active"])
        for text, count in Counter(entry["constraint"] for _, entry in pairs).items():
            page.say(f"{text} binds in {binds[text]:,} of {count:,} fits.")
    elif pairs:
        keys = [key._replace(cells=[key.cells[row] for row, _ in pairs]) for key in keys]
        describe_constraints(page, [entry for _, entry in pairs], keys)
        page.say("A price is the change in the mean loss per row.")


def describe_comparison(page: Page, best: Fit) -> None:
    models = best.models or []
    for number, fit in enumerate(models, 1):
        page.say(fit.model, label=f"Model {number}: ")
    columns = [
        Column("Model", [_number(best, fit) for fit in models], left=True),
        Column("DF", [f"{fit.degrees_of_freedom:,}" for fit in models]),
        _likelihoods(best, models) or Column("RSS", [brief(fit.rss) for fit in models]),
        Column("AIC", [_criterion(fit.aic) for fit in models]),
        Column("BIC", [_criterion(fit.bic) for fit in models]),
        *_scores(models),
    ]
    if any(fit.exit_code for fit in models):
        columns.append(Column("Status", [fit.status for fit in models], left=True))
    page.table(columns)
    page.say()
    is_tested = any(fit.f_test or fit.lr_test for fit in models)
    tests = "A test is against the model above, where one of them nests the other."
    page.say(f"* The best, which follows. {tests if is_tested else 'No neighbours are nested.'}")
    _describe_criteria(page, best)
    page.say()


def _likelihoods(first: Fit, fits: Sequence[Fit | None]) -> Column | None:
    """How well each fits, where squares are not the measure."""
    if first.deviance is not None:
        return Column("Deviance", [brief(fit and fit.deviance) for fit in fits])
    if first.errors == "likelihood":
        return Column("Loglik", [brief(fit and fit.loglik) for fit in fits])
    return None


def _describe_criteria(page: Page, fit: Fit) -> None:
    if fit.models and fit.loglik is None:
        page.say("The criteria scale this loss by the largest model's scatter, as QAIC does.")


def _number(whole: Fit | Unfitted, part: Fit | None) -> str:
    if not isinstance(whole, Fit):
        return "-"
    place = next(i for i, each in enumerate(whole.parts) if each is part)
    return f"{place + 1}{' *' if place == whole.best_model else ''}"


def _scores(fits: Sequence[Fit | None]) -> list[Column]:
    tests = [(fit and (fit.f_test or fit.lr_test)) or {} for fit in fits]
    columns = [Column("AICc", [_criterion(fit.aicc if fit else None) for fit in fits])]
    for heading, key in (("F", "f"), ("Chi^2", "chi2"), ("p", "p")):
        if any(key in test for test in tests):
            columns.append(Column(heading, [brief(test.get(key), 4) for test in tests]))
    return columns


def _criterion(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.2f}"


def _columns(rows: Sequence[dict[str, Quantity]], cell: Callable[[Quantity], str]) -> list[Column]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [Column(n, [cell(row[n]) if n in row else "-" for row in rows]) for n in names]


def _with_error(quantity: Quantity) -> str:
    value, error = quantity["value"], quantity["stderr"]
    shown = brief(value, digits_for(value, error))
    return shown if error is None else f"{shown} ± {error:.3g}"


def _interval(quantity: Quantity) -> str:
    return " to ".join(interval_ends(quantity)) if quantity["interval"] else "-"


def _describe_remarks(page: Page, result: Groups) -> None:
    """What a group's own message says, beyond that it found a minimum."""
    labels: dict[str, list[str]] = {}
    for label, each in result.groups.items():
        if remark := _remark(each):
            labels.setdefault(remark, []).append(label)
    for remark in list(labels)[:_MOST_REMARKS]:
        page.say(remark, label=f"{listing(labels[remark])}: ")
    if len(labels) > _MOST_REMARKS:
        page.say(f"{len(labels) - _MOST_REMARKS:,} more remarks are in --json.")
    for label, fit in result.fits().items():
        if fit.equivalent:
            other = listing(f"{name} = {brief(value)}" for name, value in fit.equivalent.items())
            page.say(f"An equivalent answer gives the same curve. For {label} it is {other}.")
            break


def _remark(each: Fit | Unfitted) -> str:
    if each.exit_code or not isinstance(each, Fit):
        return each.message
    findings = [f for f in each.solved.findings[1:] if f.kind is not Remark.EQUAL_FIT]
    return in_words(findings, each.problem)
