"""Fits `Real` holes numerically: by least squares where the noise has residuals, and otherwise on the bits alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from random import Random
from typing import Any

import lazy_loader
import numpy as np
from numpy.typing import NDArray

from upsynth._engines.behaviour import digest
from upsynth._engines.search.running import IMPOSSIBLE, Case, Runner, Values
from upsynth._engines.search.trees import Site, Tree, replaced
from upsynth._engines.search.values import draw
from upsynth._language.holes import Real
from upsynth._objective.description_length import ResidualBits

scipy = lazy_loader.load("scipy")  # Most searches have no real numbers.

Floats = NDArray[np.float64]

STARTS = 6
"""Random points tried on a program's first observation, for each unit of effort."""
STEPS = 8
"""Steps of Levenberg-Marquardt, for each unit of effort."""
PRECISION = (0.0, 1e-3, 1e-6, 1e-10)
"""By effort: the relative gain at which it stops."""
WILD = 1e30
"""Stands for a residual that is not a number."""
MOST_DENSE = 200_000
"""Cells of a Jacobian, past which the sparse solver is the faster."""


class Reals:
    def __init__(self, runner: Runner, rng: Random) -> None:
        self._runner, self._rng = runner, rng
        self._has_residuals = False
        self._ideals: dict[Case, tuple[Floats, NDArray[np.bool_]] | None] = {}

    def forget(self) -> None:
        """Call it for each new program."""
        self._read: dict[int, bool] = {}
        self._last: dict[int, float] = {}

    def fit_input(self, case: Case, values: Values, effort: int) -> Values:
        """Better values for the input's real holes."""
        runner, rng = self._runner, self._rng
        if len(self._read) < len(case.reals):
            self._find_read(case, values)
        if not (live := [i for i in case.reals if self._read.get(i, True)]):
            return values
        starts = [values, _with(case, values, self._last)] if self._last else [values]
        for _ in range(STARTS * effort if not self._last or effort > 1 else 0):
            changed = [i for i in live if rng.random() < 0.5] or [rng.choice(live)]
            starts.append(_with(case, values, {i: draw(case.holes[i], case.hints, rng) for i in changed}))
        priced = sorted(((runner.cost(case, start), start) for start in starts), key=itemgetter(0))
        least, best = priced[0]
        for _, start in priced[:effort] if least < IMPOSSIBLE else ():
            found = self._solve(None, [], [case], [start], effort)[1][0]
            if found is not start and (cost := runner.cost(case, found)) < least:
                least, best = cost, found
        if effort > 2 or not self._has_residuals:
            best = self._simplex(case, best, live, effort)
        self._last = {i: best[i] for i in live}
        return best

    def _find_read(self, case: Case, values: Values) -> None:
        """Which of the input's real holes the program reads. One whose output is no number may read any."""

        def output(values: Values) -> bytes:
            self._runner.cost(case, values, score=False)
            return digest(self._runner.output)

        if self._runner.cost(case, values) < IMPOSSIBLE:
            base = digest(self._runner.output)
            for i in case.reals:
                self._read[i] = output(
                    _with(case, values, {i: draw(case.holes[i], case.hints, self._rng)})
                ) != base or (output(_with(case, values, {i: _nudged(case.holes[i], values[i], 0.3)})) != base)

    def fit_program(
        self, tree: Tree, sites: Sequence[Site], cases: Sequence[Case], inputs: Sequence[Values], effort: int
    ) -> tuple[Tree, Sequence[Values]]:
        """Better values for the program's real holes at `sites`, together with those of all the inputs."""
        return self._solve(tree, self._moving(tree, sites, cases, inputs), cases, inputs, effort)

    def fit_numbers(self, tree: Tree, sites: Sequence[Site], case: Case, values: Values) -> Tree:
        """The same on one input, which is held. A new number is far off at first, and would drag the input with it."""
        read, self._read = self._read, dict.fromkeys(case.reals, False)
        found, _ = self.fit_program(tree, sites, [case], [values], 1)
        self._read = read
        self._runner.load(found, new=False)
        return found

    def fit_rest(
        self, tree: Tree, sites: Sequence[Site], cases: Sequence[Case], inputs: Sequence[Values], effort: int
    ) -> tuple[Tree, Sequence[Values]]:
        """Fits one at a time the program's holes that move no residual, such as the scale of the noise; or all."""
        moving = self._moving(tree, sites, cases, inputs)
        for site in (site for site in sites if effort > 2 or site not in moving):
            hole: Any = site.part
            # On this scale, steps are even near zero and proportional far from it.
            unit = hole.low if hole.low > 0 else min(1.0, hole.high - hole.low) or 1.0

            def bits(
                place: float, site: Site = site, hole: Real = hole, unit: float = unit, tree: Tree = tree
            ) -> float:
                self._runner.load(replaced(tree, site.path, _clipped(hole, unit * math.sinh(place))), new=False)
                return sum(self._runner.cost(*pair) * pair[0].weight for pair in zip(cases, inputs, strict=True))

            here, low, high = (math.asinh(each / unit) for each in (site.value, hole.low, hole.high))
            reach = 0.1 if site in moving else math.inf
            bounds = max(low, here - reach), min(high, here + reach)
            found = scipy.optimize.minimize_scalar(bits, bounds=bounds, options={"xatol": 0.05**effort})
            if found.fun < bits(here):
                tree = replaced(tree, site.path, _clipped(hole, unit * math.sinh(found.x)))
        return tree, inputs

    def _moving(self, tree: Tree, sites: Sequence[Site], cases: Sequence[Case], inputs: Sequence[Values]) -> list[Site]:
        def residuals(tree: Tree) -> list[bytes | None]:
            self._runner.load(tree, new=False)
            found = map(self._residuals, cases[: 3 if len(cases[0].hints.numbers) < 4 else 1], inputs)
            return [None if each is None else each.tobytes() for each in found]

        moved = [residuals(replaced(tree, site.path, _nudged(site.part, site.value, 0.1))) for site in sites]
        base = residuals(tree)
        return [site for site, each in zip(sites, moved, strict=True) if each != base]

    def _residuals(self, case: Case, values: Values) -> Floats | None:
        runner = self._runner
        own = type(runner.noise) is ResidualBits or case not in self._ideals
        runner.cost(case, values, score=own or not self._ideals[case])
        if type(runner.noise) is ResidualBits:
            self._ideals[case] = None
            return runner.noise.residuals
        try:
            if case not in self._ideals:
                self._ideals[case] = None
                ideal = np.array(case.ideal, dtype=float)
                self._ideals[case] = (ideal, np.isfinite(ideal)) if case.has_ideal else None
            if (known := self._ideals[case]) is None or runner.output is None:
                return None
            return (known[0] - np.asarray(runner.output, dtype=float))[known[1]]  # type: ignore[no-any-return]
        except (IndexError, OverflowError, TypeError, ValueError):  # The output is not numbers of the same shape.
            return None

    def _solve(
        self, tree: Any, sites: Sequence[Site], cases: Sequence[Case], inputs: Sequence[Values], effort: int
    ) -> tuple[Tree, Sequence[Values]]:
        """Least squares over the program's `sites`, and each case's live holes."""
        runner = self._runner
        blocks: list[tuple[Case, Values, list[int], slice, slice, Any]] = []
        start = [float(site.value) for site in sites]
        holes: list[Any] = [site.part for site in sites]
        rows = 0
        for case, values in zip(cases, inputs, strict=True):
            if tree is not None and not sites:
                return tree, inputs
            if (base := self._residuals(case, values)) is None:
                return tree, inputs
            self._has_residuals = True
            weights = math.sqrt(case.weight) * getattr(runner.noise, "weights", 1.0)
            live = [i for i in case.reals if self._read.get(i, True)]
            blocks.append(
                (case, values, live, slice(rows, rows + len(base)), slice(len(start), len(start) + len(live)), weights)
            )
            rows += len(base)
            start += [values[i] for i in live]
            holes += [case.holes[i] for i in live]
        if not start:
            return tree, inputs
        low, high = [float(hole.low) for hole in holes], [float(hole.high) for hole in holes]
        rows = max(rows, len(start))  # MINPACK asks for no fewer.

        def unpacked(point: Floats) -> tuple[Tree, list[Values]]:
            numbers, program = list(map(min, high, map(max, low, point.tolist()))), tree
            for site, number in zip(sites, numbers, strict=False):
                program = replaced(program, site.path, number)
            filled = []
            for _, values, live, _, columns, _ in blocks:
                changed = list(values)
                for i, number in zip(live, numbers[columns], strict=True):
                    changed[i] = number
                filled.append(tuple(changed))
            return program, filled

        def residuals(point: Floats) -> Floats:
            runner.check_time()
            program, filled = unpacked(point)
            if sites:
                runner.load(program, new=False)
            out = np.zeros(rows)
            for (case, _, _, place, _, weights), values in zip(blocks, filled, strict=True):
                found = self._residuals(case, values)
                out[place] = WILD if found is None or len(found) != place.stop - place.start else found * weights
            return out if out @ out < WILD else np.fmin(np.fmax(out, -WILD), WILD)

        # The k-th holes of all the inputs move in one batch, since each touches only its own observation's rows.
        batches = [[(column, slice(0, rows))] for column in range(len(sites))]
        for k in range(max(len(block[2]) for block in blocks)):
            batches.append([(columns.start + k, place) for _, _, live, place, columns, _ in blocks if k < len(live)])
        return unpacked(_least_squares(residuals, np.array(start), np.array(high), rows, batches, effort))

    def _simplex(self, case: Case, values: Values, live: Sequence[int], effort: int) -> Values:
        def filled(point: Floats) -> Values:
            return _with(case, values, dict(zip(live, point.tolist(), strict=True)))

        if self._runner.cost(case, values) >= IMPOSSIBLE:
            return values
        options: Any = {"maxfev": 20 * effort * len(live), "fatol": PRECISION[effort] * 1000, "xatol": math.inf}
        start = [values[i] for i in live]
        found = scipy.optimize.minimize(
            lambda x: self._runner.cost(case, filled(x)), start, method="Nelder-Mead", options=options
        )
        return filled(found.x)


