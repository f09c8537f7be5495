"""Runs on a Dask cluster that is already there."""

import logging
import os
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

lazy import distributed

from gdcli.problem.errors import InputError, quoted
from gdcli.tuning.parameters import Setting
from gdcli.tuning.running.executors import MAX_JOBS, Disconnected
from gdcli.tuning.running.outcome import Outcome
from gdcli.tuning.running.program import Program, Runner

_PATIENCE = 4  # seconds for the scheduler to answer
_GLANCE = 0.1  # seconds between a worker's looks at whether its run is still wanted


class Cluster:
    """Dask starts the run of a lost worker again on another."""

    def __init__(self, runner: Runner, address: str, jobs: int | None) -> None:
        self._client = _connected(address)
        self._running: set[distributed.Future] = set()  # Dask cancels what nobody holds
        self.jobs = jobs or min(sum(self._client.nthreads().values()), MAX_JOBS) or 1
        self._run = (
            partial(_run_program, runner.command, runner.timeout, runner.metric, os.getcwd())
            if isinstance(runner, Program)
            else runner.run
        )

    def submit(self, setting: Setting) -> Future[Outcome]:
        ended: Future[Outcome] = Future()
        if self._client.status != "running":
            ended.set_exception(Disconnected())
            return ended
        # Bound here, since Dask would search plain arguments for the names of its tasks.
        task = self._client.submit(partial(self._run, setting), pure=False)
        self._running.add(task)
        task.add_done_callback(partial(self._collect, ended))
        return ended

    def close(self) -> None:
        self._client.close(_PATIENCE)  # upon which the scheduler cancels this client's tasks

    def _collect(self, ended: Future[Outcome], task: distributed.Future) -> None:
        try:
            ended.set_result(task.result())
        except distributed.KilledWorker:
            ended.set_result(Outcome(error="every worker that ran it was lost."))
        except InputError as error:
            ended.set_exception(error)
        except Exception as error:
            is_cut_off = task.cancelled() or self._client.status != "running"
            cause = f"The cluster cannot make a run: {error!r}. Is gdcli installed on all of it?"
            ended.set_exception(Disconnected() if is_cut_off else InputError(cause))
        self._running.discard(task)


def _connected(address: str) -> distributed.Client:
    try:
        connect = distributed.Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install it with: pip install 'gradient-descent-cli[dask]'"
        ) from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs what it raises
    try:
        return connect(address, timeout=_PATIENCE, set_as_default=False, name="gdcli")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = "it does not answer" if isinstance(error, OSError) else str(error).rstrip(".")
        raise InputError(f"Cannot reach the scheduler {quoted(address, 200)}: {cause}.") from None


def _run_program(
    command: list[str], timeout: float | None, metric: str | None, folder: str, setting: Setting
) -> Outcome:
    """On a worker. Dask only marks a running task as cancelled, so the task has to look."""
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    program = Program(command, timeout, metric, folder if os.path.isdir(folder) else None)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(program.run, setting)
        while wait([run], _GLANCE).not_done and task.state != "cancelled":
            pass
        program.close()
    return run.result()
