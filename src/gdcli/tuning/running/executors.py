"""Where runs are made. The tuner and the journal are the same for every executor."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from gdcli.tuning.parameters import Setting
from gdcli.tuning.running.outcome import Outcome
from gdcli.tuning.running.program import Runner

MAX_JOBS = 256


class Disconnected(Exception):
    """The result of a run whose executor can make no more."""


class Executor(Protocol):
    jobs: int  # runs at once

    def submit(self, setting: Setting) -> Future[Outcome]: ...

    def close(self) -> None:
        """Cancel what is running."""


class Local:
    def __init__(self, runner: Runner, jobs: int) -> None:
        self._runner, self.jobs = runner, jobs
        self._threads = ThreadPoolExecutor(jobs)

    def submit(self, setting: Setting) -> Future[Outcome]:
        if self.jobs > 1:
            return self._threads.submit(self._runner.run, setting)
        ended: Future[Outcome] = Future()  # in this thread, where Ctrl-C reaches a function
        ended.set_result(self._runner.run(setting))
        return ended

    def close(self) -> None:
        self._runner.close()
        self._threads.shutdown(cancel_futures=True)
