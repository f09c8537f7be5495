"""One command's runs on one objective: single, compared or swept."""

import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gdcli.api.planning import make_plan, natural_rate, shortened
from gdcli.api.settings import Settings, Values, flag
from gdcli.core.loop import descend
from gdcli.core.objective import Objective
from gdcli.core.result import Result
from gdcli.core.trace import Observer
from gdcli.methods.table import METHODS
from gdcli.problem.space import Point

SWEEP_CYCLES = 10_000


@dataclass(frozen=True)
class Job:
    objective: Objective
    settings: Settings
    observer: Observer
    words: Sequence[str]  # the command line, less the options in `settings`

    def run(self, start: Point, trial_cycles: int | None = None) -> Result:
        """One run of the first method, at the first rate."""
        settings = self.settings
        name, rate = settings.methods[0], next(iter(settings.rates), None)
        plan = make_plan(self.objective, start, settings, name, rate)
        if trial_cycles:
            plan = shortened(plan, self.objective, trial_cycles)._replace(rows=settings.rows)
        result = descend(self.objective, start, plan, self.observer)
        if plan.chose:
            result.message += f" No rate was given, so {name} chose {plan.chose}."
        return result

    def changed(self, **changes: Any) -> Job:
        """The same with other options, less those that its method would refuse."""
        given = {**self.settings.given(), **changes}
        (method,) = Settings(method=given.get("method"), lr=given.get("lr")).methods
        if given.get("method") or changes.keys() & {"method"}:
            others = set().union(*(m.options() for m in METHODS.values()))
            given = {k: v for k, v in given.items() if k not in others - METHODS[method].options()}
        return replace(self, settings=Settings(**given))

    def quiet(self) -> Job:
        return replace(self, observer=self.observer._replace(rows=None))

    def split(self) -> list[Job]:
        """One job for each method and rate."""
        settings = self.settings
        if len(settings.methods) == 1 and len(settings.rates) <= 1:
            return [self]
        rates: Sequence[Values | None] = settings.rates or (None,)
        return [
            self.changed(method=name if settings.method else None, lr=rate)
            for name in settings.methods
            for rate in (rates if "lr" in METHODS[name].options() else [None])
        ]

    def sweep(self, start: Point) -> Result:
        """Rates by orders of magnitude, then ever closer around the best."""
        results: dict[float, Result] = {}

        def attempt(rates: Iterable[float]) -> float:
            for rate in (float(f"{rate:.2g}") for rate in rates):
                if rate not in results and not was_interrupted(results.values()):
                    job = self.changed(lr=rate, sweep=False)
                    results[rate] = job.run(start, None if self.settings.max_iter else SWEEP_CYCLES)
            winner = best_of(list(results.values()))
            return next(rate for rate, result in results.items() if result is winner)

        guess = natural_rate(self.objective, start, METHODS[self.settings.methods[0]])
        middle = round(math.log10(guess))
        best = attempt(10.0**power for power in range(middle - 3, middle + 3))
        best = attempt([best * share for share in (0.2, 0.5, 2, 5)])
        for sides in ((-1, 1), (1,), (-1, 1)):  # halfway to the rates on either side
            rates = sorted(results)
            beside = (rates[min(max(rates.index(best) + s, 0), len(rates) - 1)] for s in sides)
            best = attempt([math.sqrt(best) * math.sqrt(other) for other in beside])
        for rate, result in results.items():
            result.pace = _pace(result, rate == best)
        swept = compared([results[rate] for rate in sorted(results)])
        if swept.status == "max_iter":
            swept.message += (
                " No rate converged in time: raise --max-iter, or try another --method."
            )
        return swept

    def command(self) -> str:
        words = ["gdcli", *self.words]
        for name, value in self.settings.given().items():
            for item in value if isinstance(value, list | tuple) else [value]:
                words += [flag(name)] if item is True else [flag(name), spelled(item)]
        return shlex.join(words)


def spelled(value: Values | Any) -> str:
    """A value as the command line takes it."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={spelled(item)}" for name, item in value.items())
    if isinstance(value, tuple | list):
        return ":".join("" if side is None else spelled(side) for side in value)
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def was_interrupted(results: Iterable[Result]) -> bool:
    return any(result.status == "interrupted" for result in results)


def best_of(results: Sequence[Result]) -> Result:
    """The lowest successful run; among equally low ones, the one that took the fewest cycles."""
    successes = [result for result in results if result.exit_code == 0]
    if not successes:
        return min(results, key=lambda result: result.loss)
    lowest = min(successes, key=lambda result: result.loss)
    objective = lowest.objective
    drop = abs(objective.value(objective.point(list(lowest.start.values()))) - lowest.loss)
    level = lowest.loss + 1e-12 * abs(lowest.loss) + 1e-20 * drop
    equals = [result for result in successes if result.loss <= level]
    return min(equals, key=lambda result: (not result.converged, result.cycle or 0))


def compared(results: list[Result]) -> Result:
    best = replace(best_of(results), runs=results)
    return interrupted(best) if was_interrupted(results) else best


def interrupted(result: Result) -> Result:
    message = f"Interrupted. Of the best run so far: {result.message}"
    if result.status == "interrupted":
        return result
    return replace(result, status="interrupted", message=message)


def _pace(result: Result, is_best: bool) -> str:
    if result.converged and is_best:
        return "fastest"
    if result.status in ("diverged", "undefined"):
        return "divergent"
    astray = result.status in ("oscillating", "not_a_minimum")
    return "overshooting" if result.overshot or astray else "slow"
