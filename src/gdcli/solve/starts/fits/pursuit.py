"""Start values for a sum of many terms, such as peaks, which are added one at a time.

Each goes where the others leave most unexplained (orthogonal matching pursuit), and then all are
refined together. Last, the least useful are exchanged for better ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.problem.box import Box, sides
from gdcli.problem.space import TINY, Array, Flags, Indexes
from gdcli.solve.starts.fits.magnitudes import MagnitudeDraw
from gdcli.solve.starts.fits.misfit import leaves_only_noise, worst_stretch
from gdcli.solve.starts.fits.spectrum import Spectrum
from gdcli.solve.starts.fits.structure import FormulaFit, Structure
from gdcli.solve.starts.fits.terms import Term

_CANDIDATES = 96  # for each new term
_DISTINCT = 1e-9  # of a candidate's square: the least that the other terms must leave of it
_LOCAL = 0.3  # of that square within the stretch; with less it counts for less as a narrow term
_ROUGH, _FINE = 1e-2, 1e-4  # gains, as shares of the loss, at which refining stops
_MOST_STEPS = 30
_FIRST_DAMPING, _HOPELESS_DAMPING, _AFTER_GAIN, _AFTER_LOSS = 1e-3, 1e3, 0.2, 10
_RIDGE = 1e-12  # so that terms which coincide can be solved for
_CLEAR_GAIN = 1e-3  # of the loss
_PATIENCE, _PATIENCE_AT_NOISE = 12, 2  # exchanges in a row that gain nothing
_EXCHANGES_PER_TERM = 6


class _Style(NamedTuple):
    power: float  # of a stretch's length, which its sum is divided by: 1/2 is fair to every width
    anywhere: int  # candidates that are drawn from all the rows, and not from the stretch
    steps: int  # of refinement after each new term; few keep it near where it was put


# One wide term can swallow several peaks, so narrow ones are tried first.
_NARROW, _BROAD = _Style(0.8, 0, 3), _Style(0.5, _CANDIDATES // 4, _MOST_STEPS)


class _Fit(NamedTuple):
    x: Array
    loss: float
    system: Array  # [J r]ᵀ
    active: list[Term]  # the others have a height of 0


class Pursuit:
    """`structure` is that of these very rows."""

    def __init__(
        self, fit: FormulaFit, box: Box | None, structure: Structure, terms: list[Term], seed: int
    ) -> None:
        self._fit, self._structure, self._terms = fit, structure, terms
        self._names, self._order = fit.model.names, np.argsort(structure.axis, kind="stable")
        self._style, self._rng = _NARROW, np.random.default_rng(seed)
        self._spectrum = Spectrum(structure.axis, fit.rows.observed, 0)
        self._lower, self._upper = sides(box, len(self._names))
        self._is_linear = np.isin(self._names, structure.linear)
        lower, median, upper = np.quantile(fit.rows.observed, [0.1, 0.5, 0.9])
        self._sign = 1 if upper - median >= median - lower else -1  # peaks, or dips

    def start(self, template: Array) -> Array | None:
        """`template` has the given values. None if the model has no value where it was tried."""
        found = []
        for style in (_NARROW, _BROAD):
            self._style = style
            if (fit := self._built(template)).loss < np.inf:
                found.append(self.improved(fit.x))
                if self._is_done(found[-1]):
                    break
        return min(found, key=self._fit.value, default=None)

    def _built(self, template: Array) -> _Fit:
        x, is_unknown = template.copy(), np.isin(self._names, self._structure.unknown)
        for drawn in self._draw(self._order).matching(self._fit.rows.observed).T:
            x[is_unknown] = drawn.clip(self._lower[is_unknown], self._upper[is_unknown])
            if (fit := self._at(x.copy(), [])).loss < np.inf:
                break
        fit = self._refined(fit, _ROUGH)
        while len(fit.active) < len(self._terms) and fit.loss < np.inf:
            fit = self._grown(fit, self._stretch(fit, is_greedy=True))
        return fit

    def improved(self, x: Array) -> Array:
        """By exchanges, of the least useful term and of those that lie where the fit is worst."""
        fit, idle = self._refined(self._at(x, self._terms), _FINE), 0
        for _ in range(_EXCHANGES_PER_TERM * len(self._terms)):
            if idle >= (_PATIENCE_AT_NOISE if self._is_done(fit.x) else _PATIENCE):
                break
            rows = self._stretch(fit, is_greedy=idle < 2)
            dropped = self._most_in(fit, rows) if idle % 2 else self._by_use(fit)[idle // 4]
            x = np.where(np.arange(len(x)) == dropped.height, 0, fit.x)
            trial = self._at(x, [term for term in self._terms if term is not dropped])
            if idle % 2:
                trial = self._grown(trial, self._stretch(trial, is_greedy=True))
            else:  # it is placed by what the whole fit misses, or it would go back where it was
                trial = self._grown(self._refined(trial, _ROUGH), rows)
            trial = self._refined(trial, _FINE)
            idle = 0 if trial.loss < fit.loss * (1 - _CLEAR_GAIN) else idle + 1
            fit = trial if trial.loss < fit.loss else fit
        return self._in_order(fit)

    def _is_done(self, x: Array) -> bool:
        return leaves_only_noise(self._fit, x) and not len(worst_stretch(self._fit, x))

    def _by_use(self, fit: _Fit) -> list[Term]:
        """Least first, by how much the loss would rise if the others made up for it (Wald)."""
        free, rises = self._free(fit.active), np.zeros(len(fit.x))
        products, lengths = _scaled_products(fit.system[:-1][free])
        rises[free] = (fit.x[free] * lengths) ** 2 / np.linalg.inv(products).diagonal()
        return sorted(fit.active, key=lambda term: rises[term.height])

    def _most_in(self, fit: _Fit, rows: Indexes) -> Term:
        def size(term: Term) -> float:
            return float(abs(fit.x[term.height] * fit.system[term.height, rows]).sum())

        return max(fit.active, key=size)

    def _stretch(self, fit: _Fit, is_greedy: bool) -> Indexes:
        """The rows whose residuals add up to most (a scan statistic), or to nearly as much."""
        cumulative = np.append(0, np.cumsum(-self._sign * fit.system[-1, self._order]))
        best, rows = -np.inf, self._order
        for width in 2 ** np.arange(2, int(np.log2(len(rows)))):
            scores = (cumulative[width:] - cumulative[:-width]) / width**self._style.power
            if not is_greedy:
                scores *= self._rng.random(len(scores))[np.arange(len(scores)) // width]
            if scores[start := scores.argmax()] > best:
                best, rows = scores[start], self._order[start : start + width]
        return rows

    def _grown(self, fit: _Fit, rows: Indexes) -> _Fit:
        waiting = {term.shape: term for term in reversed(self._terms) if term not in fit.active}
        trials = (self._with(term, fit, rows) for term in waiting.values())
        return self._refined(min(trials, key=lambda trial: trial.loss), _ROUGH, self._style.steps)

    def _with(self, term: Term, fit: _Fit, rows: Indexes) -> _Fit:
        """One more term: the candidate that adds most to what the others' heights can explain."""
        points, shapes = self._candidates(term, fit, rows)
        is_height = self._free(fit.active) & self._is_linear
        basis = fit.system[:-1][is_height]
        products, lengths = _scaled_products(basis)
        overlaps = basis @ shapes.T / lengths[:, None]
        squares = np.vecdot(shapes, shapes)
        distinct = squares - (overlaps * np.linalg.solve(products, overlaps)).sum(axis=0)
        along = np.linalg.solve(products, basis @ fit.system[-1] / lengths)
        gains = (shapes @ fit.system[-1] - along @ overlaps) ** 2 / distinct
        if not self._style.anywhere:
            gains *= np.minimum(np.vecdot(shapes[:, rows], shapes[:, rows]) / squares, _LOCAL)
        gains = np.where((distinct > _DISTINCT * squares) & np.isfinite(gains), gains, -1)
        placed = self._at(points[:, gains.argmax()], [*fit.active, term])
        is_height[term.height] = True
        return self._stepped(placed, is_height, damping=0)

    def _candidates(self, term: Term, fit: _Fit, rows: Indexes) -> tuple[Array, Array]:
        """Points, a column each, and the term's values at a height of 1, a row each."""
        names, is_set = self._names, self._free(fit.active)
        drawn = [place for place in (*term.own, *term.shared) if not is_set[place]]
        known = {name: fit.x[place] for place, name in enumerate(names) if place not in drawn}
        found = self._draw(rows).for_term(term.node, known | {names[term.height]: 1.0})
        points = np.repeat(fit.x[:, None], _CANDIDATES, axis=1)
        for place in drawn:
            points[place] = np.clip(found[names[place]], self._lower[place], self._upper[place])
            found[names[place]] = points[place, :, None]
        shapes = self._structure.evaluate(term.node, found, np.arange(len(self._order)))
        shapes = np.broadcast_to(shapes, (_CANDIDATES, len(self._order)))
        return points, self._fit.rows.weighted(shapes)

    def _draw(self, rows: Indexes) -> MagnitudeDraw:
        def choose() -> Indexes:
            anywhere = self._rng.choice(self._order, self._style.anywhere)
            return np.append(anywhere, self._rng.choice(rows, _CANDIDATES - len(anywhere)))

        return MagnitudeDraw(self._structure, self._spectrum, choose, self._rng, _CANDIDATES)

    def _refined(self, fit: _Fit, settled: float, steps: int = _MOST_STEPS) -> _Fit:
        """Levenberg–Marquardt, in the background and the active terms."""
        free, damping = self._free(fit.active), _FIRST_DAMPING
        for _ in range(steps):
            trial = self._stepped(fit, free, damping)
            if trial.loss < fit.loss:
                gain, fit, damping = fit.loss - trial.loss, trial, damping * _AFTER_GAIN
                if gain < settled * fit.loss:
                    break
            elif (damping := damping * _AFTER_LOSS) > _HOPELESS_DAMPING:
                break
        return fit

    def _stepped(self, fit: _Fit, free: Flags, damping: float) -> _Fit:
        x, gradient = fit.x.copy(), fit.system[:-1] @ fit.system[-1]
        moves = free & ~np.asarray(Box(self._lower, self._upper).blocks(x, -gradient))
        products, lengths = _scaled_products(fit.system[:-1][moves])
        damped = products + damping * np.eye(len(lengths))
        x[moves] -= np.linalg.solve(damped, gradient[moves] / lengths) / lengths
        return self._at(np.where(free, x.clip(self._lower, self._upper), x), fit.active)

    def _in_order(self, fit: _Fit) -> Array:
        """Terms of one shape are numbered along the data, as people number peaks."""
        x = fit.x.copy()
        for shape in {term.shape for term in self._terms}:
            alike = [term for term in self._terms if term.shape == shape]
            places = [self._structure.axis[abs(fit.system[t.height]).argmax()] for t in alike]
            for term, rank in zip(alike, np.argsort(places, kind="stable"), strict=True):
                x[[term.height, *term.own]] = fit.x[[alike[rank].height, *alike[rank].own]]
        return x if self._at(x, fit.active).loss <= fit.loss * (1 + _FINE) else fit.x

    def _free(self, active: Sequence[Term]) -> Flags:
        free = self._is_linear.copy()
        free[[term.height for term in self._terms]] = False
        for term in active:
            free[[term.height, *term.own, *term.shared]] = True
        return free

    def _at(self, x: Array, active: list[Term]) -> _Fit:
        system = self._fit.system(x, self._fit.rows)
        loss = float(system[-1] @ system[-1])
        system[~np.isfinite(system)] = 0
        return _Fit(x, loss if loss < np.inf else np.inf, system, active)


def _scaled_products(columns: Array) -> tuple[Array, Array]:
    """JᵀJ with a unit diagonal, and the columns' lengths."""
    products = columns @ columns.T
    lengths = np.sqrt(products.diagonal() + TINY)
    scaled = np.nan_to_num(products / lengths / lengths[:, None])
    return scaled + _RIDGE * np.eye(len(lengths)), lengths
