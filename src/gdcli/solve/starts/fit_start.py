"""Start values for a fit: draw many, refine the best, then redraw parts of those."""

from collections.abc import Mapping

import numpy as np

from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array
from gdcli.solve.starts.candidates import Candidates
from gdcli.solve.starts.misfit import worst_stretch
from gdcli.solve.starts.natural import natural
from gdcli.solve.starts.projection import Projection

_ROWS = 320  # that candidates are judged on at first
_DRAWN, _REFINED, _KEPT = 500, 16, 4
_MAX_ROUNDS = 24


class StartSearch:
    """The parameters in `given` keep their values throughout."""

    def __init__(
        self,
        objective: FitObjective[FormulaModel],
        box: Box | None,
        given: Mapping[str, float],
        seed: int,
    ) -> None:
        self.objective, self.box, self.seed = objective, box, seed
        self.candidates = Candidates(objective, given, seed)
        self._telling = np.empty(0, int)  # rows that are in every sample
        self._template = np.array([[given.get(name, 0.0)] for name in objective.model.names])

    def starts(self) -> list[Array]:
        """The best few starts that differ, best first."""
        if not self.candidates.unknown:
            return list(self._on_rows(20_000).solve(self._template)[0].T)
        kept, losses = self._search(self._template[:, :0])
        if not len(losses):
            raise InputError("No start values were found at which the model is defined. Give --x0.")
        if len(self.objective.rows) <= _ROWS:
            return list(kept.T[losses <= 1.5 * losses[0]])
        kept, losses = self._distinct(*self._on_rows(10 * _ROWS).refine(kept, 8)) or (kept, losses)
        starts = list(kept.T[losses <= 1.5 * losses[0]])
        # A spare term can overfit the sample and spoil a look, which the next look then mends.
        looks = starts[:1]
        while len(looks) <= len(self.candidates.unknown) and (closer := self._look_closer(looks)):
            looks += closer
        if looks[1:] and (best := min(looks, key=self.objective.value)) is not looks[0]:
            return [best]
        return starts

    def natural(self, x: Array) -> Array:
        return natural(self._on_rows(_ROWS).objective, self.box, self.candidates, x)

    def _search(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rounds of drawing and refining, for as long as they gain."""
        unknowns, idle = len(self.candidates.unknown), 0
        for done in range(_MAX_ROUNDS):
            if done in (0, 4):  # by then it is a hard one, and worth more rows
                projection = self._on_rows(3 * _ROWS if done else _ROWS)
                kept, losses = projection.refine(kept, 10) if kept.size else (kept, np.empty(0))
            record = losses.min(initial=np.inf)
            kept, losses = self._round(projection, kept, losses)
            if not len(losses):
                continue
            idle = 0 if losses[0] < record * (1 - 1e-3) else idle + 1
            settled = idle >= (1 if unknowns < 3 else 2) and self._leaves_noise(
                projection, kept[:, 0]
            )
            if settled or idle >= 2 + min(unknowns, 6):
                break
        return kept, losses

    def _look_closer(self, looks: list[Array]) -> list[Array]:
        """The result of a search that is sure to see where the latest look fits worst, if any."""
        rows = worst_stretch(self.objective, looks[-1])
        fruitless = (
            len(looks) > 2 and np.argmin([*map(self.objective.value, looks)]) < len(looks) - 2
        )
        if fruitless or not len(rows):
            return []
        self._telling = np.union1d(self._telling, rows)
        self.candidates.attend(rows)
        kept, _ = self._search(looks[-1][:, None])
        ends, _ = self._on_rows(10 * _ROWS).refine(np.column_stack([looks[-1], kept]), 8)
        return [min(ends.T, key=self.objective.value)]

    def _on_rows(self, most: int) -> Projection:
        part = self.objective.sampled(most, self.seed, self._telling)
        return Projection(part, self.box, self.candidates.linear, self.candidates.unknown)

    def _round(
        self, projection: Projection, kept: np.ndarray, losses: np.ndarray
    ) -> tuple[Array, Array]:
        rng, unknown = self.candidates.rng, projection.unknown
        drawn = self.candidates.draw(_DRAWN)
        points = np.repeat(self._template, _DRAWN, axis=1)
        points[unknown] = drawn
        fresh = _DRAWN
        if len(losses) and len(unknown) > 1:  # keep most of a good fit, and redraw one part
            fresh = _DRAWN // 3
            groups = self.candidates.groups()
            parts = np.hstack(
                [np.eye(len(unknown), dtype=bool), *[groups] * 3 * (groups.shape[1] > 1)]
            )
            parents = kept[unknown][:, (rng.random(_DRAWN) ** 2 * len(losses)).astype(int)]
            redrawn = parts[:, rng.integers(parts.shape[1], size=_DRAWN)] | (
                np.arange(_DRAWN) < fresh
            )
            points[unknown] = np.where(redrawn, drawn, parents)
        points, scores = projection.solve(points)
        scores[self.candidates.aliased(points[unknown])] = np.inf
        # The best redraws are mostly their parents again, so some are taken from further down.
        ranks = np.unique(np.geomspace(1, _DRAWN // 4, _REFINED).astype(int)) - 1
        chosen = [*np.argsort(scores[:fresh])[: _REFINED - 10 * (fresh < _DRAWN)]]
        chosen += [*(fresh + np.argsort(scores[fresh:])[ranks])] if fresh < _DRAWN else []
        points, scores = projection.refine(points[:, chosen], 25)
        scores[self.candidates.aliased(points[unknown])] = np.inf
        return self._distinct(np.hstack([kept, points]), np.append(losses, scores)) or (
            kept,
            losses,
        )

    def _distinct(self, points: np.ndarray, losses: np.ndarray) -> tuple[Array, Array] | None:
        order = np.argsort(losses, kind="stable")
        order = order[np.isfinite(losses[order])]
        order = order[np.diff(losses[order], prepend=-np.inf) > 1e-4 * losses[order]][:_KEPT]
        return (points[:, order], losses[order]) if len(order) else None

    def _leaves_noise(self, projection: Projection, x: Array) -> bool:
        """Whether the residuals have no pattern left, or no size."""
        part = projection.objective
        residuals = part.residuals(x)[np.argsort(part.rows.inputs[0])]
        if abs(residuals).max() < 1e-7 * np.ptp(part.residuals(x) - part.residuals(0 * x)):
            return True
        return bool(
            residuals[1:] @ residuals[:-1] < 1.5 / len(part.rows) ** 0.5 * (residuals @ residuals)
        )
