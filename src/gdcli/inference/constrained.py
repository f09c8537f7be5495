"""The directions in which binding constraints leave a fit's parameters free."""

import numpy as np

from gdcli.problem.linearization import Linearization, Modes
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import TINY, Array, Flags
from gdcli.steps.constrained.descent import balance
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram

_REPEATED = 1e-10  # a singular value of rows of length 1: one row says what others do
_FIXED = 1e-10  # a parameter with so small a share of the free directions has none
_PUSHES = 1e-11  # a multiplier below this, in the problem's units, may be a rounded 0


def free_modes(oracle: Oracle, x: Array, linear: Linearization) -> tuple[Modes, Flags]:
    """The modes of the fit along the rows that bind, and which parameters those hold fast."""
    with np.errstate(all="ignore"):
        here = Iterate(NonlinearProgram(oracle), x)
        if not here.is_defined:
            return linear.modes(), np.zeros(len(x), bool)
        forces = balance(here).downhill.multipliers * here.norms / here.scales.unit
    lengths = np.where(linear.lengths > TINY, linear.lengths, 1)
    normals = here.jacobian.dense()[here.program.is_equality | (forces > _PUSHES)] / lengths
    normals /= np.maximum(np.hypot.reduce(normals, axis=1, keepdims=True, initial=0), TINY)
    _, spread, directions = np.linalg.svd(normals)
    free = directions[np.count_nonzero(spread > _REPEATED) :].T
    held = np.asarray(np.hypot.reduce(free, axis=1, initial=0) < _FIXED)
    free[held] = 0
    left, singular, right = np.linalg.svd(linear.triangle / lengths @ free, full_matrices=False)
    return Modes(singular, linear.projected @ left, free @ right.T / lengths[:, None]), held
