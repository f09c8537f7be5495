"""Tune the parameters of a program whose output is noisy."""

import os
import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from gdcli.api.checks import check, check_count, choose, several
from gdcli.api.options import checked_options
from gdcli.data.overlap import refuse_overlap
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import Parameters, Values
from gdcli.problem.problem import Problem
from gdcli.results.trace_file import observing
from gdcli.results.tuning import Tuning, tuning_of
from gdcli.solve.methods.calibration import check_budget
from gdcli.solve.options import Bounds, Path, RowsShown
from gdcli.tuning.experiment import ProgramExperiment
from gdcli.tuning.journal import open_journal
from gdcli.tuning.parameters import Parameter, read_parameters
from gdcli.tuning.program import LARGEST, Function, Program
from gdcli.tuning.search_space import LatestOutput, SearchSpace
from gdcli.tuning.session import Session

MAX_JOBS = 256


def tune(
    program: Sequence[str] | Callable[..., float],
    *,
    bounds: Bounds,
    budget: int = 200,
    x0: Values | None = None,
    method: str | None = None,
    maximize: bool = False,
    target: float | None = None,
    integer: str | Sequence[str] = (),
    log: str | Sequence[str] = (),
    jobs: int = 1,
    timeout: float | None = None,
    journal: Path | None = None,
    seed: int = 0,
    rows: RowsShown = None,
    trace: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Tuning:
    """Tune a command, as a list of words with {name} for each value, or a function of the names."""
    if not bounds:
        raise InputError("Give --bounds for each parameter, as in --bounds gain=0:5.")
    options = checked_options(
        method="spsa", bounds=bounds, x0=x0, budget=budget, seed=seed, rows=rows
    )
    bounds, budget, seed = options.bounds or {}, int(budget), options.seed
    for option, names in (("--integer", integer), ("--log", log)):
        Parameters(tuple(bounds)).require(option, several(names))
    parameters = read_parameters(bounds, several(integer), several(log))
    method = _method(method, target, maximize, len(parameters))
    check_budget(budget, len(parameters))
    check_count("--jobs", jobs, least=1)
    check("--jobs", jobs, below=MAX_JOBS + 1)
    check("--timeout", timeout, above=0, below=1e8)
    start, runner = _start(x0, parameters), _runner(program, list(bounds), timeout)
    refuse_overlap(reads=runner.files(), writes=[journal, trace])
    if journal and runner.command[0].endswith("<lambda>"):
        raise InputError("A journal knows a function by its name, which a lambda lacks.")
    space, factor = SearchSpace.of(parameters), -1.0 if maximize else 1.0
    problem = Problem(space, LatestOutput(), space.box, factor=factor, offset=target or 0.0)
    run: dict[str, object] = {
        "command": runner.command,
        "parameters": parameters,
        "x0": start,
        "method": method,
    }
    run |= {"maximize": maximize, "target": target, "budget": budget, "jobs": jobs, "seed": seed}
    with (
        observing(trace, None) as observer,
        open_journal(journal, run) as kept,
        ThreadPoolExecutor(jobs) as pool,
        closing(runner),
    ):
        experiment = ProgramExperiment(problem, runner, kept, budget, jobs, pool, progress)
        session = Session(experiment, method, seed)
        session.run(start, rows, observer)
        pool.shutdown(wait=False, cancel_futures=True)
    typed = getattr(program, "__name__", "") if callable(program) else shlex.join(map(str, program))
    return replace(tuning_of(session), typed=typed)


def _method(method: str | None, target: float | None, maximize: bool, parameters: int) -> str:
    if target is None:
        if method == "rm":
            raise InputError("--method rm finds where the output has a given value: give --target.")
        choose("--method", method or "spsa", ("spsa", "kw", "sf"))
        return method or "spsa"
    check("--target", target, above=-LARGEST, below=LARGEST)
    if maximize or method not in (None, "rm"):
        raise InputError("--target uses Robbins–Monro: drop --maximize and --method.")
    if parameters > 1:
        raise InputError("--target sets one parameter, and --bounds names several.")
    return "rm"


def _start(x0: Values | None, parameters: list[Parameter]) -> dict[str, float]:
    start = Parameters(tuple(parameter.name for parameter in parameters)).given("--x0", x0)
    for name, low, high, *_ in parameters:
        if name in start and not low <= start[name] <= high:
            raise InputError(f"--x0 puts {name} at {start[name]:g}, outside {low:g}:{high:g}.")
    return start


def _runner(
    program: Sequence[str] | Callable[..., float], names: list[str], timeout: float | None
) -> Program | Function:
    if callable(program):
        if timeout:
            raise InputError("A timeout applies to a command, not to a function.")
        return Function(program)
    if isinstance(program, str) or not program:
        raise InputError("Give the program and its arguments as separate words, after --.")
    return Program([os.fspath(word) for word in program], names, timeout)
