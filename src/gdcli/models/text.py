"""A model's text, read against a table: which names are data, and which are parameters."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gdcli.data.table import Table
from gdcli.formula.compiled import Formula
from gdcli.formula.families.indices import check_shapes, respelled_keys
from gdcli.formula.families.unrolling import unrolled
from gdcli.formula.graph import Graph
from gdcli.formula.operations import RESERVED
from gdcli.formula.statements import Expression, read_expression, read_scope, without_label
from gdcli.formula.tokens import Token, braced, tokenize
from gdcli.models.columns import as_typed, column_named, find_column, likely
from gdcli.models.formula import FormulaModel
from gdcli.problem.errors import InputError, listing, quoted
from gdcli.problem.parameters import Parameters, family_of

MAX_PARAMETERS = 500
_SHORT_NAME = 2  # letters; k and K may well be two things, but conc and Conc are not

type Families = Mapping[str, tuple[str, ...]]  # their columns, as in {"Vm[state]": ("state",)}


class ModelText(NamedTuple):
    text: str
    target: Formula  # the left side, in columns alone
    typed: FormulaModel  # the right side, with a family as one parameter
    fixed: dict[str, float]
    columns: dict[str, str]  # the column that each data name stands for
    let: list[str]
    families: Families
    fixed_levels: dict[str, float]  # members of those

    @property
    def inputs(self) -> list[str]:
        return self.typed.inputs

    @property
    def left_side(self) -> str:
        left, _ = sides(self.text)
        return self.text[left[0].start : left[-1].end]

    @property
    def factor_columns(self) -> list[str]:
        return list(dict.fromkeys(column for by in self.families.values() for column in by))


def mentioned(*texts: str) -> set[str]:
    tokens = (token for text in texts for token in tokenize(text))
    return {token.text for token in tokens if token.kind in ("name", "braced")}


def read_side(
    text: str,
    side: list[Token],
    let: Sequence[str],
    named: Collection[str],
    fixed: Mapping[str, float],
) -> tuple[Expression, Families]:
    """With its sums written out, since it is the rows that make a fit's arrays. A family by
    level, such as Vm[state], is one name, which is listed with the names in its bracket."""
    scope = read_scope(
        let, {*named, *fixed}, texts=[text[side[0].start : side[-1].end]] if side else []
    )
    expression, families = _with_families(read_expression(text, side, scope), fixed)
    check_shapes([expression.graph])
    return unrolled(expression, known=fixed), families


def _with_families(expression: Expression, fixed: Collection[str]) -> tuple[Expression, Families]:
    graph, root = expression
    families, flat, copies = {}, Graph(), dict[int, int]()
    for node in graph.below(root):
        operation, arguments, stem = graph.nodes[node]
        indices = [graph.nodes[argument] for argument in arguments]
        by = tuple(i.label for i in indices if i.operation == "name" and i.label not in fixed)
        if operation == "element" and len(by) == len(indices):
            families[name := f"{stem}[{','.join(by)}]"] = by
            copies[node] = flat.name(name)
        else:
            copies[node] = flat.copy(graph, node, copies)
    return (Expression(flat, copies[root]) if families else expression), families


def read_model(
    text: str,
    table: Table,
    fixed: Mapping[str, float],
    named: Collection[str],
    let: Sequence[str] = (),
    is_likelihood: bool = False,
    rival: ModelText | None = None,
) -> ModelText:
    """`named` are the parameters that options mention. A likelihood's left side is only a label,
    and its target is 1. Beside a `rival` it may be a constant, along the rival's inputs."""
    known = {*table.names, *named}
    left, right = sides(text)
    (graph, root), indexed = read_side(text, right, let, known, fixed)
    names = graph.names(root)
    families = _families(indexed, names, table)
    target = ("1", tokenize("1")) if is_likelihood else (text, left)
    (target_graph, target_root), _ = read_side(*target, let, known, fixed)
    columns = {name: find_column(name, table) for name in target_graph.names(target_root)}
    if not columns and not is_likelihood:
        raise InputError("The left side of the model must name the column to predict.")
    targets = list(columns)
    tokens = [*right, *(token for definition in let for token in tokenize(definition))]
    columns |= {
        t.text: find_column(t.text, table) for t in tokens if t.kind == "braced" and t.text in names
    }
    inputs = _inputs(names, columns, table, {*named, *fixed})
    if rival and not inputs and not families and len(names) == 1:
        inputs = {name: rival.columns[name] for name in rival.inputs}
    if not inputs and (is_likelihood or not families):
        raise _no_input(
            names, [name for name in table.names if name not in columns.values()], table
        )
    stems = tuple(family_of(name) + "[" for name in families)
    levels = {n: v for n, v in fixed.items() if n.startswith(stems) and n not in families}
    fixed = {name: value for name, value in fixed.items() if name not in levels}
    parameters = [name for name in names if name not in inputs]
    fixed = _held(fixed, parameters, mentioned(text, *let) - {*names, *targets})
    free = [name for name in parameters if name not in fixed]
    if not free:
        raise InputError(f"The model has no parameter left to fit. Data: {listing(inputs)}.")
    if len(free) > MAX_PARAMETERS:
        raise InputError(f"The model has more than the limit of {MAX_PARAMETERS} parameters.")
    return ModelText(
        text.strip(),
        Formula(target_graph, target_root, [], targets),
        FormulaModel(Formula(graph, root, free, [*fixed, *inputs]), [*fixed.values()]),
        dict(fixed),
        columns | inputs,
        list(let),
        families,
        levels,
    )


