"""Each constraint at a solution: its slack, whether it binds, and its shadow price."""

import math
from typing import Any

import numpy as np

from gdcli.problem.space import vector
from gdcli.solve.solution import Solution
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram


def described_constraints(solved: Solution) -> list[dict[str, Any]]:
    """One for each that was typed. A chain or a family lists its `rows`, and sums them up."""
    constraints, duals = solved.problem.constraints, solved.duals
    assert constraints is not None
    count = len(constraints.is_equality)
    with np.errstate(all="ignore"):
        here = Iterate(NonlinearProgram(solved.oracle()), vector(solved.x))
        is_met = abs(here.rows) <= here.tolerance
    active = (duals.active if duals else is_met)[:count]
    slacks = np.where(constraints.is_equality, -abs(here.rows[:count]), -here.rows[:count])
    slacks = np.where(active, 0.0, slacks)
    multipliers = duals.multipliers[:count] if duals else np.full(count, np.nan)
    prices = 0.0 - solved.problem.factor * constraints.signs * multipliers
    rows = list(zip(slacks.tolist(), active.tolist(), prices.tolist(), strict=True))
    described = []
    for text, span in constraints.statements:
        part = slice(span.start, span.stop)
        entry = _entry(
            text, float(slacks[part].min()), bool(active[part].any()), prices[part].sum()
        )
        if len(span) > 1:
            entry["rows"] = [_entry(constraints.label(row), *rows[row]) for row in span]
        described.append(entry)
    return described


def _entry(text: str, slack: float, active: bool, price: float) -> dict[str, Any]:
    multiplier = float(price) if math.isfinite(price) else None
    return {"constraint": text, "slack": slack, "active": active, "multiplier": multiplier}
