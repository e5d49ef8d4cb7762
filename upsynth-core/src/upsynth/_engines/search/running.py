"""Runs programs on hidden inputs and prices their outputs, as cheaply as Python allows.

A program is a *tree* of nested tuples. It is first *bound*: the meanings of its rules are composed into one function. A
*run* applies that to one input, and the number of runs is the search's measure of work. A run's *cost* is the bits of
the input plus the bits of the noise between the output and the observation. A run is *impossible* if it raises, or if
its bits are infinite. It then gets a very large finite cost, so that the search can still rank programs.
"""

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
from upsynth._engines.search.trees import Tree, tree_grammar
from upsynth._engines.search.values import Hints
from upsynth._engines.watchdog import OverrunError, hard_limits, watchdog
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Choice, Hole, Integer, Permutation, Real, Subset
from upsynth._language.spaces import holes_of, rebuild
from upsynth._libraries.subroutines import Inlining
from upsynth._objective.description_length import Objective
from upsynth._objective.distributions import Distribution, once_for_each_input, replayed
from upsynth._objective.running import Function, Thread
from upsynth._objective.traces import Replay, StepCounter, TooMuchWorkError
from upsynth._symbolic import constraints
from upsynth._typed.meanings import operation_of

Values = tuple[Any, ...]
"""An input, as the value of each of its holes."""

ROUNDING = 1e-6
"""A smaller fall in bits is rounding."""
IMPOSSIBLE = 1e12
"""Stands for infinite bits, so that a program which explains more of the observations still ranks higher."""
HUGE = 1e9
"""The bits past which a run's cost counts by its logarithm, so that every possible run ranks above `IMPOSSIBLE`."""
MISS_BITS, LEAF_BITS = 8.0, 8.0
"""Under a noise model that allows no error, what the search pretends that a miss costs, and each wrong leaf."""
LIMIT = 0.5
"""A run is taken never to return after this many seconds of CPU."""
FIRST_LIMIT, WARM_UP_RUNS = 3.0, 100
"""The limit for the first few runs, which may also have to import or compile, and their number."""
SHORT_LIMIT, SLOWEST = 0.004, 100
"""Once a run has been stopped, more will follow. The limit is then this many seconds, or this many usual runs."""
LEAST_TRACE = 2**-10
"""A trace is one sequence of a random program's choices. The search drops those that are less likely than this."""
MOST_TRACES = 2000
"""The search gives up on a random program that has more traces than this on one input."""


class Example:
    """One distinct observation, with its space of hidden inputs. `weight` is how often the data has it."""

    def __init__(self, objective: Objective, value: Any, weight: int = 1) -> None:
        self.value, self.weight = value, weight
        self.space = objective.prior.space_for(value)
        self.holes = list(holes_of(self.space))
        self.build = _builder(self.space, iter(range(len(self.holes))))
        """Turns the holes' values into the hidden input that the hooks expect."""
        self.hints = Hints([value])
        self.real_holes = [index for index, hole in enumerate(self.holes) if type(hole) is Real]
        self.input_count = math.prod(hole.count() for hole in self.holes)
        self.least = 0.0 if objective.prior.bits else sum(hole.least() for hole in self.holes)
        """A lower bound on the bits of an input."""
        self.has_flat_prior = not objective.prior.bits and all(map(_is_flat, self.holes))
        """Whether all inputs cost the same."""
        self.ideal, bits = ideal_output(objective.noise, value)
        """The output that would cost least, if it is the observation or one of its fields."""
        self.has_ideal = bits < math.inf
        self.ideal_bits = bits if self.has_ideal else 0.0
        self.floor = self.least + self.ideal_bits
        """A guess at the cost of a perfect fit: the cheapest input, and the noise of the ideal output."""

    @cached_property
    def ideal_leaves(self) -> list[Any]:
        """The numbers and symbols in the ideal output."""
        return list(leaves(self.ideal)) if self.has_ideal else []

    def is_perfect(self, cost: float) -> bool:
        return self.floor - ROUNDING <= cost <= self.floor + ROUNDING

    def forget_ideal(self) -> None:
        """Drops the guess at the ideal output. Call it when another output has cost less."""
        self.ideal, self.has_ideal, self.ideal_bits, self.floor = None, False, 0.0, self.least
        self.ideal_leaves = []

    def values_of(self, hidden: Any) -> Values:
        """Returns the value of each hole in a hidden input, which undoes `build`."""
        return tuple(_hole_values(self.space, hidden))


