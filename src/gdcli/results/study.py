"""The fits of each model on each group, as one result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from gdcli.data.account import Account
from gdcli.inference.summary import Estimate
from gdcli.models.design import Design
from gdcli.models.loading import Group
from gdcli.problem.errors import InputError
from gdcli.problem.finding import Finding, finding
from gdcli.results.fit import FORMAT_VERSION, Fit, merged
from gdcli.results.record import Record, optional
from gdcli.results.result import Result
from gdcli.results.study_wording import in_words
from gdcli.results.tidy import Tidy, tidy
from gdcli.verdict.status import Status
from gdcli.verdict.study import Compared, Grouped
lazy from gdcli.inference.comparison import Test, are_nested, best, criteria, tested

type Outcome = Fit | InputError | None  # None if Ctrl-C came first


@dataclass(kw_only=True)
class Unfitted(Record):
    """A group that has no fit, as for too few rows."""

    group: dict[str, str]
    rows_used: int


@dataclass(kw_only=True)
class Groups(Result):
    """Its `solution` names each parameter after its group, as in treated.Vm."""

    format_version: int = FORMAT_VERSION
    model: str
    by: list[str]
    groups: dict[str, Fit | Unfitted] = field(repr=False)
    rows_used: int
    rows_dropped: int
    where: list[str] | None = optional()
    rows_left_out: int | None = optional()
    source: Account | None
    notes: list[str]

    view = "fit"

    def fits(self) -> dict[str, Fit]:
        return {label: fit for label, fit in self.groups.items() if isinstance(fit, Fit)}

    def table(self) -> Tidy:
        """What `--output` writes, by column."""
        rows = []
        for each in self.groups.values():
            if isinstance(each, Fit):
                rows += each.tidy_rows()
            else:
                rows.append((each.group, {"status": each.status, "rows_used": each.rows_used}))
        return tidy(rows)


def study_of(design: Design, outcomes: Sequence[Sequence[Outcome]]) -> Fit | Groups:
    """`outcomes` has a row for each model that was begun, and in it one for each group."""
    joiner = _Joiner(design)
    if not design.groups:
        return joiner.joined([row[0] for row in outcomes])
    columns = zip(design.groups, zip(*outcomes, strict=True), strict=True)
    groups = {group.label: joiner.of_group(group, column) for group, column in columns}
    fits = {label: fit for label, fit in groups.items() if isinstance(fit, Fit)}
    if not fits:
        label, first = next(iter(groups.items()))
        raise InputError(f"No group can be fitted. In {label}: {first.message}")
    first, whole = next(iter(fits.values())), design.wholes[0]
    status, findings = _conclusion(groups)
    return Groups(
        status=status.value,
        message=in_words(findings),
        method=first.method,
        solution={
            f"{g}.{n}": value for g, fit in fits.items() for n, value in fit.solution.items()
        },
        value=sum(fit.value for fit in fits.values()),
        cycle=None,
        evaluations=sum(fit.evaluations for fit in fits.values()),
        start={},
        trace=[],
        let=first.let,
        model="; ".join(text.text for text in design.texts),
        by=list(design.needs.by),
        groups=groups,
        rows_used=sum(len(group.rows) for group in design.groups),
        rows_dropped=whole.dropped,
        source=whole.source,
        notes=first.notes,
    )


def _conclusion(groups: dict[str, Fit | Unfitted]) -> tuple[Status, list[Finding]]:
    statuses = Counter(Status(each.status) for each in groups.values())
    failed = [label for label, each in groups.items() if each.exit_code]
    facts = {"count": len(groups), "fitted": len(groups) - len(failed), "failed": failed}
    if Status.INTERRUPTED in statuses:
        return Status.INTERRUPTED, [finding(Grouped.INTERRUPTED, **facts)]
    if failed:
        cause = finding(Grouped.FIRST_FAILURE, label=failed[0], cause=groups[failed[0]].message)
        return Status.INCOMPLETE, [finding(Grouped.SOME_FAILED, **facts), cause]
    if Status.COMPLETED in statuses:
        return Status.COMPLETED, [finding(Grouped.ALL_COMPLETED, **facts)]
    return Status.CONVERGED, [finding(Grouped.ALL_CONVERGED, **facts)]


class _Joiner:
    """Makes one fit of a group's several: the best of its models, or all of its outputs."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._nested: dict[tuple[int, int], bool] = {}

    def of_group(self, group: Group, outcomes: Sequence[Outcome]) -> Fit | Unfitted:
        try:
            fit = self.joined(outcomes)
        except InputError as error:
            status, message = Status.ERROR, str(error)
        except KeyboardInterrupt:
            status, message = Status.INTERRUPTED, in_words([finding(Grouped.NOT_REACHED)])
        else:
            fit.group = group.levels
            return fit
        rows = len(group.rows)
        return Unfitted(status=status.value, message=message, group=group.levels, rows_used=rows)

    def joined(self, outcomes: Sequence[Outcome]) -> Fit:
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                raise outcome
        fits = [outcome for outcome in outcomes if isinstance(outcome, Fit)]
        if not fits:
            raise KeyboardInterrupt
        if len(self._design.texts) == 1:
            return fits[0]
        if not self._design.request.typed:
            return merged({next(iter(fit.columns.values())): fit for fit in fits})
        if len(fits) < len(self._design.texts) or fits[-1].solved.was_interrupted:
            return replace(fits[-1], status=Status.INTERRUPTED.value)
        return self._compared(fits)

    def _compared(self, fits: list[Fit]) -> Fit:
        estimates = [Estimate(fit.solved, fit.summary) for fit in fits]
        scores = criteria(estimates)
        tests = [
            None,
            *(self._test(place, *pair) for place, pair in enumerate(pairwise(estimates))),
        ]
        models = [
            replace(fit, aic=score.aic, aicc=score.aicc, bic=score.bic).with_test(test)
            for fit, score, test in zip(fits, scores, tests, strict=True)
        ]
        index, criterion = best(estimates, scores)
        findings = [finding(Compared.BEST, number=index + 1, count=len(fits), criterion=criterion)]
        if failed := [str(number) for number, fit in enumerate(fits, 1) if fit.exit_code]:
            findings.append(finding(Compared.NOT_RANKED, numbers=failed))
        message = f"{models[index].message} {in_words(findings)}"
        return replace(models[index], message=message, models=models, best_model=index)

    def _test(self, place: int, before: Estimate, after: Estimate) -> Test | None:
        """That two models are nested is found once, for all groups with as many parameters."""
        if not (before.solution.status.is_success and after.solution.status.is_success):
            return None
        key = place, before.summary.freedom - after.summary.freedom
        if key not in self._nested:
            self._nested[key] = are_nested(before, after)
        return tested(before, after) if self._nested[key] else None
