"""A request to stop, from `timeout`, a job scheduler or a closed terminal, acts as Ctrl-C does."""

import math
import signal
import time

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
# Seconds within which a second signal is the same request: `timeout` sends one to the process and
# one to its group, and the second must not cut short the result.
_ECHO = 0.5


def interrupt_on_signals() -> None:
    latest = -math.inf

    def interrupt(number: int, frame: object) -> None:
        nonlocal latest
        if time.monotonic() > latest + _ECHO:
            latest = time.monotonic()
            raise KeyboardInterrupt

    for number in signal.Signals:
        # What the caller ignores stays ignored, as under `nohup`.
        if number.name in _NAMES and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)