def total_floor(examples: Sequence[Example]) -> float:
    """Returns a guess at the bits of the data under a program that fits it perfectly."""
    return sum(example.floor * example.weight for example in examples)


def _is_flat(hole: Hole) -> bool:
    return type(hole) in (Integer, Real, Permutation) or (type(hole) is Choice and not callable(hole.bits))


def _builder(space: Any, places: Any) -> Callable[[Values], Any]:
    """Returns a function that fills a space of nested dicts and tuples with a value for each of its holes.

    `places` yields the index of each hole's value. The space is examined only once, since the function is in every run.
    """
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
        # A tuple of holes is a slice of the values.
        first, *_ = [next(places) for _ in space]
        return itemgetter(slice(first, first + len(space)))
    items = [_builder(part, places) for part in space]
    return lambda values: rebuild(space, [item(values) for item in items])


def _hole_values(space: Any, hidden: Any) -> list[Any]:
    if isinstance(space, Hole):
        return [hidden]
    keys = space if isinstance(space, dict) else range(len(space)) if isinstance(space, tuple) else ()
    return [value for key in keys for value in _hole_values(space[key], hidden[key])]


class _ViolatedError(Exception):
    """A side constraint failed."""


class _EndlessError(Exception):
    """The program has had to be stopped before."""


