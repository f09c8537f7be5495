"""The texts that users give, read: an objective, the definitions of --let, and constraints."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple
lazy from graphlib import CycleError, TopologicalSorter

from gdcli.formula.graph import Graph
from gdcli.formula.operations import RESERVED
from gdcli.formula.parser import Bound, Range, expression, ranges
from gdcli.formula.source import RELATIONS, Definition, Scope, Source, variables_in
from gdcli.formula.tokens import Place, Token, tokenize
from gdcli.problem.errors import InputError

_HEAD = r"(name|braced)(\(name(,name)*\)|\[name(,name)*\])?"  # f, f(x,y) or d[i]


class Expression(NamedTuple):
    graph: Graph
    root: int


class Link(NamedTuple):
    """One relation of a chain. Its root is the side that must be less, minus the other."""

    root: int
    relation: str  # "=", "<=" or ">="
    span: range
    place: Place


class Constraint(NamedTuple):
    source: Source
    links: list[Link]
    ranges: list[Range]  # of a family
    bound: Bound  # its indices by name


def read_scope(
    let: Iterable[str],
    named: Collection[str] = (),
    fixed: Mapping[str, float] | None = None,
    texts: Iterable[str] = (),
) -> Scope:
    """What names mean in all of `texts`, which share their variables."""
    heads = _heads(let)
    bodies = [tokens[equals + 1 :] for _, tokens, equals in heads.values()]
    known = set(named).union(*map(variables_in, [*bodies, *map(_unlabelled, texts)]))
    definitions: dict[str, Definition] = {}
    scope = Scope(known, fixed or {}, definitions)
    for name in _in_order_of_use(heads):
        text, tokens, equals = heads[name]
        if name in scope.fixed:
            raise Place(text, tokens[0].start).refusal(f"--fix gives {name} a value already.")
        parameters = _parameters(heads[name])
        source = Source(text, tokens[equals + 1 :], scope._replace(named={*known, *parameters}))
        bound = {one: source.graph.name(f" {one}") for one in parameters}
        root = expression(source, source.whole, bound)
        definitions[name] = Definition(source.graph, root, tuple(f" {one}" for one in parameters))
    return scope


def check_all_used(let: Iterable[str], texts: Iterable[str]) -> None:
    heads = _heads(let)
    if not heads:
        return
    bodies = [
        *(tokens[equals + 1 :] for _, tokens, equals in heads.values()),
        *map(tokenize, texts),
    ]
    used = {token.text for body in bodies for token in body}
    for name, (text, tokens, _) in heads.items():
        if name not in used:
            raise Place(text, tokens[0].start).refusal(
                f"--let defines {name}, but nothing uses it."
            )


class _Head(NamedTuple):
    text: str
    tokens: list[Token]
    equals: int


def _heads(let: Iterable[str]) -> dict[str, _Head]:
    heads: dict[str, _Head] = {}
    for text in let:
        tokens = tokenize(text)
        equals = _label_length(tokens)
        if not equals or equals == len(tokens) - 1:
            raise Place(text, 0).refusal('--let names a part, as in "r = sqrt(x^2+y^2)".')
        kind, name, start, _ = tokens[0]
        if name in heads:
            raise Place(text, start).refusal(f"--let defines {name} twice.")
        if kind == "name" and name in (*RESERVED, "pi"):
            raise Place(text, start).refusal(f"{name} has a meaning already. Choose another name.")
        heads[name] = _Head(text, tokens, equals)
        if len(set(parameters := _parameters(heads[name]))) < len(parameters):
            raise Place(text, start).refusal(f"The arguments of {name} must differ in name.")
    return heads


def _parameters(head: _Head) -> list[str]:
    return [token.text for token in head.tokens[2 : head.equals : 2]]


def _label_length(tokens: list[Token]) -> int:
    """How many tokens stand before the = of a leading "f(x) =". 0 if there is none."""
    kinds = [token.kind for token in tokens]
    equals = kinds.index("=") if "=" in kinds else 0
    return equals if equals and re.fullmatch(_HEAD, "".join(kinds[:equals])) else 0


def _in_order_of_use(heads: Mapping[str, _Head]) -> list[str]:
    uses = {
        name: {
            token.text: Place(head.text, token.start)
            for token in head.tokens[head.equals + 1 :]
            if token.text in heads and token.text not in _parameters(head)
        }
        for name, head in heads.items()
    }
    if not any(uses.values()):
        return list(heads)
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        steps = ", ".join(f"{user} needs {used}" for user, used in pairwise(circle))
        raise uses[circle[0]][circle[1]].refusal(f"--let is circular: {steps}.") from None


def _unlabelled(text: str) -> list[Token]:
    """The tokens after a leading "f(x) =", unless f comes again, which makes it an equation."""
    tokens = tokenize(text)
    equals = _label_length(tokens)
    is_label = equals and all(token.text != tokens[0].text for token in tokens[equals:])
    return tokens[equals + 1 :] if is_label else tokens


def without_label(text: str) -> str:
    return text[tokens[0].start :] if (tokens := _unlabelled(text)) else ""


def read_objective(text: str, scope: Scope) -> Expression:
    tokens, body = tokenize(text), _unlabelled(text)
    arguments = (token.text for token in tokens[1 : len(tokens) - len(body)])
    return read_expression(text, body, scope._replace(named={*scope.named, *arguments}))


def read_expression(text: str, tokens: list[Token], scope: Scope) -> Expression:
    source = Source(text, tokens, scope)
    return Expression(source.graph, expression(source, source.whole, {}))


def read_constraint(text: str, scope: Scope) -> Constraint:
    source = Source(text, tokenize(text), scope)
    if not source.tokens:
        raise InputError("A constraint is empty.")
    chain, *clauses = _clauses(source)
    spans = [span for clause in clauses for span in source.split(clause, (",",))]
    family, bound = ranges(source, spans, {})
    sides = source.split(chain, RELATIONS)
    if len(sides) == 1:
        raise source.refuse(chain.stop, "A constraint needs =, <= or >=, as in x+y <= 1.")
    for side in sides[:-1]:
        _check_relation(source, side)
    nodes = [expression(source, side, bound, len(family)) for side in sides]
    links = []
    for (left, right), (before, after) in zip(pairwise(nodes), pairwise(sides), strict=True):
        relation = source.kind(before.stop)
        root = source.graph.apply("sub", *((right, left) if relation == ">=" else (left, right)))
        links.append(
            Link(root, relation, range(before.start, after.stop), source.place(before.stop))
        )
    return Constraint(source, links, family, bound)


def _clauses(source: Source) -> list[range]:
    """The chain, then what follows each `for`."""
    cuts = [
        position
        for position in source.outermost(source.whole)
        if source.tokens[position][:2] == ("name", "for") and source.following[position] == "name"
    ]
    edges = [-1, *cuts, len(source.tokens)]
    return [range(before + 1, after) for before, after in pairwise(edges)]


def _check_relation(source: Source, side: range) -> None:
    relation = source.kind(side.stop)
    if relation in ("<", ">"):
        message = f"Write {relation}=, since the best point often lies on the boundary itself."
        raise source.refuse(side.stop, message)
    if relation == "!=":
        raise source.refuse(side.stop, "A constraint takes =, <= or >=.")
    for position in source.outermost(side):
        kind, word, *_ = source.tokens[position]
        if kind == "," or (kind == "name" and word in ("and", "or")):
            raise source.refuse(position, "Give each constraint a --subject-to of its own.")
