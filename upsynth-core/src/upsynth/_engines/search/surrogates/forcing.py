"""Teacher forcing (Williams and Zipser, 1989), for domains that iterate a step, such as a recurrence or an automaton.

There, one wrong step spoils all the later ones, so a nearly right program scores no better than a random one. Under
teacher forcing, each step's result is recorded as a prediction, and the run goes on from the observed value. Errors no
longer compound, and the hidden values that only start the iteration need not be inferred. This makes an easier problem
with the same programs, whose best program is then tried on the real one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from random import Random
from typing import Any

from attrs import evolve

from upsynth._engines.behaviour import digest
from upsynth._engines.search.closeness import distance, leaves
from upsynth._engines.search.running import LEAF_BITS, Example, Runner, Values
from upsynth._engines.search.trees import replaced
from upsynth._engines.search.values import draw, nearby_values
from upsynth._engines.watchdog import OverrunError
from upsynth._language.spaces import Prior, holes_of, is_missing
from upsynth._objective.description_length import Objective
from upsynth._objective.running import Function, Machine

FEWEST_STEPS = 3
"""With fewer steps to predict in an observation, errors have no room to compound."""
MOST_EXAMPLES = 32
"""More would slow the search, whose result is tried on all the data anyway."""
STEPS_AN_EXAMPLE = 24
"""Where no hidden value is left to infer, a long observation is cut into parts, so that poor programs lose sooner."""


def forced_problem(runner: Runner, examples: Sequence[Example]) -> tuple[Objective, list[Example]] | None:
    """The objective and the examples for predicting one step ahead.

    Returns None unless the start rule runs one subprogram again and again, feeds its results back to it, and ends its
    output with those results.
    """
    trees, examples = runner.trees, examples[:MOST_EXAMPLES]
    start, *rivals = (trees.productions[number] for number in trees.of[trees.start])
    has_one_subprogram = len(start.parts) == 1 and isinstance(start.parts[0], str)
    if rivals or not has_one_subprogram or not all(example.ideal_leaves for example in examples):
        return None
    objective = runner.objective
    with suppress(Exception, OverrunError), runner.running_candidates():  # A meaning may refuse the observed values.
        iterations = []
        for example in examples:
            runner.heartbeat += 1
            iterations.append(_Iteration(objective.machine.denotation[start.rule], example))

        def predictions(hidden: tuple[int, int, Values], step: Function) -> list[Any]:
            number, part, values = hidden
            return iterations[number].predictions(values, step, iterations[number].parts[part])

        machine = Machine(objective.sketch.grammar, {**objective.machine.denotation, start.rule: predictions})
        prior = Prior(lambda value: (value[1], value[2], iterations[value[1]].space))
        forced = evolve(objective, machine=machine, noise=_prediction_bits, prior=prior)
        return forced, [
            Example(forced, (tuple(iteration.results[steps.start : steps.stop]), number, part), example.weight)
            for number, (iteration, example) in enumerate(zip(iterations, examples, strict=True))
            for part, steps in enumerate(iteration.parts)
        ][:MOST_EXAMPLES]
    return None


def _prediction_bits(value: tuple[Sequence[Any], int, int], predictions: Sequence[Any]) -> float:
    pairs = zip(value[0], predictions, strict=True)
    return LEAF_BITS * sum([distance(observed, predicted) for observed, predicted in pairs if observed != predicted])


class _Iteration:
    """One observation as the results of its steps. Raises ValueError if the start rule's `meaning` is no iteration."""

    def __init__(self, meaning: Callable[[Any, Function], Any], example: Example) -> None:
        self._meaning, self._example, rng = meaning, example, Random(0)
        values = tuple(draw(hole, example.hints, rng) for hole in example.holes)
        other_states, _ = self._replayed(values, repeat(example.ideal_leaves[-1]))
        self.results = example.ideal_leaves[-len(other_states) :]
        if any(map(is_missing, self.results)):
            raise ValueError("the run cannot go on from a missing value")
        states, output = self._replayed(values, iter(self.results))
        if list(leaves(output))[-len(states) :] != self.results:
            raise ValueError("the output does not end with the steps' results")
        if states == other_states and len(set(self.results)) > 1:
            raise ValueError("no step depends on an earlier one")
        skipped, space = 0, list(values)
        for index, hole in enumerate(example.holes):
            for value in nearby_values(hole, values[index], example.hints, rng)[:1]:
                changed, _ = self._replayed(replaced(values, (index,), value), iter(self.results))
                reach = max((count for count, state in enumerate(changed, 1) if state != states[count - 1]), default=0)
                if reach == len(states):
                    space[index] = hole
                else:
                    skipped = max(skipped, reach)
        self.space = tuple(space)
        """The holes that matter to the last step. The others are fixed, and the steps that see them are skipped."""
        steps = range(skipped, len(states))
        if len(steps) < FEWEST_STEPS:
            raise ValueError("too few steps are left")
        size = len(steps) if any(holes_of(self.space)) else STEPS_AN_EXAMPLE
        self.parts = [steps[first : first + size] for first in range(0, len(steps), size)]
        """The numbers of the steps to predict, for each example that is made of this observation."""

    def _replayed(self, values: Values, results: Iterator[Any]) -> tuple[list[bytes], Any]:
        """The digest of each step's state, and the output, if the steps give these results."""
        states = []

        def step(state: Any) -> Any:
            states.append(digest(state))
            return next(results)

        output = self._meaning(self._example.build(values), step)
        return states, output

    def predictions(self, values: Values, step: Function, wanted: range) -> list[Any]:
        """What each of the `wanted` steps gives, if all the earlier steps gave what was observed."""
        predictions: list[Any] = []
        numbered = enumerate(self.results)

        def forced_step(state: Any) -> Any:
            number, result = next(numbered)
            if number in wanted:
                predictions.append(step(state))
            return result

        self._meaning(self._example.build(values), forced_step)
        return predictions
