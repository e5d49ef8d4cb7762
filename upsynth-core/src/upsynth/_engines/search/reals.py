"""Fits real numbers, both a program's own constants and those in each observation's hidden input.

Where the noise model gives residuals, or the output is numbers, the method is Levenberg-Marquardt least squares.
Otherwise it is Nelder-Mead or Brent's method on the bits alone. A program is a tree, and a *site* is the place of one
of its constants. An input is a tuple with a value for each *hole*. A hole is *read* if it affects the program's output.
`thoroughness` is 1 for a quick fit, 2 for a full one and 3 for a thorough one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from random import Random
from typing import Any, NamedTuple

import lazy_loader
import numpy as np
from numpy.typing import NDArray

from upsynth._engines.behaviour import digest
from upsynth._engines.search.running import IMPOSSIBLE, Example, Runner, Values
from upsynth._engines.search.trees import Path, Tree, TreeSite, replaced
from upsynth._engines.search.values import PLACEHOLDER, draw
from upsynth._objective.description_length import ResidualBits

scipy = lazy_loader.load("scipy")  # Most searches have no real numbers.

Floats = NDArray[np.float64]

STARTS = 4
"""Random points tried on a program's first observation, for each unit of thoroughness."""
STEPS = 8
"""Steps of Levenberg-Marquardt, for each unit of thoroughness."""
PRECISION = {1: 1e-3, 2: 1e-6, 3: 1e-10}
"""For each thoroughness, the relative gain at which a fit stops."""
FULL, THOROUGH = 2, 3
SIMPLEX_RUNS = 20
"""The runs of Nelder-Mead, for each number and each unit of thoroughness."""
DIFFERENCE_STEP = 1e-7
"""The relative step of a finite difference."""
CONSTANT_NUDGE, INPUT_NUDGE = 0.1, 0.3
"""The shares by which a constant, and a number in an input, are moved to see whether the output depends on them."""
BRENT_REACH, BRENT_PRECISION = 0.1, 0.05
"""On a logarithmic scale: how far Brent's method may move a number that least squares has fitted, and how precisely a
quick fit places any number."""
NOT_A_NUMBER = 1e30
"""Stands for a residual that is not a number."""
MOST_DENSE = 200_000
"""The number of cells in a Jacobian past which the sparse solver is the faster."""


class _Block(NamedTuple):
    """One observation's part of a least-squares problem: the rows of its residuals, and the columns of its holes."""

    example: Example
    values: Values
    holes: list[int]
    rows: slice
    columns: slice
    weights: Any
    first_residuals: Floats


class _LeastSquares:
    """The layout of a problem whose unknowns are the program's real holes, and then each observation's."""

    def __init__(self, tree: Any, sites: Sequence[TreeSite], blocks: Sequence[_Block]) -> None:
        self._tree, self._sites, self._blocks = tree, sites, blocks
        holes: list[Any] = [site.part for site in sites]
        self.start = [float(site.value) for site in sites]
        for block in blocks:
            holes += [block.example.holes[i] for i in block.holes]
            self.start += [block.values[i] for i in block.holes]
        self.low, self.high = [float(hole.low) for hole in holes], [float(hole.high) for hole in holes]
        self.rows: int = max(blocks[-1].rows.stop, len(self.start))  # MINPACK asks for no fewer than the unknowns.

    def unpacked(self, point: Floats) -> tuple[Tree, list[Values]]:
        """Returns the program and the inputs at a point, with each number kept within its hole's range."""
        numbers, program = list(map(min, self.high, map(max, self.low, point.tolist()))), self._tree
        for site, number in zip(self._sites, numbers, strict=False):
            program = replaced(program, site.path, number)
        inputs = []
        for block in self._blocks:
            values = list(block.values)
            for i, number in zip(block.holes, numbers[block.columns], strict=True):
                values[i] = number
            inputs.append(tuple(values))
        return program, inputs

    def stacked(self, residuals: Sequence[Floats | None]) -> Floats:
        """Returns the weighted residuals of all the observations, as one vector of finite numbers."""
        stacked = np.zeros(self.rows)
        for block, own in zip(self._blocks, residuals, strict=True):
            is_valid = own is not None and len(own) == len(block.first_residuals)
            stacked[block.rows] = own * block.weights if is_valid else NOT_A_NUMBER
        if stacked.dot(stacked) < NOT_A_NUMBER:
            return stacked
        return np.fmin(np.fmax(stacked, -NOT_A_NUMBER), NOT_A_NUMBER)

    def batches(self) -> list[list[tuple[int, slice]]]:
        """Returns groups of the Jacobian's columns that one finite difference can give, each column with its rows.

        A constant affects every row, so it is alone. An input affects only its own rows, so all the k-th holes go
        together.
        """
        batches = [[(column, slice(0, self.rows))] for column in range(len(self._sites))]
        for k in range(max(len(block.holes) for block in self._blocks)):
            batches.append([(block.columns.start + k, block.rows) for block in self._blocks if k < len(block.holes)])
        return batches


