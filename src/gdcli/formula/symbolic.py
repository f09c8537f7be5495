"""An operation's code, from SymPy's `lambdify`, and its derivatives, from `diff`."""

import inspect

import sympy
from sympy.printing.str import StrPrinter

from gdcli.formula.operations import OPERATIONS


def code_and_slopes(name: str) -> tuple[str, list[str]]:
    operation, printer = OPERATIONS[name], _PrimitivePrinter()
    arguments = sympy.symbols("a b c")[: operation.arity]
    value = operation.value(*arguments)
    function = sympy.lambdify(
        arguments, value, modules=[{}], printer=printer, use_imps=False, docstring_limit=0
    )
    code = inspect.getsource(function).partition("return")[2].strip()
    if operation.is_shorthand:
        slopes = []
    elif operation.slopes:
        slopes = operation.slopes(*arguments)
    else:
        slopes = [value.diff(argument) for argument in arguments]
    return code, [printer.doprint(slope) for slope in slopes]


class _PrimitivePrinter(StrPrinter):  # type: ignore[misc, unused-ignore]
    """Calls primitives by their bare names, so that one code serves every kind of number."""

    def _print_Function(self, call: sympy.Expr) -> str:
        return f"{call.func.__name__.lower()}({self.stringify(call.args, ', ')})"

    def _print_Pow(self, power: sympy.Expr) -> str:
        if power.exp.is_Integer or power.exp in (sympy.S.Half, -sympy.S.Half):
            return str(super()._print_Pow(power))
        return f"pow({self.stringify(power.args, ', ')})"  # `**` would turn complex
