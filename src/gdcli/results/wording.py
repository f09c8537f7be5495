"""Every finding in words."""

from collections.abc import Iterable
from enum import Enum

from gdcli.formula.hints import Suspicion
from gdcli.problem.problem import Problem
from gdcli.results.sentences import written
from gdcli.verdict.finding import Caveat, Finding, Infeasibility, Outcome, Remark, Shape
from gdcli.verdict.proof import Certainty
from gdcli.verdict.terrain import Terrain

_BESIDE_A_GAP = (
    "It stalled at {at:point}, beside a jump or a hole in the function. The best value there is "
    "only approached, never reached."
)

SENTENCES: dict[Enum, str] = {
    Terrain.SMOOTH: "Found a smooth {minimum} at {at:point}.",
    Terrain.FLAT: "Found a flat {minimum} at {at:point}, checked in high precision.",
    Terrain.VALLEY: "Found a flat {minimum} at {at:point}. Other points are as good.",
    Terrain.KINK: "Found a {minimum} on a kink at {at:point}.",
    Terrain.BOUND: "Found a {minimum} on a bound at {at:point}.",
    Terrain.EDGE: "Found a {minimum} on the bound of the function's domain at {at:point}.",
    Terrain.SLOPE: "It stalled at {at:point}, where the function still {falls}.",
    Terrain.MAXIMUM: "It stopped at {at:point}, which is a {maximum}: the slope is 0 there too.",
    Terrain.SADDLE: (
        "It stopped at {at:point}, which is a saddle: level, yet it {falls} in one direction."
    ),
    Terrain.INFLECTION: (
        "It stopped at {at:point}, an inflection: level, yet it {falls} to one side."
    ),
    Terrain.PLATEAU: (
        "It stopped on a plateau at {at:point}: the function levels off without a {minimum}."
    ),
    Terrain.POLE: (
        "The function has no {floor}: it {falls} without limit at a pole near {at:point}."
    ),
    Terrain.NOISE: (
        "It stalled at {at:point}, where rounding errors swamp the formula. The best values may "
        "be a limit, such as 0 or infinity, that it cannot reach."
    ),
    Terrain.LIMIT: _BESIDE_A_GAP,
    Terrain.UNCONFIRMED: (
        "It stalled at {at:point}. Nothing better was found nearby, but the evidence is too "
        "short to call it a {minimum}."
    ),
    Terrain.DEGENERATE: (
        "It stalled at {at:point}, where some parameters have almost no effect, so a minimum "
        "cannot be confirmed. Drop a term from the model, or give --x0 or --fix."
    ),
    Terrain.CORNERED: (
        "It stopped at {at:point}, against the edge of the function's domain, and cannot see "
        "along it. Use variables in which --bounds can keep the function defined."
    ),
    Shape.STRICT: "Found a {minimum} at {at:point}, checked to second order.",
    Shape.FLAT: "Found a {minimum} at {at:point}, checked all around it.",
    Shape.VALLEY: "Found a flat {minimum} at {at:point}. Other points are as good.",
    Shape.KINK: "Found a {minimum} on a kink at {at:point}.",
    Shape.LEVEL: "Found a solution at {at:point}: every constraint holds. There may be others.",
    Shape.STATIONARY: (
        "It stopped at {at:point}, which is level along the constraints, yet no {minimum}."
    ),
    Shape.SLOPE: "It stalled at {at:point}, where the function still {falls}.",
    Shape.PLATEAU: (
        "It stopped on a plateau at {at:point}: the function levels off without a {minimum}."
    ),
    Shape.LIMIT: _BESIDE_A_GAP,
    Shape.POLE: "The function has no {floor}: it {falls} without limit near {at:point}.",
    Shape.UNCLEAR: (
        "It stalled at {at:point}, and cannot see around it to confirm a {minimum}. If the "
        "function ends there, keep it defined with --bounds."
    ),
    Infeasibility.CERTAIN: (
        "No point meets all the constraints, and that is certain. In conflict: {rows:list}. "
        "The nearest point is {at:point}."
    ),
    Infeasibility.LOCAL: (
        "No point was found that meets all the constraints. In conflict: {rows:list}. The nearest "
        "point is {at:point}. That is only local: another --x0 may find one."
    ),
    Infeasibility.UNSETTLED: (
        "No point was found that meets all the constraints. Unmet: {rows:list}. The nearest point "
        "is {at:point}. That is only local: they may hold elsewhere, or only in a limit."
    ),
    Outcome.STOPPED: "Interrupted at {at:point}, where the constraints may not hold yet.",
    Outcome.MATCHES_TARGET: "Found a minimum at {at:point}: the prediction matches the target.",
    Outcome.MATCHES_ROUNDED: (
        "Found a minimum at {at:point}: the prediction matches the target to {decimals} decimals."
    ),
    Outcome.MATCHES_ROWS: "Found a minimum at {at:point}: the model matches every row.",
    Outcome.WITHIN_PRECISION: (
        "Stopped by --precision at {at:point}, {distance:.2g} from a {minimum}."
    ),
    Outcome.OVERSHOT: "It overshot on the way.",
    Outcome.SPENT_BUDGET: (
        "It spent its budget and ended at {at:point}. Convergence is not checked."
    ),
    Outcome.OUT_OF_CYCLES: (
        "At the limit of --max-iter {cycles}, its last point, {at:point}, is short of a {minimum}."
    ),
    Outcome.CRAWLS: (
        "It stopped at {at:point}, short of a {minimum}: it crawls ever more slowly, at a pace "
        "that would not reach one by the limit of cycles. Give --max-iter to let it run on."
    ),
    Outcome.CYCLES: (
        "It overshoots for ever, swinging between points such as {before:point} and {at:point}."
    ),
    Outcome.NEVER_SETTLES: (
        "It overshoots and never settles: after {cycles:,} cycles it still swings."
    ),
    Outcome.BLOWS_UP: "It blows up: the rate is too large, so each step overshoots by more.",
    Outcome.NO_FLOOR: "The function has no {floor}: it {falls} without limit as {heading:heading}.",
    Outcome.SEPARATED: (
        "The data is separated: the model can predict some rows with certainty, so there is no "
        "finite best value for {names:list}. Drop a term or merge levels, or give --bounds."
    ),
    Outcome.COLLAPSED: (
        "The likelihood has no ceiling: it rises without limit as {names:list} collapses to 0 on a "
        "few rows, so this is no result. Share a width, drop a component, or give --bounds."
    ),
    Outcome.LEFT_DOMAIN: "It left the function's domain: at {at:point} it needs {step}.",
    Outcome.NO_GRADIENT: "The gradient is undefined at {at:point}.",
    Outcome.SHORT_STEP: "A step fell below --precision.",
    Outcome.NO_STEP: "Its steps no longer move it.",
    Outcome.INTERRUPTED: "Interrupted. The best point so far is {best:point}.",
    Remark.PLAIN_START: (
        "A fixed rate gets no searched start, so it began at {values:list}. --x0 sets another."
    ),
    Remark.THROWN_OUT: (
        "The rate is too large: it overshot the {minimum} by so much that it never came back."
    ),
    Remark.CHOSE_RATE: "No rate was given, so {method} chose {rate:g}.",
    Remark.CHOSE_SCHEDULE: (
        "No rate was given, so {method} chose {rate:g}, with --schedule exponential "
        "--decay {decay}."
    ),
    Remark.BEST_OF_STARTS: "It is the best of {minima} from {starts} starts.",
    Remark.ONLY_LOCAL: "It is only local.",
    Remark.BEGAN_ELSEWHERE: "The given start led nowhere, so this run began elsewhere.",
    Remark.SEARCHED_INSTEAD: "The given start led nowhere, so start values were searched for.",
    Remark.STOPPED_AT_ZERO: "Past 0, {names:list} would put a mean outside its range.",
    Remark.EQUAL_FIT: "An equivalent answer gives the same curve: {other:point}.",
    Remark.PROFILED_LOWER: "Profiling found this fit, which is better than the first.",
    Remark.BEST_FOUND: "It is the best found, by {found:,} of {descents:,} descents.",
    Certainty.PROVED: "It is the global {minimum}, proved to within {tolerance:.2g}.",
    Certainty.PROVED_LOWEST: "Its value is proved the best, to within {tolerance:.2g}.",
    Certainty.EXACT: "Found the global {minimum} at {at:point}, proved to within rounding.",
    Certainty.NONE_FEASIBLE: "It is proved that no point within the bounds is feasible.",
    Certainty.OUT_OF_EFFORT: (
        "It is not proved global: the true {minimum} may be better by up to {gap:.2g}. "
        "More effort may close that gap: try --proof-effort {effort:g}."
    ),
    Certainty.STUCK: (
        "It is not proved global: the true {minimum} may be better by up to {gap:.2g}, and more "
        "effort would not close that gap."
    ),
    Certainty.UNBOUNDED: (
        "It is not proved global: no {floor} could be put on the formula within these bounds, as "
        "happens near a pole or 0/0."
    ),
    Certainty.TOO_LARGE: "It is not proved global: the problem is too large for a proof.",
    Remark.MORE_BASINS: "Only the best {polished} basins were polished and listed.",
    Remark.NO_RATE_CONVERGED: (
        "No rate converged in time: raise --max-iter, or try another --method."
    ),
    Remark.TRAPPED_BY_ROUNDING: (
        "It is not a blow-up: the overshoot shrinks until rounding to {decimals} decimals traps "
        "the prediction. With --round none it converges."
    ),
    Remark.CUT_SHORT: "Interrupted. Of the best run so far:",
    Remark.MOVED_START: "The start was moved inside the bounds, for {names:list}.",
    Suspicion.EULER: "e is a variable here; Euler's number is exp(1).",
    Suspicion.CALL: "{left}{right} is one variable here, not {left}({right}).",
    Suspicion.PRODUCT: "{left}{right} is one variable here, not {left}*{right}.",
    Caveat.NO_SPARE_ROWS: "There are no spare rows, so the errors cannot be determined.",
    Caveat.HELD_BY_BOUND: "Held by a bound, with no error bar: {names:list}.",
    Caveat.HELD_BY_CONSTRAINT: "Held by a constraint or a bound, with no error bar: {names:list}.",
    Caveat.UNDETERMINED: "Not determined by the data: {names:list}.",
    Caveat.UNDETERMINED_HERE: "Not determined here: {names:list}.",
    Caveat.OPEN: "The data sets no {side} limit on {names:list}.",
    Caveat.SHARED_EDGE: (
        "There are no intervals, since {names:list} set that bound together. Write the model so "
        "that one parameter sets it, as x0 does in a*(x-x0)^1.5."
    ),
    Caveat.INFINITE_SLOPE: (
        "The model's slope is infinite at some row, so there are no error bars. To get the "
        "others', --fix the parameter that puts that row on the edge."
    ),
    Caveat.LOWER_ELSEWHERE: "It is only local: the fit is better near {at:point}.",
    Caveat.OVERDISPERSED: (
        "The counts are overdispersed: they vary {ratio:.3g} times as much as this loss assumes, "
        "so the errors are {factor:.2g} times too small. --loss quasi{family} allows for it."
    ),
    Caveat.SIGMA_IS_OFF: (
        "The reduced chi-square is {ratio:.3g}, far from 1, so --sigma is not the size of the "
        "scatter, and the error bars are {factor:.2g} times too {way}. If it gives only relative "
        "errors, use --weights with 1/sigma^2."
    ),
    Caveat.TOO_FAR: (
        "It is too far from the best fit for error bars: run longer, or use --method auto."
    ),
}


def in_words(findings: Iterable[Finding], problem: Problem | None = None) -> str:
    return written(SENTENCES, findings, problem)
