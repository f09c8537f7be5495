"""Tokens to a graph, by operator precedence. The text is never evaluated as Python."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import count
from typing import NamedTuple

from gdcli.formula.graph import REDUCTIONS, Graph, Node
from gdcli.formula.operations import ALIASES, OPERATIONS
from gdcli.formula.rules import rule
from gdcli.formula.source import QUOTED, RELATIONS, Scope, Source
from gdcli.formula.tokens import tokenize
from gdcli.problem.errors import InputError, quoted

MAX_NESTING = 1_000
MAX_INDEX_NESTING = 20  # sums, indices and the arguments of --let are read by recursion
MAX_STEPS = 1_000_000  # only definitions that build on each other can reach it

_INFIX = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow"}
_PRECEDENCE = {"(": 0, "or": 1, "and": 2, **dict.fromkeys(RELATIONS, 3)}
_PRECEDENCE |= {"add": 4, "sub": 4, "mul": 5, "div": 5, "neg": 6, "pow": 7}
_COMPARED = {
    "<": "less(a, b)",
    "<=": "less_equal(a, b)",
    ">": "less(b, a)",
    ">=": "less_equal(b, a)",
    "=": "equal(a, b)",
    "!=": "where(equal(a, b), 0, 1)",
}
_ARGUMENTS = {0: "no index", 1: "one argument", 2: "two arguments", 3: "three arguments"}
_SQUARE_BRACKET = "Group with round brackets, and name a column in braces, as in {Time (s)}."
_MISPLACED = {
    "number": "An operator is missing before this number.",
    ",": "Unexpected comma. Write decimals with a point, as in 0.5.",
    "..": "A range belongs in a sum, as in sum(x[i], i=1..n), or after for in a constraint.",
    "[": _SQUARE_BRACKET,
    "]": "This bracket closes nothing.",
}
_serial = count()  # keeps apart the indices that have the same name

type Bound = Mapping[str, int]  # the indices and parameters in force, and their nodes


class Range(NamedTuple):
    """The nodes of i=1..n."""

    variable: int
    first: int
    last: int


class _Operand(NamedTuple):
    node: int
    start: int  # the position of its first token
    is_condition: bool = False
    last_side: int | None = None  # of a comparison that a chain such as a < b < c may go on from


class _Pending(NamedTuple):
    operation: str  # a key of _PRECEDENCE
    position: int
    function: str = ""  # the function that a bracket belongs to
    arguments: int = 1


def expression(source: Source, span: range, bound: Bound, depth: int = 0) -> int:
    reader = _Reader(source, span, bound, depth)
    operand = reader.read()
    if operand.is_condition and (equals := source.split(span, ("=",)))[1:]:
        raise source.refuse(equals[0].stop, "This is an equation. Give the expression alone.")
    return reader.number(operand)


def condition(source: Source, span: range) -> int:
    reader = _Reader(source, span, {}, 0)
    return reader.condition(reader.read())


def ranges(
    source: Source, spans: list[range], bound: Bound, depth: int = 0
) -> tuple[list[Range], Bound]:
    """Each may use the indices before it. Also gives `bound` with the new indices."""
    found: list[Range] = []
    for span in spans:
        ends = source.split(span[2:], ("..",))
        if [source.kind(position) for position in span[:2]] != ["name", "="] or len(ends) != 2:
            raise source.refuse(span.start, "A range such as i=1..n must stand here.")
        name = source.tokens[span.start].text
        if name in bound:
            raise source.refuse(
                span.start, f"{name} is in use already. Give this index another name."
            )
        first, last = (expression(source, end, bound, depth + len(found) + 1) for end in ends)
        label = f"{name} {next(_serial)}"
        index = source.graph.placed(Node("index", (), label), source.place(span.start))
        found.append(Range(index, first, last))
        bound = {**bound, name: index}
    return found, bound


class _Reader:
    """The shunting-yard algorithm, so that no depth of brackets meets a recursion limit."""

    def __init__(self, source: Source, span: range, bound: Bound, depth: int) -> None:
        self.source, self.span, self.bound, self.depth = source, span, bound, depth
        self.tokens, self.graph, self.refuse = source.tokens, source.graph, source.refuse
        self.position = span.start
        self.operands: list[_Operand] = []
        self.pending: list[_Pending] = []
        self.brackets: list[_Pending] = []

    def read(self) -> _Operand:
        if not self.tokens:
            raise InputError("The formula is empty.")
        if self.depth > MAX_INDEX_NESTING:
            message = f"Sums and indices nest deeper than the limit of {MAX_INDEX_NESTING}."
            raise self.refuse(self.position, message)
        wants_operand = True
        while self.position < self.span.stop:
            if not wants_operand and self._begins_value():
                self._implied_product()
                wants_operand = True
            wants_operand = self._operand() if wants_operand else self._operator()
            self.position += 1
        if wants_operand and self.span.stop < len(self.tokens):
            raise self._missing_value()
        if wants_operand:
            raise self.refuse(self.position, "The formula ends too early.")
        self._reduce("or")
        if self.pending:
            raise self.refuse(self.pending[-1].position, "This bracket is never closed.")
        return self.operands[0]

    def number(self, operand: _Operand) -> int:
        if operand.is_condition:
            message = "A condition has no value of its own. Write if(condition, a, b)."
            raise self.refuse(operand.start, message)
        return operand.node

    def condition(self, operand: _Operand) -> int:
        if not operand.is_condition:
            raise self.refuse(operand.start, "A condition such as x < 1 must stand here.")
        return operand.node

    def _begins_value(self) -> bool:
        return self.source.kind(self.position) in ("name", "braced", "(") and not self._is_joint()

    def _is_joint(self) -> bool:
        kind, text, *_ = self.tokens[self.position]
        return kind == "name" and text in ("and", "or") and self.source.has_conditions

    def _operand(self) -> bool:
        """Read a token where a value must begin. True if one is still wanted."""
        token = self.tokens[self.position]
        if token.kind == "(":
            self._open(_Pending("(", self.position))
        elif token.kind == "-":
            self.pending.append(_Pending("neg", self.position))
        elif token.kind == "number":
            self._push(self.graph.number(float(token.text)), self.position, self.position)
            return False
        elif token.kind in ("name", "braced"):
            return self._name()
        elif token.kind == "[":
            raise self.refuse(self.position, _SQUARE_BRACKET)
        elif token.kind != "+":
            raise self._missing_value()
        return True

    def _name(self) -> bool:
        start, (kind, name, *_) = self.position, self.tokens[self.position]
        if name in self.source.scope.definitions and name not in self.bound:
            node = self._defined(name)
        elif self.source.following[start] == "[":
            indices = tuple(self._listed())
            node = self.graph.placed(Node("element", indices, name), self.source.place(start))
        elif kind == "braced" or not self.source.is_call(start):
            node = self._value_of(name, may_be_constant=kind == "name")
        elif name in REDUCTIONS:
            node = self._reduction(name)
        else:
            self.position += 1
            self._open(_Pending("(", start, name))
            return True
        self._push(node, start, start)
        return False

    def _value_of(self, name: str, may_be_constant: bool) -> int:
        if name in self.bound:
            return self.bound[name]
        if name in self.source.scope.fixed:
            return self.graph.number(self.source.scope.fixed[name])
        if may_be_constant and name in self.source.constants:
            return self.graph.number(self.source.constants[name], name)
        return self.graph.placed(Node("name", (), name), self.source.place(self.position))

    def _spans(self) -> list[range]:
        """The parts in the bracket after a name. Reading goes on behind it."""
        spans = self.source.arguments(self.position + 1)
        self.position = spans[-1].stop
        return spans

    def _listed(self) -> list[int]:
        return [expression(self.source, span, self.bound, self.depth + 1) for span in self._spans()]

    def _defined(self, name: str) -> int:
        start, following = self.position, self.source.following[self.position]
        graph, root, parameters = self.source.scope.definitions[name]
        has_bracket = following == "[" or (following == "(" and bool(parameters))
        arguments = self._listed() if has_bracket else []
        if len(arguments) != len(parameters):
            wanted = _ARGUMENTS.get(len(parameters), f"{len(parameters)} arguments")
            raise self.refuse(start, f"As --let defines it, {name} takes {wanted}.")
        # A part may speak of the indices of the sum that it is used in.
        names = {
            one: n for one, n in self.bound.items() if self.graph.nodes[n].operation == "index"
        }
        names |= zip(parameters, arguments, strict=True)
        node = self.graph.insert_copy(graph, root, names)
        if len(self.graph.nodes) > MAX_STEPS:
            raise self.refuse(start, f"The formula has more than the limit of {MAX_STEPS:,} steps.")
        return node

    def _reduction(self, name: str) -> int:
        start = self.position
        term, *spans = self._spans()
        if not spans:
            raise self.refuse(start, f"{name} needs a range, as in {name}(x[i], i=1..n).")
        found, bound = ranges(self.source, spans, self.bound, self.depth)
        node = expression(self.source, term, bound, self.depth + len(found))
        for one in reversed(found):
            node = self.graph.placed(Node(name, (node, *one)), self.source.place(start))
        return node

    def _operator(self) -> bool:
        """Read a token after a value. True if another value is wanted."""
        token = self.tokens[self.position]
        if token.kind in _INFIX or token.kind in RELATIONS or token.kind == "name":
            operation = _INFIX.get(token.kind, token.text)
            if operation != "pow":  # which groups from the right
                self._reduce(operation)
            self.pending.append(_Pending(operation, self.position))
            return True
        if token.kind == "raised":
            base = self.operands.pop()
            power = self.graph.apply("pow", self.number(base), self.graph.number(float(token.text)))
            self._push(power, base.start, self.position)
            return False
        self._reduce("or")
        if token.kind == ")":
            self._close()
            return False
        if token.kind == "," and self.pending and self.pending[-1].function:
            self.pending[-1] = self.pending[-1]._replace(arguments=self.pending[-1].arguments + 1)
            return True
        raise self.refuse(self.position, _MISPLACED[token.kind])

    def _within_if(self) -> bool:
        return any(bracket.function == "if" for bracket in self.brackets)

    def _implied_product(self) -> None:
        """Multiply neighbours, unless people would read them in two ways (1/2x, e^2x)."""
        token, previous = self.tokens[self.position], self.tokens[self.position - 1]
        right = len(self.operands) - 1
        for pending in reversed(self.pending):
            if pending.operation == "neg":
                continue
            if pending.operation not in ("div", "pow"):
                break
            right -= 1
            left = self.operands[right]
            set_apart = token.kind == "(" or token.start > previous.end
            plain_power = previous.kind == "number" and not self._is_typed_constant(left)
            if pending.operation == "div" or not (plain_power and set_apart):
                raise self._two_readings(left, pending)
        self._reduce("mul")
        self.pending.append(_Pending("mul", self.position))

    def _is_typed_constant(self, operand: _Operand) -> bool:
        """Giving a name a value does not change how the formula reads."""
        if operand.node not in self.graph.constants:
            return False
        names = {token.text for token in self.tokens[operand.start : self.position]}
        return names.isdisjoint({*self.source.scope.fixed, *self.source.scope.definitions})

    def _two_readings(self, left: _Operand, pending: _Pending) -> InputError:
        text, token = self.source.text, self.tokens[self.position]
        middle = self.tokens[pending.position].end
        first = text[self.tokens[left.start].start : middle].strip()[-QUOTED:]
        second = text[middle : token.start].strip()[-QUOTED:]
        whole = token.kind != "(" and self.source.following[self.position] not in ("(", "[")
        third = token.text[:QUOTED] if whole else "(...)"
        readings = f"({first}{second})*{third} or {first}({second}*{third})"
        return self.refuse(self.position, f"This can be read in two ways. Write {readings}.")

    def _open(self, bracket: _Pending) -> None:
        if len(self.brackets) == MAX_NESTING:
            message = f"Brackets nest deeper than the limit of {MAX_NESTING:,}."
            raise self.refuse(self.position, message)
        self.brackets.append(bracket)
        self.pending.append(bracket)

    def _close(self) -> None:
        if not self.pending:
            raise self.refuse(self.position, "This bracket closes nothing.")
        self.brackets.pop()
        bracket = self.pending.pop()
        arguments = [self.operands.pop() for _ in range(bracket.arguments)][::-1]
        if bracket.function:
            self._push(self._call(bracket, arguments), bracket.position, bracket.position)
        else:
            self.operands.append(arguments[0]._replace(start=bracket.position, last_side=None))

    def _call(self, bracket: _Pending, operands: list[_Operand]) -> int:
        name = (
            "where" if bracket.function == "if" else ALIASES.get(bracket.function, bracket.function)
        )
        arity = OPERATIONS[name].arity
        if len(operands) != arity and not (name in ("min", "max") and len(operands) > arity):
            raise self.refuse(bracket.position, f"{bracket.function} takes {_ARGUMENTS[arity]}.")
        first = (self.condition if bracket.function == "if" else self.number)(operands[0])
        arguments = [first, *map(self.number, operands[1:])]
        while len(arguments) > arity:
            arguments[-2:] = [self.graph.apply(name, *arguments[-2:])]
        if OPERATIONS[name].is_shorthand:
            return expand(rule(name).code, self.graph, *arguments)
        return self.graph.apply(name, *arguments)

    def _reduce(self, operation: str) -> None:
        """Carry out what binds at least as tightly as `operation`."""
        while self.pending and _PRECEDENCE[self.pending[-1].operation] >= _PRECEDENCE[operation]:
            pending, right = self.pending.pop(), self.operands.pop()
            if pending.operation == "neg":
                node = self.graph.apply("neg", self.number(right))
                self._push(node, pending.position, pending.position)
            elif pending.operation in OPERATIONS:
                left = self.operands.pop()
                node = self.graph.apply(pending.operation, self.number(left), self.number(right))
                self._push(node, left.start, pending.position)
            else:
                self.operands.append(self._logic(pending.operation, self.operands.pop(), right))

    def _logic(self, operation: str, left: _Operand, right: _Operand) -> _Operand:
        if operation in ("and", "or"):
            join = self.graph.both if operation == "and" else self.graph.either
            return _Operand(join(self.condition(left), self.condition(right)), left.start, True)
        side = self.number(left) if left.last_side is None else left.last_side
        node = expand(_COMPARED[operation], self.graph, side, self.number(right))
        if left.is_condition:
            node = self.graph.both(left.node, node)
        return _Operand(node, left.start, True, right.node)

    def _push(self, node: int, start: int, position: int) -> None:
        value = self.graph.constants.get(node, 0.0)
        if not math.isfinite(value) and not self._within_if():  # whose branch may not be taken
            fault = (
                "not a real number"
                if math.isnan(value)
                else "too large: the limit is about 1.8e308"
            )
            raise self.refuse(position, f"This constant is {fault}.")
        self.operands.append(_Operand(node, start))

    def _missing_value(self) -> InputError:
        sign = quoted(self.tokens[self.position].text)
        return self.refuse(self.position, f"A number or a name must come before {sign}.")


def constant(text: str, fixed: Mapping[str, float] | None = None) -> float | None:
    """The value of a formula such as pi/2, or None if it has a variable."""
    source = Source(text, tokenize(text), Scope(fixed=fixed or {}))
    return source.graph.constants.get(expression(source, source.whole, {}))


def expand(template: str, graph: Graph, *arguments: int) -> int:
    """Add one of gdcli's own formulas in a, b and c to a graph, applied to `arguments`."""
    return graph.insert_copy(*_parsed(template), dict(zip("abc", arguments, strict=False)))


@cache
def _parsed(template: str) -> tuple[Graph, int]:
    source = Source(template, tokenize(template), Scope(functions=OPERATIONS))
    return source.graph, expression(source, source.whole, {})
