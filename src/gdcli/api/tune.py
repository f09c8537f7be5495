"""Tune the parameters of a program whose runs are dear, and may be noisy."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing

from gdcli.api.checks import check, check_count, choose, several
from gdcli.api.options import checked_options
from gdcli.data.files.overlap import refuse_overlap
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import Parameters
from gdcli.results.trace_file import observing
from gdcli.results.tuning import Tuning, tuning_of
from gdcli.solve.methods.stochastic.calibration import check_budget, least_budget
from gdcli.solve.options import Bounds, Path, RowsShown
from gdcli.tuning.fingerprints import Fingerprints
from gdcli.tuning.journal import Subject, open_journal
from gdcli.tuning.ledger import Ledger, Scale
from gdcli.tuning.parameters import Domain, read_choices, read_parameters, read_start
from gdcli.tuning.running.executors import MAX_JOBS, Local
from gdcli.tuning.running.outcome import LARGEST
from gdcli.tuning.running.program import Function, Program, Runner, check_placeholders, files_named
lazy from gdcli.tuning.approximation.session import Session
lazy from gdcli.tuning.running.cluster import Cluster
lazy from gdcli.tuning.surrogate.loop import search_by_model

_MOST_MODELLED = 100  # parameters


def tune(
    program: Sequence[str] | Callable[..., float],
    *,
    bounds: Bounds | None = None,
    choice: Mapping[str, Iterable[object]] | None = None,
    budget: int = 200,
    x0: float | Mapping[str, object] | None = None,
    method: str | None = None,
    maximize: bool = False,
    target: float | None = None,
    integer: str | Sequence[str] = (),
    log: str | Sequence[str] = (),
    metric: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    journal: Path | None = None,
    accept_changes: bool = False,
    seed: int = 0,
    rows: RowsShown = None,
    trace: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Tuning:
    """Tune a command, as a list of words with {name} for each value, or a function of the names."""
    options = checked_options(method="spsa", bounds=bounds, budget=budget, seed=seed, rows=rows)
    domain = _domain(options.bounds or {}, choice or {}, several(integer), several(log))
    budget, seed, given = int(budget), options.seed, read_start(x0, domain)
    method = _method(method, target, maximize, domain, budget)
    check_count("--jobs", jobs, least=1)
    check("--jobs", jobs, below=MAX_JOBS + 1)
    runner = _runner(program, domain, timeout, metric)
    reads = [] if isinstance(runner, Function) else files_named(runner.command, domain.labels)
    refuse_overlap(reads=reads, writes=[journal, trace])
    if journal and runner.command[0].endswith("<lambda>"):
        raise InputError("A journal knows a function by its name, which a lambda lacks.")
    if accept_changes and not journal:
        raise InputError("--accept-changes has no effect without --journal.")
    with ExitStack() as stack:
        observer = stack.enter_context(observing(trace, None))
        executor = (
            Local(runner, jobs or 1) if scheduler is None else Cluster(runner, scheduler, jobs)
        )
        stack.enter_context(closing(executor))
        start, kept = domain.completed(given), None
        if journal is not None:
            subject = Subject(runner.command, metric, maximize, target)
            files = Fingerprints(runner, domain, executor.jobs)
            opening = open_journal(journal, subject, domain, start, files, accept_changes)
            kept = stack.enter_context(opening)
            start = domain.completed(kept.start | given)
        scale = Scale(-1.0 if maximize else 1.0, target or 0.0)
        ledger = Ledger(executor, kept, budget, scale, progress)
        left = budget - ledger.resumed
        if method == "rm" or (method != "model" and left >= least_budget(len(domain.numbers))):
            search = Session(ledger, domain, start, method, seed).run(rows, observer)
        else:
            search = search_by_model(ledger, domain, start, seed, rows, observer)
            search.method = search.method if left > 0 else method
    return tuning_of(search, domain, runner.command)


def _domain(
    bounds: Bounds, choice: Mapping[str, Iterable[object]], integer: list[str], log: list[str]
) -> Domain:
    if not bounds and not choice:
        raise InputError("Give --bounds or --choice for each parameter, as in --bounds gain=0:5.")
    for option, names in (("--integer", integer), ("--log", log)):
        Parameters(tuple(bounds)).require(option, names)
    return Domain(read_parameters(bounds, integer, log), read_choices(choice, bounds))


def _method(
    method: str | None, target: float | None, maximize: bool, domain: Domain, budget: int
) -> str:
    if target is not None:
        check("--target", target, above=-LARGEST, below=LARGEST)
        if maximize or method not in (None, "rm"):
            raise InputError("--target uses Robbins–Monro: drop --maximize and --method.")
        if len(domain.numbers) != 1 or domain.choices:
            raise InputError("--target sets one parameter, in --bounds, and no other.")
    elif method == "rm":
        raise InputError("--method rm finds where the output has a given value: give --target.")
    elif method in (None, "model"):
        if len(domain.numbers) > _MOST_MODELLED:
            raise InputError(f"Past {_MOST_MODELLED} parameters, give --method spsa.")
        return "model"
    else:
        choose("--method", method or "", ("model", "spsa", "kw", "sf"))
        if domain.choices:
            raise InputError(f"--method {method} follows slopes, and a --choice has none.")
    check_budget(budget, len(domain.numbers))
    return method or "rm"


def _runner(
    program: Sequence[str] | Callable[..., float],
    domain: Domain,
    timeout: float | None,
    metric: str | None,
) -> Runner:
    check("--timeout", timeout, above=0, below=1e8)
    if callable(program):
        if timeout or metric:
            raise InputError("A timeout or a metric applies to a command, not to a function.")
        return Function(program, domain)
    if isinstance(program, str) or not program:
        raise InputError("Give the program and its arguments as separate words, after --.")
    if metric is not None and not (isinstance(metric, str) and metric.strip()):
        raise InputError("--metric takes the name that the program prints, as in --metric loss.")
    command = [os.fspath(word) for word in program]
    check_placeholders(command, domain.names)
    return Program(command, timeout, metric)
