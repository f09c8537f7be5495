"""How the output changes along each parameter, with the others as they are in the result."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from gdcli.problem.space import Array
from gdcli.tuning.ledger import Ledger
from gdcli.tuning.parameters import Choice, Domain, Parameter, Setting
from gdcli.tuning.surrogate.cube import Cube
from gdcli.tuning.surrogate.exploration import spread_out
from gdcli.tuning.surrogate.model import Kind, Model
from gdcli.tuning.surrogate.record import Record

_MOST_ROWS = 200
_POINTS = 41  # along a slice
_DOUBT = 2  # deviations, to each side
_UNEXPLAINED = 0.6  # of the outputs' variance: a model that leaves more may be fitting noise


class Slice(NamedTuple):
    member: Parameter | Choice
    at: list[float | str]
    outputs: Array  # the lower edge, the prediction and the upper edge
    effect: float  # how far the prediction ranges, on the model's scale


def slices(ledger: Ledger, domain: Domain, result: Setting) -> list[Slice]:
    """None from fewer runs than a straight slope along each parameter needs."""
    cube = Cube(domain)
    record = Record(cube)
    for setting, value, _ in ledger.runs:
        record.add(setting, value)
    if len(record.working) < min(cube.size + 2, domain.setting_count):
        return []
    with threadpool_limits(1):
        if record.is_noisy:
            rows = record.by_run().thinned(_MOST_ROWS)
        else:
            rows = spread_out(record.by_site(), _MOST_ROWS)
        model = Model(rows, cube.is_number / 2, Kind(is_local=False, is_noisy=record.is_noisy))
        found = [_slice(model, cube, member, result, ledger) for member in domain.members]
    values = model.process.sample.values
    is_chance = record.is_noisy and np.mean(model.misses**2) > _UNEXPLAINED * values.var()
    return [each._replace(effect=0.0) for each in found] if is_chance or not values.any() else found


def _slice(
    model: Model, cube: Cube, member: Parameter | Choice, result: Setting, ledger: Ledger
) -> Slice:
    at: list[float | str]
    if isinstance(member, Choice):
        at = [*member.levels]
    else:
        at = [*dict.fromkeys(member.at(step / (_POINTS - 1)) for step in range(_POINTS))]
    points = model.placed(np.array([cube.point(result | {member.name: value}) for value in at]))
    mean, variance = model.process.predict(points)
    edges = mean + _DOUBT * np.sqrt(variance) * [[-1], [0], [1]]
    outputs = ledger.scale.factor * model.unwarped(edges) + ledger.scale.offset
    return Slice(member, at, outputs, float(np.ptp(mean)))
