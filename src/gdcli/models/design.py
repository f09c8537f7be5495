"""What is to be fitted: each model, on each group of the rows that the options choose."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from gdcli.data.table import Table
from gdcli.models.columns import column_named, find_column
from gdcli.models.loading import Case, Group, Loaded, Needs, Usable
from gdcli.models.text import (
    ModelText,
    as_model,
    linear_model,
    mentioned,
    read_model,
    read_side,
    sides,
)
from gdcli.problem.constraints import Constraints
from gdcli.problem.errors import InputError, listing
from gdcli.problem.parameters import Parameters, family_of
lazy from gdcli.data.replicates import check_replicates, note_lookalikes, stacked
lazy from gdcli.models.derived import Derived, names_used, read_derived
lazy from gdcli.models.members import Spelling, with_members
lazy from gdcli.models.relations import Relations
lazy from gdcli.models.row_formulas import RowFormula, read_row_formula
lazy from gdcli.models.where import filtered, names_in

_TYPED_ROWS = 500  # a longer table has its replicates in rows, and is not read again to see
_ERROR_NAME = re.compile(r"^(sd|se|sem|std|stdev|var|w|wt|n)$|sigma|err|weight|variance", re.I)


class Request(NamedTuple):
    """The options that say what to fit to a table."""

    model: list[str]
    y: list[str]
    let: list[str]
    fix: Mapping[str, float]
    where: list[str]
    by: list[str]
    sigma: str | None
    weights: str | None
    derived: list[str]
    subject_to: list[str]
    loss: str | None
    sigma_x: list[str]
    trials: str | None
    likelihood: list[str]

    @property
    def typed(self) -> list[str]:
        """The models, of which a likelihood is one."""
        return [*map(as_model, self.likelihood)] or self.model

    def names(self) -> set[str]:
        """Those that may be columns."""
        options = [*self.where, *filter(None, [self.sigma, self.weights, self.trials])]
        options += [_input_and_error(text)[1] for text in self.sigma_x]
        loose = {name for text in options for name in (text, *names_in(text))}
        return {*mentioned(*self.typed, *self.let), *self.y, *self.by, *loose}


class Design:
    """`cases` has a row for each model, and in it a case for each group."""

    def __init__(
        self, table: Table, request: Request, named: Collection[str], through: str | None
    ) -> None:
        """`named` are the parameters that other options mention. With no model, the linear one
        goes `through` a function such as exp."""
        self.request = request
        table = _with_replicates(table, request)
        if request.where:
            table = filtered(table, request.where, request.let)
        self.table, self.needs = table, _needs(table, request)
        typed = request.typed or _linear_models(table, request.y, self.needs, through)
        self.texts = _read_models(typed, table, request, named)
        self.wholes, groupings = zip(*self._loaded(), strict=True)
        if table.reading.stack is None and not request.likelihood:
            self._check_replicates()
        self.groups: list[Group] = groupings[0]
        self.cases = [
            self._cases(text, whole, groups)
            for text, whole, groups in zip(self.texts, self.wholes, groupings, strict=True)
        ]
        self._check_fixed_levels()

    def spelled(self, name: str) -> str:
        """A parameter as results spell it."""
        return self.spelling.name(name) if "[" in name else name

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.of(zip(self.texts, self.wholes, strict=True))

    def parameters(self) -> Parameters:
        """Of all the cases."""
        models = {id(case.model): case.model for cases in self.cases for case in cases}
        return Parameters(tuple(dict.fromkeys(n for each in models.values() for n in each.names)))

    def derived(self) -> list[Sequence[Sequence[Derived]]]:
        """For each case. A formula must apply to some case, though it need not to all."""
        found: list[Sequence[Sequence[Derived]]] = []
        refusals: list[dict[str, InputError]] = []
        for cases in self.cases:
            if not self.request.derived:
                found.append([()] * len(cases))
                continue
            are_alike = not cases[0].text.families and not self.needs.constants
            distinct = cases[:1] if are_alike else cases
            derivations = [read_derived(self.request.derived, c, self.spelling) for c in distinct]
            found.append([each.values for each in derivations] * (len(cases) // len(distinct)))
            refusals += [each.skipped for each in derivations]
        for text in self.request.derived:
            if all(text in skipped for skipped in refusals):
                raise refusals[-1][text]
        return found

    def constraints(self, case: Case) -> Constraints | None:
        return self._relations.on(case) if self.request.subject_to else None

    @cached_property
    def _relations(self) -> Relations:
        return Relations(self.request.subject_to, [*chain(*self.cases)], self.spelling)

    def _loaded(self) -> Iterator[tuple[Loaded, list[Group]]]:
        """Models that are compared share their rows. Several outputs each keep their own."""
        for models in [self.texts] if self.request.typed else [[text] for text in self.texts]:
            usable = Usable(models, self.table, self.needs)
            wholes = [usable.load(text) for text in models]
            _require_one_target(models, wholes)
            groups = list(usable.groups()) if self.needs.by else []
            yield from ((whole, groups) for whole in wholes)

    def _cases(self, text: ModelText, whole: Loaded, groups: list[Group]) -> list[Case]:
        text = text._replace(
            fixed_levels={self.spelled(n): v for n, v in text.fixed_levels.items()}
        )
        parts = [*map(whole.on, groups)] or [whole]
        cases = [Case(text, data, text.typed, data.rows, text.fixed, []) for data in parts]
        return [with_members(case) if text.families and len(case.rows) else case for case in cases]

    def _check_fixed_levels(self) -> None:
        given = {name for cases in self.cases for name in cases[0].text.fixed_levels}
        if given and (idle := given - {n for row in self.cases for c in row for n in c.fixed}):
            self.parameters().require("--fix", sorted(idle))

    def _check_replicates(self) -> None:
        used = {column for text in self.texts for column in text.columns.values()}
        used |= {*self.needs.columns(), *self.needs.by}
        used |= {column for text in self.texts for column in text.factor_columns}
        if not used.issuperset(self.table.names):
            for target in dict.fromkeys(text.columns[text.target.others[0]] for text in self.texts):
                check_replicates(self.table, target, used)
                if len(self.wholes[0].rows) <= _TYPED_ROWS:
                    note_lookalikes(self.table, target, used)


def _read_models(
    typed: list[str], table: Table, request: Request, named: Collection[str]
) -> list[ModelText]:
    def read(text: str, rival: ModelText | None = None) -> ModelText:
        fixed, is_likelihood = _fixed_in(text, request), bool(request.likelihood)
        return read_model(text, table, fixed, named, request.let, is_likelihood, rival)

    richest = max(typed, key=lambda text: len(mentioned(text)))
    rival = read(richest)
    return [rival if text is richest else read(text, rival) for text in typed]


def _with_replicates(table: Table, request: Request) -> Table:
    if table.reading.stack is None:
        return table
    if len(request.y) > 1:
        raise InputError("--stack makes one column to predict: give one --y.")
    if request.likelihood:
        names = sorted(mentioned(*request.likelihood) & {*table.names})
        return stacked(table, names[0] if names else "value", request.names())
    if not request.model:
        return stacked(table, request.y[0] if request.y else "value", request.names())
    text = request.model[0]
    (graph, root), _ = read_side(text, sides(text)[0], request.let, table.names, request.fix)
    targets = graph.names(root) or ["value"]
    new = [name for name in targets if not column_named(name, table)]
    return stacked(table, (new or targets)[0], request.names())


def _needs(table: Table, request: Request) -> Needs:
    def formula(option: str, text: str | None) -> RowFormula | None:
        return None if text is None else read_row_formula(option, text, table, request.let)

    by = list(dict.fromkeys(_by_columns(request.by, table)))
    constants = sorted(names_used(request.derived) & {*table.names}) if request.derived else []
    errors = [
        (name, read_row_formula("--sigma-x", error, table, request.let))
        for name, error in map(_input_and_error, request.sigma_x)
    ]
    sigma, weights = formula("--sigma", request.sigma), formula("--weights", request.weights)
    return Needs(sigma, weights, formula("--trials", request.trials), errors, by, constants)


def _input_and_error(text: str) -> tuple[str, str]:
    """From "t = dt", or from just "dt"."""
    name, equals, error = (part.strip() for part in text.partition("="))
    return (name.strip("{}"), error) if equals and "(" not in name else ("", text)


def _by_columns(by: list[str], table: Table) -> Iterator[str]:
    for text in by:
        names = [text] if column_named(text, table) else text.split(",")
        yield from (find_column(name.strip().strip("{}"), table) for name in names)


def _fixed_in(text: str, request: Request) -> dict[str, float]:
    """Less what only the other models have."""
    foreign = mentioned(*request.typed) - mentioned(text, *request.let)
    return {n: v for n, v in request.fix.items() if family_of(n).strip() not in foreign}


def _linear_models(table: Table, y: list[str], needs: Needs, through: str | None) -> list[str]:
    targets = [find_column(name, table) for name in y]
    errors = [
        name
        for each in needs.formulas()
        for name in each.columns.values()
        if each.formula.length == 1 or _ERROR_NAME.search(name)  # in 1/x^2, x is data still
    ]
    numeric = [name for name in table.numeric if name not in (*errors, *needs.by)]
    targets = targets or numeric[-1:]
    inputs = [name for name in numeric if name not in targets]
    if not inputs:
        found = listing(numeric) or "none"
        raise InputError(f"A fit needs a numeric column to predict from. Numeric columns: {found}.")
    own = table.names if table.reading.stack is None else table.names[:-2]  # less the tags it adds
    if unused := [n for n in own if n not in (*table.numeric, *targets, *needs.by)]:
        table.notes.append(f"Left out, as unnamed or not numeric: {listing(unused)}.")
    return [linear_model(target, inputs, through) for target in dict.fromkeys(targets)]


def _require_one_target(models: Sequence[ModelText], wholes: Sequence[Loaded]) -> None:
    for model, whole in zip(models[1:], wholes[1:], strict=True):
        if (whole.rows.observed != wholes[0].rows.observed).any():
            raise InputError(
                f"Models cannot be ranked when their left sides differ: {models[0].left_side} "
                f"and {model.left_side}. Write them for the same one, or fit each on its own."
            )
