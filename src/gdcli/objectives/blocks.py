"""Work on rows in blocks that fit the processor's cache, on all cores.

Blocks are fixed and their results come in order, so nothing depends on the number of threads.
"""

import os
from collections.abc import Callable
from functools import cache
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gdcli.problem.rows import Rows

BLOCK = 8_192
_LEAST_FOR_THREADS = 4  # blocks; fewer are done before the threads have started
_MOST_THREADS = 8  # more only wait for memory


def over_blocks[T](work: Callable[[Rows], T], rows: Rows, size: int = BLOCK) -> list[T]:
    def on_block(start: int) -> T:
        with np.errstate(all="ignore"):
            return work(rows if len(rows) <= size else rows[start : start + size])

    starts = range(0, len(rows), size)
    if len(starts) < _LEAST_FOR_THREADS:
        return [*map(on_block, starts)]
    return [*_pool(os.getpid()).map(on_block, starts)]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_THREADS))
