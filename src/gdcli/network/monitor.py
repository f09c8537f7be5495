"""Watches a network from epoch to epoch: keeps the best weights, and says when to cool or stop."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from gdcli.network.objective import NetworkObjective
from gdcli.network.perceptron import Floats
from gdcli.solve.options import RowsShown

_GAIN = 0.003  # of the loss: an epoch that takes less off has gained nothing
_COOLING = 0.3  # of the rate, after a wait in vain
_MOST_SNAPSHOTS, _SNAPSHOT_NUMBERS = 64, 1_000_000
_ALL_KEPT, _THINNING = 5_000, 1.002  # epochs; past them, each one kept is this much later
_LATEST = 20


class Epoch(NamedTuple):
    cycle: int  # from 0; the start is -1
    rate: float
    loss: float
    validation_loss: float  # NaN if no rows are held back

    @property
    def score(self) -> float:
        """The loss by which weights are chosen."""
        return self.loss if math.isnan(self.validation_loss) else self.validation_loss


class Patience(NamedTuple):
    epochs: float  # to wait for a gain
    coolings: int = 0  # waits in vain that only lower the rate


class Monitor:
    def __init__(
        self,
        training: NetworkObjective,
        validation: NetworkObjective,
        start: Floats,
        patience: Patience,
        report: Callable[[Epoch], None] | None,
        rows: RowsShown,
    ) -> None:
        self._training, self._validation, self._report = training, validation, report
        self._patience, self._coolings = patience.epochs, patience.coolings
        self.start = self.best = self.last = self._measure(-1, math.nan, start)
        self.best_x = start
        self._kept: list[Epoch] = []
        self._latest: deque[Epoch] = deque(maxlen=None if rows == "all" else rows or _LATEST)
        self.heat = 1.0  # the share of the rate that is left
        self.has_given_up = False
        self.last_gain = -1  # its epoch
        self._to_beat, self._waited = self.start.score, 0
        self._negligible = training.loss.negligible * training.guess_loss()
        self.snapshots = {-1: start}
        self._most_snapshots = min(_MOST_SNAPSHOTS, max(_SNAPSHOT_NUMBERS // len(start), 3))

    @property
    def count(self) -> int:
        """Of the epochs so far."""
        return self.last.cycle + 1

    def epochs(self) -> list[Epoch]:
        """All, unless they are very many. The best and the latest are always among them."""
        kept = {each.cycle: each for each in (*self._kept, *self._latest, self.best)}
        return [kept[cycle] for cycle in sorted(kept) if cycle >= 0]

    def observe(self, x: Floats, rate: float) -> Epoch:
        self.last = epoch = self._measure(self.count, rate, x)
        self._latest.append(epoch)
        if epoch.cycle < _ALL_KEPT or epoch.cycle >= _THINNING * self._kept[-1].cycle:
            self._kept.append(epoch)
        if epoch.score < self.best.score:
            self.best, self.best_x = epoch, x
        self._wait(epoch)
        self._snap(epoch.cycle, x)
        if self._report:
            self._report(epoch)
        return epoch

    def _measure(self, cycle: int, rate: float, x: Floats) -> Epoch:
        held_back = self._validation.mean_loss(x) if len(self._validation.examples) else math.nan
        return Epoch(cycle, rate, self._training.mean_loss(x), held_back)

    def _wait(self, epoch: Epoch) -> None:
        self._waited += 1
        if epoch.score < self._to_beat * (1 - _GAIN) - self._negligible:
            self._to_beat, self._waited, self.last_gain = epoch.score, 0, epoch.cycle
        elif self._waited >= self._patience and self._coolings:
            self.heat *= _COOLING
            self._coolings, self._waited = self._coolings - 1, 0
        elif self._waited >= self._patience:
            self.has_given_up = True

    def _snap(self, cycle: int, x: Floats) -> None:
        """For an animation: a fixed number of epochs, spread evenly on a log scale."""
        self.snapshots[cycle] = x
        if len(self.snapshots) > self._most_snapshots:
            cycles = list(self.snapshots)
            triples = zip(cycles, cycles[1:], cycles[2:], strict=False)
            _, crowded = min(((after + 2) / (before + 2), at) for before, at, after in triples)
            del self.snapshots[crowded]
