"""Is this the best fit nearby? The evidence is the Jacobian, and the curvature it leaves out."""

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.space import vector
from gdcli.verdict.differences import as_if_smooth, is_bowl_by_differences
from gdcli.verdict.terrain import Inspection, Terrain
lazy from gdcli.verdict.corners import formula_near_corners
lazy from gdcli.verdict.examination import examine
lazy from gdcli.verdict.redundancy import is_redundant


def inspect_fit(oracle: Oracle, here: Sample, model: Quadratic | None) -> Inspection:
    objective, x = oracle.objective, vector(here.x)
    assert isinstance(objective, FitObjective)
    size, free = vector(oracle.size(x)), ~np.asarray(oracle.held(here))
    inspection = as_if_smooth(oracle, here, model) if model else Inspection(Terrain.CORNERED)
    if not inspection.is_minimum and (formula := formula_near_corners(objective, x, size)):
        inspection = examine(oracle, formula, x)
    is_valley = inspection.is_minimum and model is not None and model.valley
    if is_valley and not is_redundant(objective, x, size, free):
        inspection = Inspection(Terrain.DEGENERATE)
    if inspection.terrain is Terrain.DEGENERATE and is_bowl_by_differences(oracle, here):
        inspection = Inspection(Terrain.SMOOTH)  # as at a = 0, where a^2*x meets falling data
    is_noise = (inspection.is_minimum or is_valley) and objective.is_noise(x)
    return Inspection(Terrain.NOISE) if is_noise else inspection
