"""A progress bar on stderr, for work that takes over a second."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

lazy from rich import progress
lazy from rich.console import Console

_DELAY = 1.0


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    due, bar = time.monotonic() + _DELAY, None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > due:
            bar = stack.enter_context(_bar())
            bar.add_task("", total=total, completed=done)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield update


def _bar() -> progress.Progress:
    return progress.Progress(
        progress.BarColumn(20),  # a full line would wrap at ^C, and be left behind
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left at most"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
