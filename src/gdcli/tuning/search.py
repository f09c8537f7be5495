"""What every method leaves behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gdcli.tuning.ledger import KeepsFailing, Ledger
from gdcli.tuning.parameters import Setting
from gdcli.tuning.replicates import Replicates
from gdcli.tuning.running.executors import Disconnected
from gdcli.verdict.status import Status

type Row = dict[str, Any]  # of the trace, as users see it


class Search:
    """It holds what is known so far, so that one cut short can be reported."""

    def __init__(self, ledger: Ledger, method: str, start: Setting) -> None:
        self.ledger, self.method = ledger, method
        self.status = Status.COMPLETED
        self.given_start = start
        self.start = self.end = Replicates(start, [])  # the start is the first setting to work
        self.is_repeatable = False  # the same setting always gives the same output
        self.cycles = 0
        self.rows: list[Row] = []

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """Turn what stops the runs into a status."""
        try:
            yield
        except KeepsFailing:
            self.status = Status.UNDEFINED
        except Disconnected:
            self.status = Status.STALLED
        except KeyboardInterrupt:
            with suppress(KeepsFailing, Disconnected):
                self.ledger.collect(block=False)
            if not self.ledger.runs:
                raise
            self.status = Status.INTERRUPTED
