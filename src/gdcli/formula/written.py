"""A gradient written out for people, by SymPy."""

import re
from collections.abc import Sequence
from functools import cache

import sympy
from sympy.printing.str import StrPrinter

from gdcli.formula.graph import Graph
from gdcli.formula.operations import OPERATIONS, OPERATORS
from gdcli.formula.parser import expand
from gdcli.formula.rules import rule
from gdcli.formula.tokens import braced

# Past these a term's derivative is unreadable, and slow to write out.
_MAX_DEPTH, _MAX_SIZE = 24, 400
# Past these SymPy would work out integers of very many digits.
_MAX_INTEGER, _MAX_EXPONENT = 1e9, 12
_SIGNS = {"less": "<", "less_equal": "<=", "equal": "=="}
_DIGITS = 30  # more than a double has, so that 2*0.2*0.2 is written 0.08


def written_gradient(graph: Graph, root: int, variables: Sequence[str]) -> list[str | None]:
    """Each partial derivative as a formula, or None where it is too long to write out."""
    parts: dict[str, list[sympy.Expr]] = {name: [] for name in variables}
    too_long: set[str] = set()
    for term, sign in graph.operands(root, "add"):  # one by one, which keeps a long sum linear
        expression = _expression(graph, term)
        for name in graph.names(term):
            if expression is None:
                too_long.add(name)
            else:
                parts[name].append(sign * expression.diff(sympy.Symbol(name)))
    return [
        None if name in too_long else _Printer().doprint(sympy.Add(*parts[name]))
        for name in variables
    ]


def _expression(graph: Graph, root: int) -> sympy.Expr:
    built: dict[int, sympy.Expr] = {}
    depths: dict[int, int] = {}
    sizes: dict[int, int] = {}
    for node in graph.below(root):
        operation, arguments, label = graph.nodes[node]
        nests = operation not in ("add", "sub")
        depths[node] = nests + max((depths[a] for a in arguments), default=0)
        sizes[node] = 1 + sum(sizes[a] for a in arguments)
        if depths[node] > _MAX_DEPTH or sizes[node] > _MAX_SIZE:
            return None
        values = [built[argument] for argument in arguments]
        if operation == "name":
            built[node] = sympy.Symbol(label)
        elif operation == "number":
            built[node] = _number(graph.constants[node], label)
        elif operation == "pow":
            built[node] = _power(*values)
        elif operation == "where":
            built[node] = _Where(*values)
        else:
            function = (
                OPERATIONS[operation].value if operation in OPERATORS else _function(operation)
            )
            built[node] = function(*values)
    return built[root]


def _number(value: float, label: str) -> sympy.Expr:
    if label.isalpha():
        return sympy.pi if label == "pi" else sympy.E
    if value.is_integer() and abs(value) < _MAX_INTEGER:
        return sympy.Integer(value)
    return sympy.Float(label, _DIGITS)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """A power that SymPy will not work out as an integer of a billion digits."""
    if base is sympy.E:
        return _function("exp")(exponent)
    if exponent.is_Number and (base.is_Number or base.is_Mul or base.is_Pow):
        long_numbers = any(max(abs(n.p), n.q) > _MAX_INTEGER for n in base.atoms(sympy.Rational))
        if long_numbers or abs(exponent) > _MAX_EXPONENT:
            base = _function("")(base)  # prints as a pair of brackets
    return base**exponent


@cache
def _function(name: str) -> sympy.Expr:
    """A function that SymPy can derive but not rewrite, which can take it minutes when nested."""

    def fdiff(self: sympy.Expr, argindex: int = 1) -> sympy.Expr:
        if not name:
            return sympy.Integer(1)
        graph = Graph()
        slope = expand(rule(name).slopes[argindex - 1], graph, graph.name("a"), graph.name("b"))
        arguments = dict(zip(sympy.symbols("a b"), self.args, strict=False))
        return _expression(graph, slope).xreplace(arguments)

    return type(name, (sympy.Function,), {"fdiff": fdiff, "is_number": False})


class _Where(sympy.Function):  # type: ignore[misc, unused-ignore]
    is_number = False

    def _eval_derivative(self, symbol: sympy.Expr) -> sympy.Expr:
        condition, *branches = self.args
        first, second = (branch.diff(symbol) for branch in branches)
        return first if first == second else _Where(condition, first, second)


class _Printer(StrPrinter):  # type: ignore[misc, unused-ignore]
    def _print__Where(self, choice: sympy.Expr) -> str:
        condition, *branches = choice.args
        return f"if({self._condition(condition)}, {self.stringify(branches, ', ')})"

    def _condition(self, condition: sympy.Expr, within: bool = False) -> str:
        """Undoes `Graph.both`, `either` and `opposite`."""
        if condition.is_Number:
            return "0 < 1" if condition else "1 < 0"
        if not isinstance(condition, _Where):
            return str(self.stringify(condition.args, f" {_SIGNS[condition.func.__name__]} "))
        first, if_so, if_not = condition.args
        if (if_so, if_not) == (0, 1) and first.func.__name__ == "equal":
            return str(self.stringify(first.args, " != "))
        word, second = ("and", if_so) if if_not == 0 else ("or", if_not)
        text = f"{self._condition(first, True)} {word} {self._condition(second, True)}"
        return f"({text})" if within else text

    def _print_Float(self, number: sympy.Expr) -> str:
        return repr(float(number)).removesuffix(".0")

    def _print_Symbol(self, symbol: sympy.Expr) -> str:
        is_plain = re.sub(r"\[[-\d,]+\]$", "", symbol.name).isidentifier()
        return str(symbol.name) if is_plain else braced(symbol.name)

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"
