"""A text that is being read: its tokens, its brackets, and what each of its names stands for."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gdcli.formula.graph import REDUCTIONS, Graph
from gdcli.formula.operations import RESERVED, UNRESERVED
from gdcli.formula.tokens import Place, Token
from gdcli.problem.errors import InputError, nearest, quoted

RELATIONS = ("<", "<=", ">", ">=", "=", "!=")
QUOTED = 30  # characters of each part that a message repeats

_UNRESERVED = frozenset((*UNRESERVED, *REDUCTIONS, "if"))
_STEPWISE = ("floor", "ceil", "round", "sign", "mod", "heaviside")
_CLOSING = {"(": ")", "[": "]"}


class Definition(NamedTuple):
    """What --let gives a name. The parameters are names in its graph."""

    graph: Graph
    root: int
    parameters: tuple[str, ...] = ()


class Scope(NamedTuple):
    """What is known of names from outside the text."""

    named: Collection[str] = ()  # options, columns or other texts use these as variables
    fixed: Mapping[str, float] = frozendict()
    definitions: Mapping[str, Definition] = frozendict()
    functions: Collection[str] = RESERVED


class Source:
    """Its parts are given as spans of positions among the tokens. They are read into one graph."""

    def __init__(self, text: str, tokens: list[Token], scope: Scope) -> None:
        self.text, self.tokens, self.scope = text, tokens, scope
        self.graph = Graph()
        self.whole = range(len(tokens))
        self.following = [token.kind for token in tokens[1:]] + ["end"]
        self.variables = variables_in(tokens).union(scope.named, scope.fixed, scope.definitions)
        self.constants = {"pi": math.pi} | dict.fromkeys({"e", "E"} - self.variables, math.e)
        self.has_conditions = any(token.kind in RELATIONS for token in tokens)

    def is_call(self, position: int) -> bool:
        """Whether the name there is one of gdcli's functions. An unknown one is refused."""
        name, has_bracket = self.tokens[position].text, self.following[position] == "("
        if name in self.scope.functions:
            if not has_bracket:
                message = f"{name} is a function: write {name}(x), or {{{name}}} for a variable."
                raise self.refuse(position, message)
            return True
        if not has_bracket or name == "pi":
            return False
        if name in _UNRESERVED:  # a product could hold no comma
            return name not in self.variables or len(self.arguments(position + 1)) > 1
        if name in self.variables:
            return False
        if name in _STEPWISE:
            raise self.refuse(position, f"{name} is not available: a jump has no slope to follow.")
        function = nearest(name, [*self.scope.functions, *_UNRESERVED])
        readings = f"{function}(...) or " if function else ""
        readings += f"{name[:QUOTED]}[...] or " if self._has_ranges() else ""
        readings += f"{name[:QUOTED]}*(...)"
        raise self.refuse(position, f"Unknown function {quoted(name)}. Do you mean {readings}?")

    def closing(self, bracket: int) -> int:
        if bracket not in self._partners:
            raise self.refuse(bracket, "This bracket is never closed.")
        return self._partners[bracket]

    def arguments(self, bracket: int) -> list[range]:
        return self.split(range(bracket + 1, self.closing(bracket)), (",",))

    def split(self, span: range, separators: Collection[str]) -> list[range]:
        """The parts between the separators that stand outside all brackets."""
        cuts = (position for position in self.outermost(span) if self.kind(position) in separators)
        edges = [span.start - 1, *cuts, span.stop]
        return [range(before + 1, after) for before, after in pairwise(edges)]

    def outermost(self, span: range) -> Iterator[int]:
        position = span.start
        while position < span.stop:
            yield position
            position = self.closing(position) if self.kind(position) in _CLOSING else position + 1

    def kind(self, position: int) -> str:
        return self.tokens[position].kind if position < len(self.tokens) else "end"

    def place(self, position: int) -> Place:
        is_past_end = position >= len(self.tokens)
        return Place(self.text, self.tokens[-1].end if is_past_end else self.tokens[position].start)

    def refuse(self, position: int, message: str) -> InputError:
        return self.place(position).refusal(message)

    def _has_ranges(self) -> bool:
        return ".." in self.following

    @cached_property
    def _partners(self) -> dict[int, int]:
        partners: dict[int, int] = {}
        opened: list[int] = []
        for position, token in enumerate(self.tokens):
            if token.kind in _CLOSING:
                opened.append(position)
            elif opened and token.kind == _CLOSING[self.kind(opened[-1])]:
                partners[opened.pop()] = position
        return partners


def variables_in(tokens: list[Token]) -> set[str]:
    """The names that stand without a bracket after them. For e, being a power's base is no use."""
    following = [token.kind for token in tokens[1:]] + ["end"]
    return {
        token.text
        for token, after in zip(tokens, following, strict=False)
        if token.kind == "name"
        and after != "("
        and not (token.text in ("e", "E") and after in ("^", "raised"))
    }