class RealFitter:
    """Fits the real numbers of the program that the runner has loaded, and of its inputs."""

    def __init__(self, runner: Runner, rng: Random) -> None:
        self._runner, self._rng = runner, rng
        self._has_residuals = False
        self._ideals: dict[Example, tuple[Floats, NDArray[np.bool_]] | None] = {}

    def forget(self) -> None:
        """Forgets which holes the last program read, and their last values. Call it for each new program."""
        self._is_read: dict[int, bool] = {}
        self._last_values: dict[int, float] = {}
        self._moving_paths: set[Path] | None = None

    @property
    def has_fitted_constants(self) -> bool:
        """Whether least squares has been fitting real numbers of the program's own."""
        return bool(self._moving_paths)

    def fit_input(self, example: Example, values: Values, cost: float, thoroughness: int) -> Values:
        """Returns an input whose real numbers are likely to be better than in `values`, which has that `cost`."""
        runner = self._runner
        if len(self._is_read) < len(example.real_holes):
            self._find_read(example, values)
        if not (read_holes := [i for i in example.real_holes if self._is_read.get(i, True)]):
            return values
        starts = self._other_starts(example, values, read_holes, thoroughness)
        priced = [(cost, values), *((runner.cost(example, start), start) for start in starts)]
        priced.sort(key=itemgetter(0))
        least_cost, best = priced[0]
        if least_cost < IMPOSSIBLE:
            found: list[Values] = []
            for _, start in priced[:thoroughness]:
                _, inputs = self._fit_least_squares(None, [], [example], [start], thoroughness)
                found += inputs
            best = min([best, *found], key=partial(runner.cost, example)) if len(found) > 1 else found[0]
        if thoroughness == THOROUGH or not self._has_residuals:
            best = self._nelder_mead(example, best, read_holes, thoroughness)
        self._last_values = {i: best[i] for i in read_holes}
        return best

    def _other_starts(
        self, example: Example, values: Values, read_holes: Sequence[int], thoroughness: int
    ) -> list[Values]:
        """Returns the last observation's numbers, and random ones if there was none or the fit is not quick."""
        rng = self._rng
        starts = [_with_reals(example, values, self._last_values)] if self._last_values else []
        if starts and thoroughness < FULL:
            return starts
        for _ in range(STARTS * thoroughness):
            changed = [i for i in read_holes if rng.random() < 0.5] or [rng.choice(read_holes)]
            starts.append(
                _with_reals(example, values, {i: draw(example.holes[i], example.hints, rng) for i in changed})
            )
        return starts

    def behaviour(self, tree: Tree, probes: Sequence[tuple[Example, Values]]) -> list[bytes]:
        """Returns digests that are equal for programs which fitting would make equal, such as `a * x` and `b * x`.

        The digests are of the outputs on the `probes`, with fixed values for the program's constants. Holes of the
        input that have the same range get the same value, and are then moved one at a time, so that it does not matter
        which of them the program uses. The tree is left loaded.
        """
        sites, fixed = self._runner.trees.real_sites(tree), tree
        for count, site in enumerate(sites):  # Any distinct values that do not cancel would do.
            fixed = replaced(fixed, site.path, _clipped(site.part, PLACEHOLDER / (1 + count / PLACEHOLDER)))
        example, values = probes[0]
        values = _with_reals(example, values, dict.fromkeys(example.real_holes, 1 / PLACEHOLDER))
        has_silent_site = self._has_silent_site(fixed, example, values)
        digests = [self._digest(example, values)]
        digests += [self._digest(other, _with_equal_reals(other, drawn)) for other, drawn in probes[1:]]
        moved = {i: self._digest(example, _with_nudged_reals(example, values, [i])) for i in example.real_holes}
        self._is_read = {i: True for i in moved if moved[i] != digests[0]}
        self._runner.load(tree, is_new=False)
        if has_silent_site or not any(digests):  # Other numbers might show what the probes have not.
            return [digest(fixed)]
        return [digest(len(sites)), *digests, *sorted(digest(repr(example.holes[i])) + moved[i] for i in self._is_read)]

    def _has_silent_site(self, tree: Tree, example: Example, values: Values) -> bool:
        """Whether nudging one of the tree's constants, such as a threshold, does nothing. The tree is left loaded."""
        runner, outputs = self._runner, []
        sites = runner.trees.real_sites(tree)
        for site in sites:
            runner.load(replaced(tree, site.path, _nudged(site.part, site.value, CONSTANT_NUDGE)), is_new=False)
            runner.cost(example, values, score=False)
            outputs.append(digest(runner.output))
        runner.load(tree, is_new=False)
        if sites:
            runner.cost(example, values, score=False)
        return digest(runner.output) in outputs

    def _digest(self, example: Example, values: Values) -> bytes:
        """Returns the residuals in low precision, or else a digest of the output. It is empty if the run fails."""
        residuals = self._residuals(example, values)
        if residuals is None:
            return b"" if self._runner.output is None else digest(self._runner.output)
        return b"" if math.isnan(residuals.sum()) else residuals.astype(np.float32).tobytes()

    def _find_read(self, example: Example, values: Values) -> None:
        """Finds out which of the input's real holes the program reads. If the run fails, they stay unknown."""
        unknown = [i for i in example.real_holes if i not in self._is_read]
        if not (base := self._digest(example, values)):
            return

        def changes_output(holes: list[int]) -> bool:
            drawn = {i: draw(example.holes[i], example.hints, self._rng) for i in holes}
            changes = _with_reals(example, values, drawn), _with_nudged_reals(example, values, holes)
            return any(self._digest(example, changed) != base for changed in changes)

        reads_any = changes_output(unknown)
        self._is_read |= {i: reads_any and changes_output([i]) for i in unknown}

    def fit_program(
        self,
        tree: Tree,
        sites: Sequence[TreeSite],
        examples: Sequence[Example],
        inputs: Sequence[Values],
        thoroughness: int,
    ) -> tuple[Tree, Sequence[Values]]:
        """Returns the program and the inputs, after fitting the constants at `sites` together with all the inputs."""
        return self._fit_least_squares(
            tree, self._sites_that_move_residuals(tree, sites, examples, inputs), examples, inputs, thoroughness
        )

    def fit_constants(self, tree: Tree, sites: Sequence[TreeSite], example: Example, values: Values) -> Tree:
        """Returns the program with its constants fitted to one observation, whose input is held fixed."""
        read, self._is_read = self._is_read, dict.fromkeys(example.real_holes, False)
        found, _ = self.fit_program(tree, sites, [example], [values], 1)
        self._is_read = read
        self._runner.load(found, is_new=False)
        return found

    def fit_separately(
        self,
        tree: Tree,
        sites: Sequence[TreeSite],
        examples: Sequence[Example],
        inputs: Sequence[Values],
        thoroughness: int,
    ) -> tuple[Tree, Sequence[Values]]:
        """Fits, one at a time, the constants that move no residual, such as the noise's scale; or all, if thorough."""
        moving = self._sites_that_move_residuals(tree, sites, examples, inputs)
        for site in sites:
            if site not in moving or thoroughness == THOROUGH:
                reach = BRENT_REACH if site in moving else math.inf
                tree = self._brent(tree, site, examples, inputs, reach, BRENT_PRECISION**thoroughness)
        return tree, inputs

    def _brent(
        self,
        tree: Tree,
        site: TreeSite,
        examples: Sequence[Example],
        inputs: Sequence[Values],
        reach: float,
        precision: float,
    ) -> Tree:
        """Minimises the data's bits over one constant, on a scale that is logarithmic except near zero."""
        hole: Any = site.part
        unit = hole.low if hole.low > 0 else min(1.0, hole.high - hole.low) or 1.0

        def tree_at(place: float) -> Any:
            return replaced(tree, site.path, _clipped(hole, unit * math.sinh(place)))

        def bits(place: float) -> float:
            self._runner.load(tree_at(place), is_new=False)
            pairs = zip(examples, inputs, strict=True)
            return sum(self._runner.cost(example, values) * example.weight for example, values in pairs)

        here, low, high = (math.asinh(number / unit) for number in (site.value, hole.low, hole.high))
        bounds = max(low, here - reach), min(high, here + reach)
        found = scipy.optimize.minimize_scalar(bits, bounds=bounds, options={"xatol": precision})
        return tree_at(found.x) if found.fun < bits(here) else tree

    def _sites_that_move_residuals(
        self, tree: Tree, sites: Sequence[TreeSite], examples: Sequence[Example], inputs: Sequence[Values]
    ) -> list[TreeSite]:
        """Returns the sites whose constants change some residual. Least squares can fit only those."""
        # An observation of only a few numbers may not reach every constant.
        tested = examples[:3] if len(examples[0].hints.numbers) < 4 else examples[:1]

        def residuals(tree: Tree) -> list[bytes | None]:
            self._runner.load(tree, is_new=False)
            found = map(self._residuals, tested, inputs)
            return [None if errors is None else errors.tobytes() for errors in found]

        if self._moving_paths is None:
            moved = [
                residuals(replaced(tree, site.path, _nudged(site.part, site.value, CONSTANT_NUDGE))) for site in sites
            ]
            base = residuals(tree)
            self._moving_paths = {site.path for site, nudged in zip(sites, moved, strict=True) if nudged != base}
        return [site for site in sites if site.path in self._moving_paths]

    def _residuals(self, example: Example, values: Values) -> Floats | None:
        """Runs the program, and returns the noise model's residuals, or else the output's errors, or None.

        Errors are measured from the observation's ideal output. `_ideals` has its numbers and which of them are not
        missing, or None for an observation on which they are not used.
        """
        runner = self._runner
        needs_noise = type(runner.noise) is ResidualBits or not self._ideals.get(example)
        runner.cost(example, values, score=needs_noise)
        if type(runner.noise) is ResidualBits:
            self._ideals[example] = None
            return runner.noise.residuals
        try:
            if example not in self._ideals:
                self._ideals[example] = None
                ideal = np.array(example.ideal, dtype=float)
                self._ideals[example] = (ideal, np.isfinite(ideal)) if example.has_ideal else None
            if (known := self._ideals[example]) is None or runner.output is None:
                return None
            ideal, is_observed = known
            return (ideal - np.asarray(runner.output, dtype=float))[is_observed]  # type: ignore[no-any-return]
        except (IndexError, OverflowError, TypeError, ValueError):  # The output is not numbers of the same shape.
            return None

    def _fit_least_squares(
        self,
        tree: Any,
        sites: Sequence[TreeSite],
        examples: Sequence[Example],
        inputs: Sequence[Values],
        thoroughness: int,
    ) -> tuple[Tree, Sequence[Values]]:
        """Fits the constants at `sites` and the inputs' holes together. With None as the tree, it fits only inputs."""
        blocks = self._blocks(examples, inputs, len(sites)) if tree is None or sites else None
        if blocks is None or not (sites or any(block.holes for block in blocks)):
            return tree, inputs
        problem = _LeastSquares(tree, sites, blocks)

        start, high = np.array(problem.start), np.array(problem.high)
        known = {start.tobytes(): problem.stacked([block.first_residuals for block in blocks])}

        def residuals(point: Floats) -> Floats:
            if (key := point.tobytes()) not in known:  # SciPy asks for some points more than once.
                self._runner.check_time()
                program, filled = problem.unpacked(point)
                if sites:
                    self._runner.load(program, is_new=False)
                if len(known) > len(start):
                    known.clear()
                known[key] = problem.stacked(list(map(self._residuals, examples, filled)))
            return known[key].copy()

        return problem.unpacked(_least_squares(residuals, start, high, problem.rows, problem.batches(), thoroughness))

    def _blocks(self, examples: Sequence[Example], inputs: Sequence[Values], columns: int) -> list[_Block] | None:
        """Returns each observation's block, after the program's own `columns`; or None if one has no residuals."""
        blocks, rows = [], 0
        for example, values in zip(examples, inputs, strict=True):
            if (residuals := self._residuals(example, values)) is None:
                return None
            self._has_residuals = True
            weights = math.sqrt(example.weight) * getattr(self._runner.noise, "weights", 1.0)
            holes = [i for i in example.real_holes if self._is_read.get(i, True)]
            own_rows, own_columns = slice(rows, rows + len(residuals)), slice(columns, columns + len(holes))
            blocks.append(_Block(example, values, holes, own_rows, own_columns, weights, residuals))
            rows, columns = own_rows.stop, own_columns.stop
        return blocks

    def _nelder_mead(self, example: Example, values: Values, read_holes: Sequence[int], thoroughness: int) -> Values:
        """Minimises the observation's bits over the input's real holes, without derivatives."""

        def filled(point: Floats) -> Values:
            return _with_reals(example, values, dict(zip(read_holes, point.tolist(), strict=True)))

        if self._runner.cost(example, values) >= IMPOSSIBLE:
            return values
        options: Any = {
            "maxfev": SIMPLEX_RUNS * thoroughness * len(read_holes),
            "fatol": PRECISION[thoroughness]
            * 1000,  # The tolerance is absolute here, and a cost is up to about 1,000 bits.
            "xatol": math.inf,
        }
        start = [values[i] for i in read_holes]
        found = scipy.optimize.minimize(
            lambda x: self._runner.cost(example, filled(x)), start, method="Nelder-Mead", options=options
        )
        return filled(found.x)