def _families(indexed: Families, names: list[str], table: Table) -> Families:
    stems = [family_of(name) for name in indexed]
    for stem in stems:
        if stems.count(stem) > 1 or (stem in names and stem not in table.names):
            raise InputError(
                f"{stem} must have the same columns in its bracket wherever it stands."
            )
    return {name: tuple(find_column(c, table) for c in by) for name, by in indexed.items()}


def _inputs(
    names: list[str], columns: dict[str, str], table: Table, parameters: Collection[str]
) -> dict[str, str]:
    """The column for each name that is data. `parameters` are known not to be."""
    exact = {n: columns.get(n, n) for n in names if n in columns or n in table.names}
    unused = [name for name in table.names if name not in {*columns.values(), *exact.values()}]
    loose = {}
    for name in names:
        if name in exact or not (column := column_named(name, table)):
            continue
        if name in parameters or column not in unused or column not in table.numeric:
            table.notes.append(f"{name} is a parameter, not the column {column}.")
        elif exact and len(name) <= _SHORT_NAME:
            raise InputError(
                f"{name} could be a parameter or the column {as_typed(column)}. Write "
                f"{as_typed(column)} for the column, or give the parameter a start with --x0."
            )
        else:
            loose[name] = column
    found = exact | loose
    return {name: found[name] for name in names if name in found}


def _held(fixed: Mapping[str, float], parameters: list[str], others: set[str]) -> dict[str, float]:
    """By parameter, in the order given. `others` are names such as n in k=1..n, and families."""
    families = {family_of(name) for name in parameters}
    sizes = {name: value for name, value in fixed.items() if name in others - families}
    rest = respelled_keys({name: fixed[name] for name in fixed if name not in sizes}, fixed)
    held = sizes | Parameters(tuple(parameters)).spread("--fix", rest)
    return {name: held[name] for name in fixed if name in held} | held


def sides(text: str) -> tuple[list[Token], list[Token]]:
    tokens = tokenize(text)
    kinds = [token.kind for token in tokens]
    if "=" not in kinds[1:]:
        raise InputError('A model says which column it predicts, as in "y = a*x+b".')
    left, right = tokens[: kinds.index("=")], tokens[kinds.index("=") + 1 :]
    is_label = kinds[:2] == ["name", "("] and set(kinds[2 : len(left) - 1]) <= {"name", ","}
    if is_label and left[0].text not in RESERVED:
        left = left[:1]  # y(x) = ...
    return left, right


def as_model(likelihood: str) -> str:
    return f"loglik = {without_label(likelihood)}"


def linear_model(target: str, inputs: list[str], through: str | None = None) -> str:
    """`through` is a function of the weighted sum, such as exp."""

    def spelled(name: str) -> str:
        plain = name.isascii() and name.isidentifier()
        return name if plain and name not in (*RESERVED, "pi") else braced(name)

    taken, terms = {target, *inputs}, []
    for index, column in enumerate(["", *inputs]):
        weight = (
            f"w_{column}" if spelled(column) == column else f"w{index}" if column else "intercept"
        )
        while weight in taken:
            weight += "_"
        taken.add(weight)
        terms.append(f"{weight}*{spelled(column)}" if column else weight)
    total = " + ".join(terms)
    return f"{spelled(target)} = {f'{through}({total})' if through else total}"


def _no_input(names: list[str], columns: list[str], table: Table) -> InputError:
    guesses = ((name, guess) for name in names if (guess := likely(name, columns)))
    hint = "".join(
        f" Is {name} meant to be {as_typed(guess)}?" for name, guess in list(guesses)[:2]
    )
    others = listing(map(as_typed, columns), 12) or "none"
    return InputError(
        f"The model's right side uses no column.{hint} The other columns: {others}."
        + table.naming_hint()
    )


def uncertain_inputs[T](sigma_x: Sequence[tuple[str, T]], inputs: list[str]) -> dict[int, T]:
    """Each error by its input's position. An error needs no name where there is one input."""
    found: dict[int, T] = {}
    for name, error in sigma_x:
        if not name and len(inputs) != 1:
            raise InputError(
                "--sigma-x must name its input, as in 'x = dx'. "
                f"The inputs: {listing(inputs) or 'none'}."
            )
        name = name or inputs[0]
        if name not in inputs or inputs.index(name) in found:
            among = listing(inputs)
            raise InputError(f"--sigma-x names {quoted(name)}. It takes each of {among} once.")
        found[inputs.index(name)] = error
    return found
