"""The rows that a condition keeps.

A comparison with a label or a date is worked out first, and stands in the condition as a column
of true and false. The rest is an ordinary formula.
"""

import re
from collections.abc import Mapping, Sequence
from operator import eq, ge, gt, le, lt, ne

import numpy as np

from gdcli.data.cells.conversion import to_column
from gdcli.data.cells.kinds import PLAIN_NUMBER, CellError, Kind, kind
from gdcli.data.cells.levels import NO_LEVEL
from gdcli.data.cells.matching import as_fitted
from gdcli.data.cells.spellings import DATE, DURATION
from gdcli.data.subset import Subset
from gdcli.data.table import Table
from gdcli.formula.compiled import Formula
from gdcli.formula.families.indices import check_shapes
from gdcli.formula.families.unrolling import unrolled
from gdcli.formula.graph import Graph
from gdcli.formula.parser import condition
from gdcli.formula.source import Scope, Source
from gdcli.formula.statements import Expression, read_scope
from gdcli.formula.tokens import Token, refusal, tokenize, unbraced
from gdcli.models.columns import column_named, find_column
from gdcli.problem.errors import InputError, quoted
from gdcli.problem.space import Array, Flags

_RELATIONS = {"==": eq, "=": eq, "!=": ne, "≠": ne, "<=": le, "≤": le, ">=": ge, "≥": ge}
_RELATIONS |= {"<": lt, ">": gt}
_QUOTED = r"""(?:"[^"]*"|'[^']*'|[“‘][^”’]*[”’])"""
_NAME = r"(?P<name>[^\W\d]\w*|\{(?:[^}]|\}\})+\})"
_RELATION = rf"\s*(?P<relation>{'|'.join(_RELATIONS)})\s*"
_BARE = r"(?:[^(),&|]|\([^()]*\)){1,200}?"
_BEGINS, _ENDS = r"(?:^|(?<=[(&|])|(?<=\band)|(?<=\bor))\s*", r"(?=\s+(?:and|or)\b|\s*(?:[),&|]|$))"
_COMPARISON = re.compile(rf"{_BEGINS}{_NAME}{_RELATION}(?P<literal>{_QUOTED}|{_BARE}){_ENDS}")
_REVERSED = re.compile(rf"{_BEGINS}(?P<literal>{_QUOTED})\s*(?P<relation>==?|!=)\s*{_NAME}{_ENDS}")
_NAMES = re.compile(rf"{_QUOTED}|{_NAME}")


def names_in(text: str) -> set[str]:
    """Those that may be columns."""
    return {unbraced(name) for name in _NAMES.findall(text) if name}


def filtered(table: Table, conditions: Sequence[str], let: Sequence[str]) -> Subset:
    """The rows that meet every condition. One that cannot be decided, for a gap, is not met."""
    scope = read_scope(let, table.names)
    try:
        is_kept = np.logical_and.reduce([_holds(text, table, scope) for text in conditions])
    except InputError as error:
        raise InputError(f"In --where: {error}") from None
    if not is_kept.any():
        shown = quoted(" and ".join(conditions), 80)
        raise InputError(f"--where leaves no rows: {shown} holds for none of {len(is_kept):,}.")
    return Subset(table, is_kept)


def _holds(text: str, table: Table, scope: Scope) -> Flags:
    tokens, values = _tokens(text, table, scope)
    source = Source(text, tokens, scope)
    typed = Expression(source.graph, condition(source, source.whole))
    check_shapes([typed.graph])
    graph, root = unrolled(typed)
    columns = {n: find_column(n, table) for n in graph.names(root) if n not in values}
    for name, column in zip(columns, table.read([*columns.values()]), strict=True):
        if column.origin:
            raise InputError(f"{name} holds dates. Compare it with one, as in {name} > 2025-01-31.")
        values[name] = column.values
    if not values:
        raise InputError("The condition uses no column.")
    rows = len(next(iter(values.values())))
    with np.errstate(all="ignore"):
        return np.broadcast_to(_is_true(graph, root, values), rows)


