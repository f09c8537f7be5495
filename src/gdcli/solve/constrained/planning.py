"""Which methods can respect constraints, or do without a dense Hessian."""

from gdcli.problem.errors import InputError
from gdcli.problem.problem import Problem
from gdcli.solve.methods.constrained.interior_point import interior_point
from gdcli.solve.methods.table import METHODS, Method
from gdcli.solve.options import Options
from gdcli.solve.plan import Plan
lazy from gdcli.solve.methods.constrained.projected import projected_descent

_MOST_PROJECTIONS = 10_000  # cycles by default; each costs as much as a thousand plain ones


def own_plan(problem: Problem, plan: Plan) -> Plan | None:
    """The interior-point method, where it is the one to run."""
    if plan.method == "auto" or (plan.method == "newton" and problem.constraints is None):
        is_free = problem.constraints is None and problem.box is None
        name = "newton" if is_free else "interior-point"
        return plan._replace(method=name, steps=interior_point, stops_itself=True)
    return None


def projected(options: Options, plan: Plan) -> tuple[Method, Plan]:
    """Gradient descent, which is the one other method that can follow constraints."""
    if plan.method != "gd" or options.has_batches:
        culprit = "A minibatch" if options.has_batches else f"--method {plan.method}"
        raise InputError(
            f"{culprit} cannot follow --subject-to, only --bounds. Use the default method, or "
            "--lr alone for projected gradient descent."
        )
    if not (options.lr or options.sweep):
        raise InputError("With --subject-to, --method gd needs a rate: give --lr or --sweep.")
    method = METHODS["gd"]._replace(steps=projected_descent)
    return method, plan._replace(max_iter=options.max_iter or _MOST_PROJECTIONS)
