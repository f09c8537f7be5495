"""A model's text, read against a table: which names are data, and which are parameters."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from gdcli.data.table import Table, folded
from gdcli.formula.compiled import Formula
from gdcli.formula.operations import RESERVED
from gdcli.formula.statements import read_expression, read_scope
from gdcli.formula.tokens import Token, braced, tokenize
from gdcli.problem.errors import InputError, listing, nearest, quoted

MAX_PARAMETERS = 500
_SHORT_NAME = 2  # letters; k and K may well be two things, but conc and Conc are not


class Model(NamedTuple):
    text: str
    target: Formula  # the left side, in columns alone
    prediction: Formula  # the right side: free parameters, then fixed ones, then columns
    fixed: dict[str, float]
    columns: dict[str, str]  # the column that each data name stands for

    @property
    def inputs(self) -> list[str]:
        return self.prediction.others[len(self.fixed) :]


def mentioned(text: str) -> set[str]:
    return {token.text for token in tokenize(text) if token.kind in ("name", "braced")}


def read_model(
    text: str, table: Table, fixed: Mapping[str, float], named: Collection[str]
) -> Model:
    """`named` are the parameters that options mention."""
    known = {*table.names, *named, *fixed}
    left, right = sides(text)
    graph, root = read_expression(text, right, read_scope((), known))
    names = graph.names(root)
    target_graph, target_root = read_expression(text, left, read_scope((), known))
    columns = {name: find_column(name, table) for name in target_graph.names(target_root)}
    if not columns:
        raise InputError("The left side of the model must name the column to predict.")
    targets = list(columns)
    columns |= {t.text: find_column(t.text, table) for t in right if t.kind == "braced"}
    inputs = _inputs(names, columns, table, {*named, *fixed})
    parameters = [name for name in names if name not in inputs]
    for name in fixed:
        if name not in parameters:
            raise InputError(
                f"--fix names {quoted(name)}, which is not among {listing(parameters)}."
            )
    free = [name for name in parameters if name not in fixed]
    if not free:
        raise InputError(f"The model has no parameter left to fit. Data: {listing(inputs)}.")
    if len(free) > MAX_PARAMETERS:
        raise InputError(f"The model has more than the limit of {MAX_PARAMETERS} parameters.")
    return Model(
        text.strip(),
        Formula(target_graph, target_root, [], targets),
        Formula(graph, root, free, [*fixed, *inputs]),
        dict(fixed),
        columns | inputs,
    )


def _inputs(
    names: list[str], columns: dict[str, str], table: Table, parameters: Collection[str]
) -> dict[str, str]:
    """The column for each name that is data. `parameters` are known not to be."""
    exact = {n: columns.get(n, n) for n in names if n in columns or n in table.names}
    unused = [name for name in table.names if name not in {*columns.values(), *exact.values()}]
    loose = {}
    for name in names:
        if name in exact or not (column := _loose(name, table)):
            continue
        if name in parameters or column not in unused or column not in table.numeric:
            table.notes.append(f"{name} is a parameter, not the column {column}.")
        elif exact and len(name) <= _SHORT_NAME:
            raise InputError(
                f"{name} could be a parameter or the column {_as_typed(column)}. Write "
                f"{_as_typed(column)} for the column, or give the parameter a start with --x0."
            )
        else:
            loose[name] = column
    if not exact and not loose:
        raise _no_input(names, unused, table)
    found = exact | loose
    return {name: found[name] for name in names if name in found}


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


def linear_model(target: str, inputs: list[str]) -> str:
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
    return f"{spelled(target)} = {' + '.join(terms)}"


def find_column(name: str, table: Table) -> str:
    if column := name if name in table.names else _loose(name, table):
        return column
    guess = _likely(name, table.names)
    hint = f" Do you mean {_as_typed(guess)}?" if guess else ""
    raise InputError(
        f"No column is named {quoted(name)}.{hint} The columns are {listing(table.names, 12)}."
        + table.naming_hint()
    )


def _loose(name: str, table: Table) -> str | None:
    matches = {column for column in table.names if folded(column) == folded(name)}
    if len(matches) > 1:
        raise InputError(f"{quoted(name)} could be any of {listing(sorted(matches))}.")
    return matches.pop() if matches else None


def _likely(name: str, columns: list[str]) -> str | None:
    begins = (column for column in columns if folded(column).startswith(folded(name)))
    return nearest(name, columns) or (next(begins, None) if len(name) > 2 else None)


def _as_typed(column: str) -> str:
    return column if column.isidentifier() else braced(column)


def _no_input(names: list[str], columns: list[str], table: Table) -> InputError:
    guesses = ((name, guess) for name in names if (guess := _likely(name, columns)))
    hint = "".join(
        f" Is {name} meant to be {_as_typed(guess)}?" for name, guess in list(guesses)[:2]
    )
    others = listing(map(_as_typed, columns), 12) or "none"
    return InputError(
        f"The model's right side uses no column.{hint} The other columns: {others}."
        + table.naming_hint()
    )
