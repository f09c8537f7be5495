"""Tokens to a graph, by operator precedence. The text is never evaluated as Python."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from gdcli.formula.graph import Graph
from gdcli.formula.operations import ALIASES, OPERATIONS, RESERVED
from gdcli.formula.rules import rule
from gdcli.formula.tokens import Token, refusal, tokenize
from gdcli.problem.errors import InputError, nearest, quoted

MAX_NESTING = 1_000

_INFIX = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow"}
_PRECEDENCE = {"(": 0, "add": 1, "sub": 1, "mul": 2, "div": 2, "neg": 3, "pow": 4}
_STEPWISE = ("floor", "ceil", "round", "sign", "mod", "heaviside")
_QUOTED = 30  # characters of each part that a message repeats


class _Operand(NamedTuple):
    node: int
    start: int


@dataclass
class _Pending:
    operation: str  # a key of _PRECEDENCE
    token: Token
    function: str = ""  # the function that a bracket belongs to
    arguments: int = 1


class Parser:
    """Reads one expression. `named` are names that options or columns give to variables."""

    def __init__(
        self,
        text: str,
        tokens: list[Token],
        named: Collection[str] = (),
        functions: Collection[str] = RESERVED,
    ) -> None:
        self.text, self.tokens, self.functions = text, tokens, functions
        self.graph = Graph()
        self.operands: list[_Operand] = []
        self.pending: list[_Pending] = []
        self.nesting = 0
        self.following = [token.kind for token in tokens[1:]] + ["end"]
        uses = [
            (token.text, following)
            for token, following in zip(tokens, self.following, strict=False)
            if token.kind == "name"
        ]
        self.variables = {name for name, following in uses if following != "("}.union(named)
        self.constants = {"pi": math.pi}
        for name in {"e", "E"}.difference(named):
            if all(following in ("^", "raised") for used, following in uses if used == name):
                self.constants[name] = math.e

    def parse(self) -> tuple[Graph, int]:
        if not self.tokens:
            raise InputError("The formula is empty.")
        wants_operand = True
        for index, token in enumerate(self.tokens):
            if not wants_operand and token.kind in ("name", "braced", "("):
                self._implied_product(index)
                wants_operand = True
            wants_operand = self._operand(index) if wants_operand else self._operator(token)
        if wants_operand:
            raise refusal(self.text, self.tokens[-1].end, "The formula ends too early.")
        self._reduce(_PRECEDENCE["add"])
        if self.pending:
            raise self._refuse(self.pending[-1].token, "This bracket is never closed.")
        return self.graph, self.operands[0].node

    def _operand(self, index: int) -> bool:
        """Read a token where a value must begin. True if one is still wanted."""
        token = self.tokens[index]
        if token.kind == "(":
            self._open(index)
        elif token.kind == "-":
            self.pending.append(_Pending("neg", token))
        elif token.kind == "number":
            self._push(self.graph.number(float(token.text)), token.start, token)
            return False
        elif token.kind == "braced" or (token.kind == "name" and not self._is_call(index)):
            value = self.constants.get(token.text) if token.kind == "name" else None
            node = self.graph.number(value, token.text) if value else self.graph.name(token.text)
            self._push(node, token.start, token)
            return False
        elif token.kind not in ("+", "name"):
            raise self._refuse(token, f"A number or a name must come before {quoted(token.text)}.")
        return True

    def _operator(self, token: Token) -> bool:
        """Read a token after a value. True if another value is wanted."""
        if token.kind in _INFIX:
            operation = _INFIX[token.kind]
            self._reduce(_PRECEDENCE[operation] + (operation == "pow"))
            self.pending.append(_Pending(operation, token))
            return True
        if token.kind == "raised":
            base = self.operands.pop()
            exponent = self.graph.number(float(token.text))
            self._push(self.graph.apply("pow", base.node, exponent), base.start, token)
            return False
        if token.kind == "number":
            raise self._refuse(token, "An operator is missing before this number.")
        if token.kind == "=":
            raise self._refuse(token, "This is an equation. Give the expression alone.")
        self._reduce(_PRECEDENCE["add"])
        if token.kind == ")":
            self._close(token)
            return False
        if not self.pending or not self.pending[-1].function:
            raise self._refuse(token, "Unexpected comma. Write decimals with a point, as in 0.5.")
        self.pending[-1].arguments += 1
        return True

    def _is_call(self, index: int) -> bool:
        token = self.tokens[index]
        name, bracket = token.text, self.following[index] == "("
        if name in self.functions:
            if not bracket:
                message = f"{name} is a function: write {name}(x), or {{{name}}} for a variable."
                raise self._refuse(token, message)
            return True
        if bracket and name not in self.variables and name != "pi":
            if name in _STEPWISE:
                raise self._refuse(
                    token, f"{name} is not available: a jump has no slope to follow."
                )
            function = nearest(name, self.functions)
            readings = f"{function}(...) or " if function else ""
            message = (
                f"Unknown function {quoted(name)}. Do you mean {readings}{name[:_QUOTED]}*(...)?"
            )
            raise self._refuse(token, message)
        return False

    def _implied_product(self, index: int) -> None:
        """Multiply neighbours, unless people would read them in two ways (1/2x, e^2x)."""
        token, previous = self.tokens[index], self.tokens[index - 1]
        right = len(self.operands) - 1
        for pending in reversed(self.pending):
            if _PRECEDENCE[pending.operation] < _PRECEDENCE["mul"] or pending.operation == "mul":
                break
            if pending.operation == "neg":
                continue
            right -= 1
            left = self.operands[right]
            set_apart = token.kind == "(" or token.start > previous.end
            plain_power = previous.kind == "number" and left.node not in self.graph.constants
            if pending.operation == "div" or not (plain_power and set_apart):
                first = self.text[left.start : pending.token.end].strip()[-_QUOTED:]
                second = self.text[pending.token.end : token.start].strip()[-_QUOTED:]
                whole = token.kind != "(" and self.following[index] != "("
                third = token.text[:_QUOTED] if whole else "(...)"
                readings = f"({first}{second})*{third} or {first}({second}*{third})"
                raise self._refuse(token, f"This can be read in two ways. Write {readings}.")
        self._reduce(_PRECEDENCE["mul"])
        self.pending.append(_Pending("mul", token))

    def _open(self, index: int) -> None:
        token, before = self.tokens[index], self.tokens[index - 1]
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise self._refuse(token, f"Brackets nest deeper than the limit of {MAX_NESTING:,}.")
        called = index > 0 and before.kind == "name" and before.text in self.functions
        self.pending.append(_Pending("(", before, before.text) if called else _Pending("(", token))

    def _close(self, token: Token) -> None:
        if not self.pending:
            raise self._refuse(token, "This bracket closes nothing.")
        self.nesting -= 1
        bracket = self.pending.pop()
        arguments = [self.operands.pop().node for _ in range(bracket.arguments)][::-1]
        node = self._call(bracket, arguments) if bracket.function else arguments[0]
        self._push(node, bracket.token.start, bracket.token)

    def _call(self, bracket: _Pending, arguments: list[int]) -> int:
        name = ALIASES.get(bracket.function, bracket.function)
        while name in ("min", "max") and len(arguments) > 2:
            arguments[-2:] = [self.graph.apply(name, *arguments[-2:])]
        if len(arguments) != OPERATIONS[name].arity:
            wanted = "two arguments" if OPERATIONS[name].arity == 2 else "one argument"
            raise self._refuse(bracket.token, f"{bracket.function} takes {wanted}.")
        if OPERATIONS[name].is_shorthand:
            return expand(rule(name).code, self.graph, *arguments)
        return self.graph.apply(name, *arguments)

    def _reduce(self, precedence: int) -> None:
        while self.pending and _PRECEDENCE[self.pending[-1].operation] >= precedence:
            pending = self.pending.pop()
            operands = [self.operands.pop() for _ in range(1 + (pending.operation != "neg"))][::-1]
            node = self.graph.apply(pending.operation, *(operand.node for operand in operands))
            self._push(node, min(operands[0].start, pending.token.start), pending.token)

    def _push(self, node: int, start: int, token: Token) -> None:
        value = self.graph.constants.get(node, 0.0)
        if math.isnan(value):
            raise self._refuse(token, "This constant is not a real number.")
        if math.isinf(value):
            raise self._refuse(token, "This constant is too large: the limit is about 1.8e308.")
        self.operands.append(_Operand(node, start))

    def _refuse(self, token: Token, message: str) -> InputError:
        return refusal(self.text, token.start, message)


def constant(text: str) -> float | None:
    """The value of a formula such as pi/2, or None if it has a variable."""
    graph, root = Parser(text, tokenize(text)).parse()
    return graph.constants.get(root)


def expand(template: str, graph: Graph, *arguments: int) -> int:
    """Add one of gdcli's own formulas in a, b and c to a graph, applied to `arguments`."""
    return graph.insert_copy(*_parsed(template), dict(zip("abc", arguments, strict=False)))


@cache
def _parsed(template: str) -> tuple[Graph, int]:
    return Parser(template, tokenize(template), functions=OPERATIONS).parse()