class Runner:
    """Call `load` with a tree, and then `cost` for each run. `output`, `noise` and `possible` describe the last run."""

    def __init__(self, objective: Objective, deadline: float) -> None:
        self.objective, self.deadline = objective, deadline
        self.trees = tree_grammar(objective.sketch.grammar, objective.sketch.depth)
        self.errors = Errors()
        self.runs = 0
        """The work done. Work that is not a run of the hooks counts as the runs that would take about as long."""
        self.programs = 0
        """How many programs have been tried."""
        self.program_limit = math.inf
        """No further step starts once `programs` has reached this."""
        self.evaluations = 0
        """How often a program has really been scored on an input."""
        self.heartbeat = 0
        """Is raised to show the watchdog, which stops endless runs, that work outside `cost` is advancing."""
        self.all_or_nothing = False
        """Whether the noise model allows no error. A miss then costs by its distance from the ideal output."""
        self.output: Any = None
        self.noise: Any = math.inf
        self.possible = False
        self.running = False
        """Whether a domain's code is being run, and so may be stopped by the watchdog."""
        self.expects_overruns = False
        """Whether a run of this search has had to be stopped."""
        self.endless: set[Tree] = set()
        """The programs that had to be stopped, and are not run again."""
        self.least_trace = LEAST_TRACE
        """A random program's traces are dropped if they are less likely than this."""
        self.has_dropped_traces = False
        self._noise, self._prior = objective.noise, objective.prior
        machine, rules = objective.machine, objective.sketch.grammar.rules
        binders = {name: _binder(machine.denotation[name], len(rule.parts)) for name, rule in rules.items()}
        if isinstance(machine, Inlining):
            binders |= machine.binders(binders)
        self.binders = [binders[production.rule] for production in self.trees.productions]
        """For each production, a function from what its parts mean to a function of the state."""
        meanings = [machine.denotation[production.rule] for production in self.trees.productions]
        self.operations = [None if objective.is_random else operation_of(meaning) for meaning in meanings]
        """For each production of a typed language that makes no random choices, what it does; otherwise None."""
        self.is_typed = any(self.operations)

    def fits_reals(self, example: Example) -> bool:
        """Whether programs, or the observation's inputs, have real numbers."""
        return self.trees.has_reals or bool(example.real_holes)

    def load(self, tree: Tree, is_new: bool = True, function: Function | None = None) -> None:
        """Makes a tree the one that `cost` runs.

        Pass `is_new=False` if it has been loaded before, so that its error is not counted twice. `function` is the
        bound tree, if the caller has that already.
        """
        self._tree, self._checks_constraints = tree, constraints.ever_raised
        if is_new:
            self._raised = False
        if self.endless and tree in self.endless:
            self._function: Function = _refused
        elif self.objective.is_random:
            run = self.objective.trace_runner(self.trees.node(tree))
            self._function = once_for_each_input(partial(self._replayed, run))
        elif self._checks_constraints:
            self._function = partial(_checked, self.objective.runner(self.trees.node(tree)))
        else:
            self._function = function or self._bound(tree)

    def _replayed(self, run: Callable[[Any], constraints.Constrained], hidden: Any) -> Distribution:
        """Returns a random program's distribution of outputs on one input, by running it once for each likely trace."""
        work = StepCounter(MOST_TRACES)
        replay = Replay(self.least_trace, work)
        try:
            return Distribution.of(replayed(run, hidden, replay))
        except TooMuchWorkError:
            replay.has_dropped = True
            return Distribution.of([])
        finally:
            self.runs += work.done
            self.has_dropped_traces |= replay.has_dropped

    def _bound(self, tree: Tree) -> Function:
        parts = self.trees.productions[tree[0]].parts
        return self.binders[tree[0]](tuple(map(self.bind_part, parts, tree[1:])))

    def bind_part(self, part: Part, value: Any) -> Any:
        """Returns what a rule's meaning receives for a part: a function of the state, or a hole's value."""
        if isinstance(part, str):
            return self._bound(value)
        if isinstance(part, Repeat):
            return Thread([self._bound(item) for item in value])
        return dict(value) if type(part) is Subset else value

    @contextmanager
    def running_candidates(self) -> Iterator[None]:
        """A context for calling hooks without `cost`. The watchdog stops them unless `heartbeat` advances."""
        self.heartbeat += 1
        self.running = True
        try:
            yield
        finally:
            self.running = False

    def note_failure(self, error: BaseException) -> None:
        """Records an error that was raised inside `running_candidates`."""
        if isinstance(error, OverrunError | MemoryError):
            self.errors.overran = self.expects_overruns = True

    def noise_bits(self, example: Example, output: Any) -> float:
        """Returns the bits of the noise that an output leaves, or a finite stand-in if it is impossible."""
        self.heartbeat += 1
        try:
            bits = self._noise(example.value, output)
        except Exception:
            return 2 * IMPOSSIBLE
        return self._steering_bits(example, output, bits)

    def _steering_bits(self, example: Example, output: Any, bits: float) -> float:
        """Returns finite bits that rank as the true ones do. Among impossible outputs, a closer one is cheaper."""
        if bits < HUGE:
            return float(bits)
        if bits < math.inf:
            return HUGE * (1 + math.log(bits / HUGE))
        output = next(iter(output.outputs), None) if type(output) is Distribution else output
        apart = LEAF_BITS * distance(example.ideal, output) if example.has_ideal else 0.0
        return example.ideal_bits + apart + (MISS_BITS if self.all_or_nothing else IMPOSSIBLE)

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def check_time(self) -> None:
        if self.is_late:
            raise TimeoutError

    def cost(self, example: Example, values: Values, score: bool = True) -> float:
        """Runs the loaded tree, and returns the bits of the input and the noise, or a stand-in if it is impossible.

        With `score=False`, it only sets `output`.
        """
        self.runs += 1
        hidden = example.build(values)
        error = None
        try:
            try:
                self.running = True
                self.output = output = self._function(hidden)
                self.noise = bits = self._noise(example.value, output) if score else 0.0
                if score and self._prior.drawn is not None:
                    bits = bits + self._prior.drawn(example.value, output)
                self.possible = bool(bits < math.inf)
            finally:
                self.running = False
        except (Exception, OverrunError) as raised:
            error = raised
        if constraints.ever_raised and not self._checks_constraints:
            # The domain has just turned out to have side constraints, so the run is repeated with them checked.
            self.runs -= 1
            self.load(self._tree, is_new=False)
            return self.cost(example, values, score)
        if error:
            return self._failed(error)
        if not score:
            return 0.0
        self.errors.fine = True
        self.evaluations += 1
        input_bits = self.input_bits(example, values)
        if input_bits == math.inf:
            self.possible = False
            return 2 * IMPOSSIBLE
        if bits < example.ideal_bits - ROUNDING:
            example.forget_ideal()
        return input_bits + (float(bits) if bits < HUGE else self._steering_bits(example, output, bits))

    def input_bits(self, example: Example, values: Values) -> float:
        if example.has_flat_prior:  # The search tries only values that the holes can take.
            return example.least
        if self._prior.bits:
            return self._prior.bits(example.build(values))  # type: ignore[no-any-return]
        return sum([hole.cost(value) for hole, value in zip(example.holes, values, strict=True)])

    def _failed(self, error: BaseException) -> float:
        """Records the error that a run raised, and returns the run's cost. A tree that did not end is not run again."""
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
    """Silences warnings, and stops runs that do not return. Unlikely programs overflow, warn and loop."""
    checked_cpu, checked_runs, usual_seconds = time.process_time(), runner.runs, math.inf

    def activity() -> object:
        """Returns a value that changes while the runner makes progress, or None if no hook is running."""
        nonlocal checked_cpu, checked_runs, usual_seconds
        show_life()
        cpu, runs = time.process_time(), runner.runs
        if runs > checked_runs:
            usual_seconds = min(usual_seconds, (cpu - checked_cpu) / (runs - checked_runs))
        checked_cpu, checked_runs = cpu, runs
        # A pause for a full garbage collection is not the program's fault.
        return (runs, runner.heartbeat, gc.get_stats()[-1]["collections"]) if runner.running else None

    def seconds() -> float:
        """Returns how long one run may take."""
        if runner.expects_overruns:
            return min(LIMIT, max(SHORT_LIMIT, SLOWEST * usual_seconds))
        return FIRST_LIMIT if runner.runs < WARM_UP_RUNS else LIMIT

    with warnings.catch_warnings(action="ignore"), hard_limits() as show_life, watchdog(activity, seconds):
        show_life()
        yield


def _refused(hidden: Any) -> Any:
    raise _EndlessError


def _checked(run: Callable[[Any], constraints.Constrained], hidden: Any) -> Any:
    result = run(hidden)
    if not result.condition:
        raise _ViolatedError
    return result.value


def _binder(meaning: Callable[..., Any], arity: int) -> Callable[[tuple[Any, ...]], Function]:
    """Returns a function that binds a rule's parts to its meaning, to give a function of the state.

    `meaning(state, *parts)` could be wrapped in a lambda. Where possible, it is instead copied with the parts as its
    default arguments, which saves a call at every node of every run.
    """
    if not arity:
        return lambda parts: meaning
    if type(meaning) is FunctionType and not meaning.__kwdefaults__ and not meaning.__code__.co_flags & CO_VARARGS:
        code, defaults = meaning.__code__, meaning.__defaults__ or ()
        further_parameters = code.co_argcount - 1 - arity
        if 0 <= further_parameters <= len(defaults):
            kept: Sequence[Any] = defaults[len(defaults) - further_parameters :]
            return lambda parts: FunctionType(code, meaning.__globals__, None, (*parts, *kept), meaning.__closure__)
    return lambda parts: lambda state: meaning(state, *parts)