def _least_squares(
    residuals: Callable[[Floats], Floats],
    start: Floats,
    high: Floats,
    rows: int,
    batches: Sequence[Sequence[tuple[int, slice]]],
    thoroughness: int,
) -> Floats:
    """Levenberg-Marquardt, with a Jacobian from finite differences that are taken a batch of columns at a time."""
    precision, steps = PRECISION[thoroughness], STEPS * thoroughness
    if len(batches) == len(start):  # Each batch is one column, so SciPy's own finite differences are as quick.
        most = steps * (len(start) + 1)
        return scipy.optimize.leastsq(residuals, start, ftol=precision, maxfev=most)[0]  # type: ignore[no-any-return]
    dense = rows * len(start) <= MOST_DENSE

    def jacobian(point: Floats) -> Any:
        base, step = residuals(point), np.where(point, np.abs(point), 1.0) * DIFFERENCE_STEP
        step[point + step > high] *= -1  # It must stay within the hole's range.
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
    """Returns the value moved by a share of itself, upward if its hole allows that."""
    step = share * (abs(value) or 1.0)
    return _clipped(hole, value + step if value < hole.high else value - step)


def _with_nudged_reals(example: Example, values: Values, holes: Sequence[int]) -> Values:
    return _with_reals(example, values, {i: _nudged(example.holes[i], values[i], INPUT_NUDGE) for i in holes})


def _with_equal_reals(example: Example, values: Values) -> Values:
    """Returns the input with each real hole given the value of the first hole that has the same range."""
    return _with_reals(example, values, {i: values[example.holes.index(example.holes[i])] for i in example.real_holes})


def _with_reals(example: Example, values: Values, changes: dict[int, float]) -> Values:
    """Returns the input with new values in some real holes, each kept within its hole's range."""
    return tuple(
        _clipped(example.holes[i], changes[i]) if i in changes and i in example.real_holes else value
        for i, value in enumerate(values)
    )