def _least_squares(
    residuals: Callable[[Floats], Floats],
    start: Floats,
    high: Floats,
    rows: int,
    batches: Sequence[Sequence[tuple[int, slice]]],
    effort: int,
) -> Floats:
    precision, steps = PRECISION[effort], STEPS * effort
    if len(batches) == len(start):
        most = steps * (len(start) + 1)
        return scipy.optimize.leastsq(residuals, start, ftol=precision, maxfev=most)[0]  # type: ignore[no-any-return]
    dense = rows * len(start) <= MOST_DENSE

    def jacobian(point: Floats) -> Any:
        base, step = residuals(point), np.where(point, np.abs(point), 1.0) * 1e-7
        step[point + step > high] *= -1
        cells = []
        for batch in batches:
            moved, columns = point.copy(), [column for column, _ in batch]
            moved[columns] += step[columns]
            change = residuals(moved) - base
            cells += [(column, place, change[place] / step[column]) for column, place in batch]
        if dense:
            matrix = np.zeros((rows, len(point)))
            for column, place, slopes in cells:
                matrix[place, column] = slopes
            return matrix
        parts = [(slopes, np.arange(at.start, at.stop), np.full(len(slopes), column)) for column, at, slopes in cells]
        data, down, across = map(np.concatenate, zip(*parts, strict=True))
        return scipy.sparse.csr_array((data, (down, across)), shape=(rows, len(point)))

    if dense:
        return scipy.optimize.leastsq(residuals, start, Dfun=jacobian, ftol=precision, maxfev=steps)[0]  # type: ignore[no-any-return]
    return scipy.optimize.least_squares(residuals, start, jacobian, x_scale="jac", ftol=precision, max_nfev=steps).x  # type: ignore[no-any-return]


def _clipped(hole: Any, value: float) -> float:
    return float(min(hole.high, max(hole.low, value)))


def _nudged(hole: Any, value: float, share: float) -> float:
    step = share * (abs(value) or 1.0)
    return _clipped(hole, value + step if value < hole.high else value - step)


def _with(case: Case, values: Values, changes: dict[int, float]) -> Values:
    return tuple(
        _clipped(case.holes[i], changes[i]) if i in changes and i in case.reals else v for i, v in enumerate(values)
    )
