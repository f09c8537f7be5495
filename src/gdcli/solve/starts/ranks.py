"""Rank selection: a random choice that favours the best."""

import numpy as np

from gdcli.problem.space import Indexes


def biased_ranks(rng: np.random.Generator, count: int, among: int, bias: int = 2) -> Indexes:
    """`count` places in a list of `among`. The higher the bias, the more of them are early."""
    return (rng.random(count) ** bias * among).astype(np.intp)