def _is_true(graph: Graph, root: int, values: Mapping[str, Array]) -> Flags:
    """One true side of an `or` is enough, even if the other is undecided."""
    found: dict[int, Flags] = {}

    def truth(node: int) -> Flags:
        if node not in found:
            formula = Formula(graph, node, [], list(values))
            found[node] = formula.value.on_arrays(*values.values())[0] == 1
        return found[node]

    for node in graph.below(root):
        if graph.nodes[node].operation == "where":
            first, then, otherwise = graph.nodes[node].arguments
            if graph.constants.get(then) == 1:
                found[node] = truth(first) | truth(otherwise)
            elif graph.constants.get(otherwise) == 0:
                found[node] = truth(first) & truth(then)
    return truth(root)


def _tokens(text: str, table: Table, scope: Scope) -> tuple[list[Token], dict[str, Array]]:
    """With `name = 1` for each comparison that is worked out here, and those names' values."""
    rest, stand_ins, values = text, [], dict[str, Array]()
    for match in (*_COMPARISON.finditer(text), *_REVERSED.finditer(text)):
        if (holds := _compared(match, table, scope)) is not None:
            (start, end), name = match.span(), f" {len(values)}"
            rest = rest[:start] + " " * (end - start) + rest[end:]
            values[name] = holds.astype(float)
            parts = ("braced", name), ("=", "="), ("number", "1")
            stand_ins += [Token(*part, start, end) for part in parts]
    if sign := re.search(r"[&|%](?![^{]*\})", rest):
        raise refusal(text, sign.start(), "Join conditions with the words and, or.")
    return sorted([*tokenize(rest), *stand_ins], key=lambda token: token.start), values


def _compared(match: re.Match[str], table: Table, scope: Scope) -> Flags | None:
    """None if it is a comparison of numbers."""
    name, literal = unbraced(match["name"]), match["literal"].strip()
    if name in scope.definitions or (name in ("e", "pi") and name not in table.names):
        return None
    column, compare = find_column(name, table), _RELATIONS[match["relation"]]
    is_quoted = bool(re.fullmatch(_QUOTED, literal))
    literal = literal[1:-1].strip() if is_quoted else literal
    if DATE.fullmatch(literal) or DURATION.fullmatch(literal):
        times, moment = _on_one_scale(table, column, literal)
        return np.asarray(compare(times, moment) & ~np.isnan(times))
    if compare not in (eq, ne) or not (is_quoted or _is_label(literal, column, table, scope)):
        return None
    return np.asarray(compare(_has_label(table, column, literal, is_quoted), True))


def _is_label(literal: str, column: str, table: Table, scope: Scope) -> bool:
    if column not in table.numeric:
        return True
    try:
        table.read([column])
    except InputError:  # so there are words among its numbers
        return True
    is_word = literal.isidentifier() and literal not in (*scope.definitions, "pi", "e")
    return (is_word and not column_named(literal, table)) or (
        kind(literal) is Kind.VALUE and " " in literal and not PLAIN_NUMBER.fullmatch(literal)
    )


def _has_label(table: Table, column: str, literal: str, is_quoted: bool) -> Flags:
    levels = table.levels(column)
    if levels.find(literal) is None:
        if kind(literal) is Kind.MISSING:
            return np.asarray(levels.codes == NO_LEVEL)
        if not is_quoted and (other := column_named(unbraced(literal), table)):
            return np.asarray(np.array(table.labels(column)) == np.array(table.labels(other)))
    return np.asarray(levels.codes == levels.require(literal, column))


def _on_one_scale(table: Table, column: str, literal: str) -> tuple[Array, float]:
    """A column of dates or times, and one that was typed."""
    (times,) = table.read([column])
    try:
        typed = to_column([literal], table.reading, set())
    except CellError as error:
        raise InputError(str(error)) from None
    if (typed.origin is None) != (times.origin is None):
        raise InputError(f"{column} cannot be compared with {literal}: only one is a date.")
    return times.values, float(as_fitted(typed, times.origin, times.unit)[0])
