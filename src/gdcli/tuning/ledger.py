"""The runs of a search: it keeps them within the budget, and puts each in the journal."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from gdcli.tuning.fingerprints import Stamps
from gdcli.tuning.journal import Journal
from gdcli.tuning.parameters import Setting
from gdcli.tuning.running.executors import Executor
from gdcli.tuning.running.outcome import Outcome

MOST_FAILURES = 10  # in a row: by then it is no chance


class KeepsFailing(Exception):
    pass


class Run(NamedTuple):
    setting: Setting
    value: float  # as it is minimized; NaN if it failed
    outcome: Outcome


class Scale(NamedTuple):
    """Between an output and the value that is minimized."""

    factor: float
    offset: float

    def value(self, outcome: Outcome) -> float:
        return (float(outcome.output or math.nan) - self.offset) / self.factor

    def shown(self, value: float) -> float:
        return self.factor * float(value) + self.offset


class Ledger:
    def __init__(
        self,
        executor: Executor,
        journal: Journal | None,
        budget: int,
        scale: Scale,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._executor, self._journal, self._progress = executor, journal, progress
        self.budget, self.jobs, self.scale = budget, executor.jobs, scale
        self.runs: list[Run] = []
        self.resolution = math.inf  # the smallest difference that an output has shown
        for setting, outcome in journal.runs if journal else ():
            self._add(setting, outcome)
        self.resumed = len(self.runs)
        self._running: dict[Future[Outcome], tuple[Setting, Stamps]] = {}

    @property
    def pending(self) -> list[Setting]:
        return [setting for setting, _ in self._running.values()]

    @property
    def failures(self) -> list[Run]:
        return [run for run in self.runs if math.isnan(run.value)]

    @property
    def failures_in_a_row(self) -> int:
        latest = (self.runs[i] for i in reversed(range(self.resumed, len(self.runs))))
        return sum(1 for _ in takewhile(lambda run: math.isnan(run.value), latest))

    @property
    def has_room(self) -> bool:
        """Whether another run may start now."""
        most = min(self.jobs, self.budget - len(self.runs))
        return len(self._running) < most and self.failures_in_a_row < MOST_FAILURES

    def start(self, setting: Setting) -> None:
        stamps = self._journal.fingerprints.stamps() if self._journal else {}
        self._running[self._executor.submit(setting)] = setting, stamps

    def run_all(self, settings: Sequence[Setting]) -> list[Run]:
        """In the order of the settings, which must be within the budget."""
        waiting, ended = list(reversed(settings)), dict[int, Run]()
        while waiting or self._running:
            if has_started := bool(waiting) and self.has_room:
                self.start(waiting.pop())
            ended |= {id(run.setting): run for run in self.collect(block=not has_started)}
        return [ended[id(setting)] for setting in settings]

    def best_so_far(self, badness: Callable[[float], float]) -> Iterator[float]:
        best = math.nan
        for _, value, _ in self.runs:
            if math.isnan(best) or badness(value) < badness(best):
                best = value
            yield best

    def collect(self, block: bool) -> list[Run]:
        """The runs that have ended since the last call."""
        ended = wait(self._running, None if block else 0, FIRST_COMPLETED).done
        # Results before errors, so that an error loses none of them.
        in_order = sorted(
            (f for f in self._running if f in ended), key=lambda f: bool(f.exception())
        )
        runs = [self._record(*self._running.pop(future), future.result()) for future in in_order]
        # Crashes tend to end first, so the runs under way get their chance.
        if runs and not self._running:
            in_a_row = self.failures_in_a_row
            if in_a_row >= MOST_FAILURES or in_a_row == len(self.runs) == self.budget:
                if self._journal:
                    self._journal.retract(in_a_row)
                raise KeepsFailing
        return runs

    def _record(self, setting: Setting, stamps: Stamps, outcome: Outcome) -> Run:
        if self._journal:
            self._journal.fingerprints.note_run(stamps)
            self._journal.record(setting, outcome)
        self._add(setting, outcome)
        if self._progress:
            self._progress(len(self.runs), self.budget)
        return self.runs[-1]

    def _add(self, setting: Setting, outcome: Outcome) -> None:
        self.runs.append(Run(setting, self.scale.value(outcome), outcome))
        if outcome.output:
            last_place = min(int(Decimal(outcome.output).as_tuple().exponent), 0)
            self.resolution = min(self.resolution, 10.0**last_place)
