"""Infers the hidden input of one observation under a given program, by coordinate descent with restarts.

An input is a value for each of some *holes*, such as an `Integer` or a `Text`. To *scan* a hole is to try other values
in it while the rest stay fixed, and a *sweep* scans the holes in turn. Real numbers are fitted by least squares. Work
is counted in *runs* of the program on one input. Most programs are small changes to a *parent*, so a quick fit starts
from the parent's input and scans only a few holes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import reduce
from itertools import combinations, islice, product
from operator import ne
from random import Random
from typing import Any, NamedTuple

from attrs import define, field, frozen

from upsynth._engines.behaviour import digest
from upsynth._engines.search.closeness import leaves, numeric_errors
from upsynth._engines.search.reals import RealFitter
from upsynth._engines.search.running import ROUNDING, Example, Runner, Values
from upsynth._engines.search.trees import Tree
from upsynth._engines.search.values import FEW, draw, nearby_values
from upsynth._language.holes import Hole


@frozen
class InputTuning:
    """The constants of the search for hidden inputs."""

    many_holes: int = 6
    """With this many small holes, changing one at a time to fit the whole output seldom finds them all."""
    small_hole_values: int = 4
    """Holes count as small if they have at most this many values, in the geometric mean."""
    prefix_sweeps: int = 5
    """Many small holes are first swept this many times to match only the start of the output."""
    sweeps: int = 6
    """The most sweeps of coordinate descent."""
    listed_inputs: int = 4 * FEW
    """A full search tries every input if there are at most this many."""
    thoroughly_listed_inputs: int = 32 * FEW
    """The same for a thorough search."""
    listed_pairs: int = 16 * FEW
    """A thorough search tries every pair of values for two holes that have at most so many."""
    kept_on_restart: tuple[float, ...] = (0.7, 0.7, 0.4, 0.0)
    """For each restart of a thorough search, the chance that a hole keeps its value."""
    decay: float = 0.95
    """The factor by which `HoleStatistics.decay` shrinks old counts."""


INPUT_TUNING = InputTuning()
UNREAD_TRIALS = 3
"""How many values of a hole must give one output before the program is taken not to read it."""


class Thoroughness(IntEnum):
    """How much effort a fit takes."""

    QUICK = 1
    """Only the holes that have lately paid to try, within the budget given to `load`."""
    FULL = 2
    """Every hole, until none gains."""
    THOROUGH = 3
    """More values of each hole, and from several starts."""


class Fit(NamedTuple):
    """An input for one observation, and the bits of that input and the noise."""

    values: Values
    cost: float
    possible: bool


def weighted_cost(fits: Sequence[Fit], examples: Sequence[Example]) -> float:
    """Returns the bits of the data, in which each distinct observation counts as often as it occurs."""
    return sum(fit.cost * example.weight for fit, example in zip(fits, examples, strict=True))


def excess_bits(fits: Sequence[Fit], examples: Sequence[Example]) -> list[float]:
    """Returns how many more bits each fit costs than a perfect one would."""
    return [fit.cost - example.floor for fit, example in zip(fits, examples, strict=True)]


@define
class HoleStatistics:
    """For each of the input's holes, the runs spent on it, and how often that made a program beat its parent.

    Most holes mean the same under every good program. From these counts the search learns to leave them alone.
    """

    runs: dict[int, float] = field(factory=dict)
    wins: dict[int, float] = field(factory=dict)
    last_runs: dict[int, int] = field(factory=dict)
    """What the last scan of each hole took."""

    def most_promising(self, holes: Sequence[int], budget: float, rng: Random) -> list[int]:
        """Returns holes that fit in a budget of runs, in a random order that favours more wins for each run."""

        def promise(hole: int) -> float:
            return (self.wins.get(hole, 0.0) + 1) / (self.runs.get(hole, 0.0) + 1) * rng.expovariate(1.0)

        chosen = []
        for hole in sorted(holes, key=promise, reverse=True):
            if budget <= 0:
                break
            chosen.append(hole)
            budget -= self.last_runs.get(hole, 1)
        return chosen

    def record_scan(self, hole: int, runs: int) -> None:
        self.last_runs[hole] = runs
        self.runs[hole] = self.runs.get(hole, 0.0) + runs

    def decay(self) -> None:
        self.runs = {hole: count * INPUT_TUNING.decay for hole, count in self.runs.items()}
        self.wins = {hole: count * INPUT_TUNING.decay for hole, count in self.wins.items()}


class InputFitter:
    """Call `load` with a program, and then `fit` for each observation."""

    def __init__(self, runner: Runner, rng: Random, statistics: HoleStatistics | None = None) -> None:
        self.runner, self.rng, self._statistics = runner, rng, statistics or HoleStatistics()
        self.reals = RealFitter(runner, rng)

    def load(self, tree: Tree, budget: float = 0.0) -> None:
        """Makes a program the one to fit. `budget` is about how many runs a quick fit may spend on scans."""
        self.runner.load(tree)
        self.reals.forget()
        self._unread_holes: set[int] = set()
        self._budget = budget

    def random_input(self, example: Example) -> Values:
        return tuple(draw(hole, example.hints, self.rng) for hole in example.holes)

    def starts_from(self, example: Example, others: Sequence[Values]) -> list[Values]:
        """Returns a random input, and those inputs of other observations that this one could have."""

        def suits(values: Values) -> bool:
            if len(values) != len(example.holes):
                return False
            return all(hole.cost(value) < math.inf for hole, value in zip(example.holes, values, strict=True))

        return [self.random_input(example), *filter(suits, others)]

    def evaluate(self, example: Example, values: Values) -> Fit:
        return Fit(values, self.runner.cost(example, values), self.runner.possible)

    def fit(
        self, example: Example, starts: Sequence[Values], thoroughness: Thoroughness, parent_cost: float = -math.inf
    ) -> Fit:
        """Returns the best of the starts, improved. `parent_cost` is the observation's cost under the parent."""
        self.runner.check_time()
        distinct = (start for index, start in enumerate(starts) if start not in starts[:index])
        best = reduce(_better, [self.evaluate(example, start) for start in distinct])
        if example.holes and not _is_perfect(example, best) and (self._budget or thoroughness > Thoroughness.QUICK):
            best = self._descend(example, best, thoroughness, parent_cost)
            if thoroughness > Thoroughness.QUICK:
                best = self._restart(example, best, thoroughness)
        return best

    def best_of_all(self, example: Example, best: Fit) -> Fit:
        """Tries every input, or as many as there is time for. Returns `best` if none is better."""
        runner = self.runner
        for values in product(*(hole.values() for hole in example.holes)):
            if (cost := runner.cost(example, values)) < best.cost - ROUNDING or (runner.possible and not best.possible):
                best = _better(best, Fit(values, cost, runner.possible))
            if runner.is_late:
                break
        return best

    def fit_program_reals(
        self, tree: Tree, examples: Sequence[Example], fits: list[Fit], thoroughness: Thoroughness, is_last: bool
    ) -> tuple[Tree, list[Fit]]:
        """Returns the program with its own real numbers fitted, and the new fits. The program is left loaded.

        Numbers that least squares cannot fit are slow to fit, so they wait until `is_last` says that these are all the
        examples.
        """
        real_sites = self.runner.trees.real_sites
        if not real_sites(tree):
            return tree, fits
        for method in [self.reals.fit_program, self.reals.fit_separately] if is_last else [self.reals.fit_program]:
            inputs = [fit.values for fit in fits]
            new_tree, new_inputs = method(tree, real_sites(tree), examples, inputs, thoroughness)
            if new_tree is not tree:
                self.runner.load(new_tree, is_new=False)
                new_fits = list(map(self.evaluate, examples, new_inputs))
                if weighted_cost(new_fits, examples) < weighted_cost(fits, examples):
                    tree, fits = new_tree, new_fits
        self.runner.load(tree, is_new=False)
        return tree, fits

    def _restart(self, example: Example, best: Fit, thoroughness: Thoroughness) -> Fit:
        """Looks for a better local optimum than the one that coordinate descent has reached."""
        is_thorough = thoroughness is Thoroughness.THOROUGH
        most_listed = INPUT_TUNING.thoroughly_listed_inputs if is_thorough else INPUT_TUNING.listed_inputs
        if example.input_count <= most_listed:
            return best if _is_perfect(example, best) else self.best_of_all(example, best)
        if is_thorough and not _is_perfect(example, best):
            best = self._scan_pairs(example, best)
        for keep_chance in INPUT_TUNING.kept_on_restart if is_thorough else (0.0,):
            if _is_perfect(example, best):
                break
            pairs = zip(best.values, self.random_input(example), strict=True)
            values = tuple(old if self.rng.random() < keep_chance else new for old, new in pairs)
            if len(example.holes) < INPUT_TUNING.many_holes and keep_chance == 0:
                values = self._copied_from_output(example, values)
            best = _better(best, self._descend(example, self.evaluate(example, values), Thoroughness.FULL, -math.inf))
        return best

    def _copied_from_output(self, example: Example, values: Values) -> Values:
        """Returns the input with the observed value in each hole that the program copies to its output.

        For example, a recurrence begins its output with its hidden first terms, so those can be read off the
        observation.
        """
        self.runner.cost(example, values, score=False)
        pairs = list(zip(leaves(self.runner.output), example.ideal_leaves, strict=False))

        def copied(hole: Hole, value: Any) -> Any:
            observed = (wanted for made, wanted in pairs if type(made) is type(wanted) is type(value) and made == value)
            return next((wanted for wanted in observed if hole.cost(wanted) < math.inf), value)

        return tuple(map(copied, example.holes, values))

    def _scan_pairs(self, example: Example, best: Fit) -> Fit:
        """Tries all the values of two holes at once, for each pair that has few enough."""
        holes = list(enumerate(example.holes)) if len(example.holes) < INPUT_TUNING.many_holes else []
        for (first, first_hole), (second, second_hole) in combinations(holes, 2):
            if first_hole.count() * second_hole.count() <= INPUT_TUNING.listed_pairs:
                values = list(best.values)
                for pair in product(first_hole.values(), second_hole.values()):
                    values[first], values[second] = pair
                    best = _better(best, self.evaluate(example, tuple(values)))
        return best

    def _descend(self, example: Example, best: Fit, thoroughness: Thoroughness, parent_cost: float) -> Fit:
        """Fits the real holes together, and then does coordinate descent on the others."""
        is_quick, is_thorough = thoroughness is Thoroughness.QUICK, thoroughness is Thoroughness.THOROUGH
        if example.real_holes:
            values = self.reals.fit_input(example, best.values, best.cost, thoroughness)
            best = _better(best, self.evaluate(example, values))
        holes = [index for index in range(len(example.holes)) if index not in example.real_holes or is_thorough]
        if _suits_prefix_matching(example, len(holes)):
            if is_quick:
                sweeps = math.ceil(min(self._budget / len(holes), 2 * INPUT_TUNING.prefix_sweeps)) + 1
                return self._match_prefix(example, best, sweeps, allows_a_slip=False)
            best = self._match_prefix(example, best, INPUT_TUNING.prefix_sweeps, allows_a_slip=is_thorough)
        if is_quick:
            read_holes = [index for index in holes if index not in self._unread_holes]
            holes = self._statistics.most_promising(read_holes, self._budget, self.rng)
        else:
            self.rng.shuffle(holes)
        return self._sweep(example, best, holes, thoroughness, parent_cost)

    def _sweep(
        self, example: Example, best: Fit, holes: list[int], thoroughness: Thoroughness, parent_cost: float
    ) -> Fit:
        """Scans the holes in turn until none gains. A quick fit stops after one sweep if it is behind its parent."""
        statistics, is_quick = self._statistics, thoroughness is Thoroughness.QUICK
        scans_since_gain, changed = 0, set()
        for turn, index in enumerate(holes * INPUT_TUNING.sweeps):
            has_lost = is_quick and turn >= len(holes) and best.cost > parent_cost
            if scans_since_gain >= len(holes) or has_lost or _is_perfect(example, best) or self.runner.is_late:
                break
            before = self.runner.runs
            scanned = self._scan(example, best, index, thoroughness)
            if is_quick:
                statistics.record_scan(index, self.runner.runs - before)
            if scanned is best:
                scans_since_gain += 1
            else:
                best, scans_since_gain = scanned, 1
                changed.add(index)
        if is_quick and best.cost < parent_cost + ROUNDING:
            statistics.wins.update({index: statistics.wins.get(index, 0.0) + 1 for index in changed})
        return best

    def _scan(self, example: Example, best: Fit, index: int, thoroughness: Thoroughness) -> Fit:
        """Returns the best fit among other values of one hole.

        A quick fit first tries three values that are far apart. If they give the same output, the program is taken not
        to read the hole, which is then skipped for the other observations too.
        """
        runner, options = self.runner, self._options(example, best.values, index, thoroughness)
        may_be_unread = thoroughness is Thoroughness.QUICK and len(options) > UNREAD_TRIALS and example.has_flat_prior
        if may_be_unread:  # The last option and the middle one move to the front.
            options[1], options[-1] = options[-1], options[1]
            options[2], options[len(options) // 2] = options[len(options) // 2], options[2]
        head, tail = best.values[:index], best.values[index + 1 :]
        outputs, first_cost = set(), best.cost
        for count, option in enumerate(options, 1):
            cost = runner.cost(example, values := (*head, option, *tail))
            if cost < best.cost - ROUNDING:
                best = _better(best, Fit(values, cost, runner.possible))
                if example.is_perfect(cost):
                    break
            may_be_unread = may_be_unread and cost == first_cost and count <= UNREAD_TRIALS
            if may_be_unread:
                outputs.add(digest(runner.output))
                if count == UNREAD_TRIALS and len(outputs) == 1:
                    self._unread_holes.add(index)
                    break
        return best

    def _options(self, example: Example, values: Values, index: int, thoroughness: Thoroughness) -> list[Any]:
        """Returns the values to try in one hole. A number is also moved by the amounts by which the output misses."""
        hole, errors = example.holes[index], []
        if hole.count() > FEW and example.has_ideal and isinstance(values[index], int | float):
            self.runner.cost(example, values, score=False)
            errors = numeric_errors(example.ideal, self.runner.output)
        return nearby_values(
            hole, values[index], example.hints, self.rng, thoroughness is Thoroughness.THOROUGH, errors
        )

    def _match_prefix(self, example: Example, best: Fit, sweeps: int, allows_a_slip: bool) -> Fit:
        """Does coordinate descent to match the start of the output, and returns the cheapest fit that it meets.

        In an output that unfolds step by step, one wrong hole spoils most of the end, and only the start shows the way.
        It matches as many items as there are holes. With `allows_a_slip`, each is also taken in turn to be noise.
        """
        wanted, holes = example.ideal_leaves[: len(example.holes)], list(enumerate(example.holes))

        def mismatches(values: Values, slip: int | None) -> int:
            """Counts the wrong items. The one at the index `slip` is noise, so it is wrong if it matches."""
            nonlocal best
            best = _better(best, self.evaluate(example, values))
            is_wrong = list(map(ne, wanted, islice(leaves(self.runner.output), len(wanted))))
            if slip is not None and slip < len(is_wrong):
                is_wrong[slip] = not is_wrong[slip]
            return sum(is_wrong)

        def matched(values: Values, slip: int | None) -> Values:
            fewest, first = mismatches(values, slip), self.rng.randrange(len(holes))
            for index, hole in (holes[first:] + holes[:first]) * sweeps:
                if not fewest:
                    break
                for option in nearby_values(hole, values[index], example.hints, self.rng):
                    changed = (*values[:index], option, *values[index + 1 :])
                    if (count := mismatches(changed, slip)) <= fewest:
                        values, fewest = changed, count
            return values

        without_slip = matched(best.values, None)
        if allows_a_slip:
            for slip in range(len(wanted)):
                matched(without_slip, slip)
        return best


def _suits_prefix_matching(example: Example, holes: int) -> bool:
    """Whether the input is many small holes and the output is much longer, as with a cellular automaton's history."""
    has_long_output = len(example.ideal_leaves) > 2 * holes
    return (
        holes >= INPUT_TUNING.many_holes
        and has_long_output
        and example.input_count <= INPUT_TUNING.small_hole_values**holes
    )


def _better(old: Fit, new: Fit) -> Fit:
    """Prefers a possible fit, then a cheaper one, and then the old one."""
    if new.possible != old.possible:
        return new if new.possible else old
    return new if new.cost < old.cost - ROUNDING else old


def _is_perfect(example: Example, fit: Fit) -> bool:
    return fit.possible and example.is_perfect(fit.cost)
