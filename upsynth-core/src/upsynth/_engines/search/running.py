"""Runs trees on plain inputs, as cheaply as Python allows. The number of runs is the search's measure of work."""

from __future__ import annotations

import gc
import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from inspect import CO_VARARGS
from operator import itemgetter
from types import FunctionType
from typing import Any

from upsynth._domain.blame import described
from upsynth._engines.search.campaign import Errors
from upsynth._engines.search.closeness import distance, ideal_output, leaves
from upsynth._engines.search.trees import Tree, Trees
from upsynth._engines.search.values import Hints
from upsynth._engines.watchdog import OverrunError, watchdog
from upsynth._language.grammar import Repeat
from upsynth._language.holes import Choice, Hole, Integer, Permutation, Real, Subset
from upsynth._language.spaces import holes_of, rebuild
from upsynth._libraries.subroutines import Inlining
from upsynth._objective.description_length import Objective
from upsynth._objective.running import Function, Thread
from upsynth._symbolic import constraints

Values = tuple[Any, ...]
"""An input, as the value of each of its holes."""

GAIN = 1e-6
"""A smaller fall in bits is rounding."""
IMPOSSIBLE = 1e12
"""Stands for infinite bits, so that a program which explains more of the observations still ranks higher."""
HUGE = 1e9
"""The bits past which a run's cost counts by its logarithm, so that every possible run ranks above `IMPOSSIBLE`."""
MISS_BITS, LEAF_BITS = 8.0, 8.0
"""Under a noise model that allows no error, what the search pretends that a miss costs, and each wrong leaf."""
FIRST_LIMIT, LIMIT, WARM = 3.0, 0.5, 100
"""A run is taken never to return after so many seconds of CPU. The first few may also have to import or compile."""
SHORT_LIMIT, SLOWEST = 0.004, 100
"""Once a program has been stopped, more will follow. A run then gets this long, or this many usual runs."""


class Case:
    """One observation, ready for runs."""

    def __init__(self, objective: Objective, value: Any, weight: int = 1) -> None:
        self.value, self.weight = value, weight
        self.space = objective.prior.space_for(value)
        self.holes = list(holes_of(self.space))
        self.build = _builder(self.space, iter(range(len(self.holes))))
        self.hints = Hints([value])
        self.reals = [i for i, hole in enumerate(self.holes) if type(hole) is Real]
        self.count = math.prod(hole.count() for hole in self.holes)
        self.least = 0.0 if objective.prior.bits else sum(hole.least() for hole in self.holes)
        """No input costs less."""
        self.flat = not objective.prior.bits and all(map(_is_flat, self.holes))
        self.ideal, bits = ideal_output(objective.noise, value)
        self.has_ideal = bits < math.inf
        self.ideal_bits = bits if self.has_ideal else 0.0
        self.floor = self.least + self.ideal_bits
        """What a perfect fit would cost, as far as can be guessed."""

    @cached_property
    def ideal_leaves(self) -> list[Any]:
        return list(leaves(self.ideal)) if self.has_ideal else []

    def is_perfect(self, cost: float) -> bool:
        return self.floor - GAIN <= cost <= self.floor + GAIN

    def doubt_ideal(self) -> None:
        """An output has cost less than the ideal one, so outputs have another form than observations."""
        self.ideal, self.has_ideal, self.ideal_bits, self.floor = None, False, 0.0, self.least
        self.ideal_leaves = []

    def values_of(self, hidden: Any) -> Values:
        """Undoes `build`."""
        return tuple(_taken(self.space, hidden))


def _is_flat(hole: Hole) -> bool:
    return type(hole) in (Integer, Real, Permutation) or (type(hole) is Choice and not callable(hole.bits))


def _builder(space: Any, places: Any) -> Callable[[Values], Any]:
    """As `fill`, with the walk over the space done once."""
    if isinstance(space, Hole):
        place = next(places)
        return (lambda values: dict(values[place])) if type(space) is Subset else itemgetter(place)
    if isinstance(space, dict):
        parts = [
            (key, _builder(part, places)) for key, part in space.items() if any(holes_of(part)) or type(part) is dict
        ]

        def build(values: Values) -> Any:
            hidden = dict(space)
            for key, part in parts:
                hidden[key] = part(values)
            return hidden

        return build
    if not any(holes_of(space)):
        return lambda values: space
    if type(space) is tuple and all(isinstance(part, Hole) and type(part) is not Subset for part in space):
        first, *_ = [next(places) for _ in space]
        return itemgetter(slice(first, first + len(space)))
    items = [_builder(part, places) for part in space]
    return lambda values: rebuild(space, [item(values) for item in items])


def _taken(space: Any, hidden: Any) -> list[Any]:
    if isinstance(space, Hole):
        return [hidden]
    keys = space if isinstance(space, dict) else range(len(space)) if isinstance(space, tuple) else ()
    return [value for key in keys for value in _taken(space[key], hidden[key])]


class _ViolatedError(Exception):
    """A side constraint failed."""


class _EndlessError(Exception):
    """The program has had to be stopped before."""


