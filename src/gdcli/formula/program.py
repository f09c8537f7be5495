"""An objective and its constraints, read together, since they share their variables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gdcli.formula.compiled import MAX_VARIABLES, Formula
from gdcli.formula.families.indices import (
    MAX_TERMS,
    MOST_COUPLED,
    check_shapes,
    natural_order,
    respelled_keys,
)
from gdcli.formula.families.unrolling import unrolled
from gdcli.formula.graph import REDUCTIONS
from gdcli.formula.statements import (
    Constraint,
    Expression,
    check_all_used,
    read_constraint,
    read_objective,
    read_scope,
)
from gdcli.formula.tokens import tokenize
from gdcli.problem.errors import InputError, quoted
lazy from gdcli.formula.families.layout import lay_out
lazy from gdcli.formula.families.lifting import Lifted, lift
lazy from gdcli.formula.families.rolling import rolled
lazy from gdcli.formula.families.rows import Rows, Run
lazy from gdcli.formula.families.splitting import split
lazy from gdcli.formula.families.system import System
lazy from gdcli.formula.families.terms import Cutter
lazy from gdcli.formula.families.variables import find_variables

_MOST_FLAT = 1_000  # variables written out; with more, a dense Hessian takes most of the time
_MANY_KINKS = 12  # from here on, they are better met as constraints than rounded off

# As aliases, these import NumPy only when they are used.
type Compiled = Formula | System  # a system if it has sums
type RowsIfAny = Rows | None
type LiftedIfAny = Lifted | None


class Program(NamedTuple):
    names: list[str]
    objective: Compiled
    constraints: RowsIfAny
    typed: Expression  # the objective
    fixed: Mapping[str, float]
    lifted: LiftedIfAny = None  # the same, where that makes it smooth or keeps it sparse

    def written_out(self) -> Formula:
        """The objective with its sums unrolled, which is for short ones only."""
        return Formula(*unrolled(self.typed, self.fixed), self.names)


def read_program(
    text: str,
    subject_to: Sequence[str] = (),
    let: Sequence[str] = (),
    fix: Mapping[str, float] | None = None,
    named: Collection[str] = (),
    maximize: bool = False,
) -> Program:
    """`named` are the variables that options mention."""
    fixed = respelled_keys(fix or {}, fix or {})
    scope = read_scope(let, named, fixed, [text, *subject_to])
    graph, root = read_objective(text, scope)
    objective = Expression(graph, graph.apply("neg", root) if maximize else root)
    constraints = [read_constraint(one, scope) for one in subject_to]
    check_all_used(let, [text, *subject_to])
    check_shapes([graph, *(one.source.graph for one in constraints)])
    has_sums = any(graph.nodes[node].operation in REDUCTIONS for node in graph.below(root))
    formula = None
    if not has_sums and not constraints:
        formula = _flat(objective, fixed, [text, *let])
        if len(formula.kinks) < _MANY_KINKS:
            system, lifted = _rolled_up(formula)
            return Program(formula.variables, system, None, objective, fixed, lifted)
    cutter = Cutter(graph)
    top = cutter.terms(objective.root, cutter.grid())
    runs = _runs(constraints, cutter.room)
    variables = find_variables([top, *(run.terms for run in runs)], fixed)
    _check_used(fixed, variables.fixed, [text, *let, *subject_to])
    rows = Rows(runs, variables) if runs else None
    if not variables.names:
        raise _constant()
    compiled: Compiled
    if has_sums or len(variables.names) > MAX_VARIABLES:
        compiled = lay_out([top], variables)
        kinks = compiled.kinks
    else:
        formula = formula or Formula(*unrolled(objective, fixed), variables.names)
        compiled, kinks = _rolled_up(formula)[0], len(formula.kinks)
    lifted = split(top, runs, variables) if kinks >= _MANY_KINKS else None
    if lifted is None and len(variables.names) > MOST_COUPLED:
        lifted = lift(top, runs, variables)
    return Program(variables.names, compiled, rows, objective, fixed, lifted)


def read_formula(
    text: str,
    named: Collection[str] = (),
    let: Sequence[str] = (),
    fix: Mapping[str, float] | None = None,
) -> Formula:
    """A function of all its names, with any sums written out."""
    fixed = respelled_keys(fix or {}, fix or {})
    expression = read_objective(text, read_scope(let, named, fixed, [text]))
    check_all_used(let, [text])
    check_shapes([expression.graph])
    return _flat(expression, fixed, [text, *let])


def read_constraints(
    subject_to: Sequence[str],
    names: Sequence[str],
    let: Sequence[str] = (),
    fix: Mapping[str, float] | None = None,
) -> Rows:
    """Constraints on variables that are known already, as the parameters of a fit are."""
    fixed = respelled_keys(fix or {}, fix or {})
    scope = read_scope(let, names, fixed, subject_to)
    constraints = [read_constraint(one, scope) for one in subject_to]
    check_shapes(one.source.graph for one in constraints)
    runs = _runs(constraints, MAX_TERMS)
    return Rows(runs, find_variables([run.terms for run in runs], fixed, names))


def _rolled_up(formula: Formula) -> tuple[Compiled, LiftedIfAny]:
    """With its long sums as families, if it has many variables."""
    expression, names = Expression(formula.graph, formula.root), formula.variables
    if len(names) <= _MOST_FLAT or not (family := rolled(expression, names)):
        return formula, None
    top, variables = family
    return lay_out([top], variables), lift(top, [], variables)


def _runs(constraints: Iterable[Constraint], room: int) -> list[Run]:
    runs = []
    for constraint in constraints:
        cutter = Cutter(constraint.source.graph, room)
        grid = cutter.grid(constraint.ranges)
        runs += [
            Run(constraint, link, grid, cutter.terms(link.root, grid)) for link in constraint.links
        ]
        room = cutter.room
    return runs


def _flat(expression: Expression, fixed: Mapping[str, float], texts: Iterable[str]) -> Formula:
    if fixed:
        graph, root = unrolled(expression)
        _check_used(fixed, graph.names(root), texts)
    graph, root = unrolled(expression, fixed)
    if not (variables := sorted(graph.names(root), key=natural_order)):
        raise _constant()
    return Formula(graph, root, variables)


def _check_used(fixed: Iterable[str], members: Iterable[str], texts: Iterable[str]) -> None:
    if fixed:
        known = {token.text for text in texts for token in tokenize(text)}.union(members)
        if unused := next((name for name in fixed if name not in known), None):
            raise InputError(f"--fix names {quoted(unused)}, which the problem does not use.")


def _constant() -> InputError:
    return InputError("The formula has no variable: it is a constant.")