class Runner:
    """Runs the tree that was last loaded. After a run, `output`, `noise` and `possible` describe it."""

    def __init__(self, objective: Objective, deadline: float) -> None:
        self.objective, self.trees, self.deadline = objective, Trees(objective.sketch), deadline
        self.runs, self.errors = 0, Errors()
        self.exact = False
        """Whether to steer by distance, because the noise model only tells right from wrong."""
        self.output: Any = None
        self.noise: Any = math.inf
        self.possible = False
        self.running = False
        self.expects_overruns = False
        """Whether a run of this search has had to be stopped."""
        self.endless: set[Tree] = set()
        """The programs that had to be stopped, and are not run again."""
        self._noise, self._prior = objective.noise, objective.prior
        machine, rules = objective.machine, objective.sketch.grammar.rules
        binders = {name: _binder(machine.denotation[name], len(rule.parts)) for name, rule in rules.items()}
        if isinstance(machine, Inlining):
            binders |= machine.binders(binders)
        self._binders = [binders[each.rule] for each in self.trees.productions]

    def load(self, tree: Tree, new: bool = True) -> None:
        """`new` says that its errors have not been counted."""
        self._tree, self._careful = tree, constraints.ever_raised
        if new:
            self._raised = False
        if self.endless and tree in self.endless:
            self._function: Function = _refused
        elif self._careful:
            self._function = partial(_checked, self.objective.runner(self.trees.node(tree)))
        else:
            self._function = self._bound(tree)

    def _bound(self, tree: Tree) -> Function:
        parts: list[Any] = []
        for part, value in zip(self.trees.productions[tree[0]].parts, tree[1:], strict=True):
            if isinstance(part, str):
                parts.append(self._bound(value))
            elif isinstance(part, Repeat):
                parts.append(Thread([self._bound(item) for item in value]))
            else:
                parts.append(dict(value) if type(part) is Subset else value)
        return self._binders[tree[0]](tuple(parts))

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError

    def cost(self, case: Case, values: Values, score: bool = True) -> float:
        """The bits of the input and the noise, or a stand-in if the run is not `possible`."""
        self.runs += 1
        hidden = case.build(values)
        error = None
        try:
            try:
                self.running = True
                self.output = output = self._function(hidden)
                self.noise = bits = self._noise(case.value, output) if score else 0.0
                if score and self._prior.drawn is not None:
                    bits = bits + self._prior.drawn(case.value, output)
                self.possible = possible = bool(bits < math.inf)
            finally:
                self.running = False
        except (Exception, OverrunError) as raised:
            error = raised
        if constraints.ever_raised and not self._careful:
            self.runs -= 1
            self.load(self._tree, new=False)
            return self.cost(case, values, score)
        if error:
            return self._failed(error)
        if not score:
            return 0.0
        self.errors.fine = True
        own = case.least if case.flat else self._input_bits(case, values)
        if own == math.inf:
            self.possible = False
            return 2 * IMPOSSIBLE
        if possible:
            if bits < case.ideal_bits - GAIN:
                case.doubt_ideal()
            return float(own + bits) if bits < HUGE else own + HUGE * (1 + math.log(bits / HUGE))
        apart = LEAF_BITS * distance(case.ideal, output) if case.has_ideal else 0.0
        return own + case.ideal_bits + apart + (MISS_BITS if self.exact else IMPOSSIBLE)

    def _input_bits(self, case: Case, values: Values) -> float:
        if self._prior.bits:
            return self._prior.bits(case.build(values))  # type: ignore[no-any-return]
        return sum([hole.cost(value) for hole, value in zip(case.holes, values, strict=True)])

    def _failed(self, error: BaseException) -> float:
        self.output, self.noise, self.possible = None, math.inf, False
        if isinstance(error, _ViolatedError):
            self.errors.fine = True
        elif not self._raised and not isinstance(error, _EndlessError):
            self._raised = True
            self.errors.programs += 1
            self.errors.first = self.errors.first or described(error)
        if isinstance(error, OverrunError | MemoryError | RecursionError):
            self.errors.overran = self.expects_overruns = True
            self.endless.add(self._tree)
            self._function = _refused
        return 2 * IMPOSSIBLE


@contextmanager
def guarded(runner: Runner) -> Iterator[None]:
    """For running unlikely programs, which overflow, warn and loop."""

    checked_cpu, checked_runs, usual_seconds = time.process_time(), runner.runs, math.inf

    def activity() -> object:
        nonlocal checked_cpu, checked_runs, usual_seconds
        cpu, runs = time.process_time(), runner.runs
        if runs > checked_runs:
            usual_seconds = min(usual_seconds, (cpu - checked_cpu) / (runs - checked_runs))
        checked_cpu, checked_runs = cpu, runs
        # A pause for a full garbage collection is not the program's fault.
        return (runs, gc.get_stats()[-1]["collections"]) if runner.running else None

    def seconds() -> float:
        if runner.expects_overruns:
            return min(LIMIT, max(SHORT_LIMIT, SLOWEST * usual_seconds))
        return FIRST_LIMIT if runner.runs < WARM else LIMIT

    with warnings.catch_warnings(action="ignore"), watchdog(activity, seconds):
        yield


def _refused(hidden: Any) -> Any:
    raise _EndlessError


def _checked(run: Callable[[Any], constraints.Constrained], hidden: Any) -> Any:
    result = run(hidden)
    if not result.condition:
        raise _ViolatedError
    return result.value


def _binder(meaning: Callable[..., Any], arity: int) -> Callable[[tuple[Any, ...]], Function]:
    """From a rule's parts to a function of the state.

    Where it can, it gives a copy of the meaning whose defaults are the parts. That saves a call at every node.
    """
    if not arity:
        return lambda parts: meaning
    if type(meaning) is FunctionType and not meaning.__kwdefaults__ and not meaning.__code__.co_flags & CO_VARARGS:
        code, defaults = meaning.__code__, meaning.__defaults__ or ()
        if 0 <= (more := code.co_argcount - 1 - arity) <= len(defaults):
            kept: Sequence[Any] = defaults[len(defaults) - more :]
            return lambda parts: FunctionType(code, meaning.__globals__, None, (*parts, *kept), meaning.__closure__)
    return lambda parts: lambda state: meaning(state, *parts)
