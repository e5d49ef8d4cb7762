"""Teacher forcing (Williams and Zipser, 1989), for domains that iterate a step, such as a recurrence or an automaton.

There, one wrong step spoils all the later ones, so a nearly right program scores no better than a random one. Under
teacher forcing, each step's result is recorded as a prediction, and the run goes on from the observed value. For the
sequence 1, 3, 7, 15, the step is scored on predicting 3 from 1, 7 from 3, and 15 from 7. Errors no longer compound, and
the hidden values that only start the iteration need not be inferred. This makes an easier problem with the same
programs, whose best program is then tried on the real one.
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
    """Returns the objective and the examples for predicting one step ahead.

    Such an example is a tuple of some steps' results, the number of their observation, and the number of that part of
    it. Its hidden input is those two numbers, and the values of the original input's holes.

    Returns None unless the start rule runs one subprogram again and again, feeds its results back to it, and ends its
    output with those results.
    """
    trees, examples = runner.trees, examples[:MOST_EXAMPLES]
    start, *rivals = (trees.productions[number] for number in trees.productions_of[trees.start])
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

        def space(value: tuple[Sequence[Any], int, int]) -> Any:
            _, number, part = value
            return number, part, iterations[number].space

        machine = Machine(objective.sketch.grammar, {**objective.machine.denotation, start.rule: predictions})
        forced = evolve(objective, machine=machine, noise=_prediction_bits, prior=Prior(space))
        return forced, [
            Example(forced, (tuple(iteration.results[steps.start : steps.stop]), number, part), example.weight)
            for number, (iteration, example) in enumerate(zip(iterations, examples, strict=True))
            for part, steps in enumerate(iteration.parts)
        ][:MOST_EXAMPLES]
    return None


def _prediction_bits(value: tuple[Sequence[Any], int, int], predictions: Sequence[Any]) -> float:
    """The easier problem's noise model: a fixed number of bits for each wrong prediction, less if it is close."""
    pairs = zip(value[0], predictions, strict=True)
    return LEAF_BITS * sum([distance(observed, predicted) for observed, predicted in pairs if observed != predicted])


class _Iteration:
    """One observation, seen as the results of its steps.

    `meaning` is the start rule's function, of a hidden input and a step. It is run with made-up steps to test that it
    is an iteration, and ValueError is raised if it is not.
    """

    def __init__(self, meaning: Callable[[Any, Function], Any], example: Example) -> None:
        self._meaning, self._example, rng = meaning, example, Random(0)
        values = tuple(draw(hole, example.hints, rng) for hole in example.holes)
        other_states, _ = self._replayed(values, repeat(example.ideal_leaves[-1]))  # This also counts the steps.
        self.results = example.ideal_leaves[-len(other_states) :]
        if any(map(is_missing, self.results)):
            raise ValueError("the run cannot go on from a missing value")
        states, output = self._replayed(values, iter(self.results))
        if list(leaves(output))[-len(states) :] != self.results:
            raise ValueError("the output does not end with the steps' results")
        if states == other_states and len(set(self.results)) > 1:
            raise ValueError("no step depends on an earlier one")
        self.space, skipped = self._lasting_holes(values, states, rng)
        steps = range(skipped, len(states))
        if len(steps) < FEWEST_STEPS:
            raise ValueError("too few steps are left")
        size = len(steps) if any(holes_of(self.space)) else STEPS_AN_EXAMPLE
        self.parts = [steps[first : first + size] for first in range(0, len(steps), size)]
        """The numbers of the steps to predict, for each example that is made of this observation."""

    def _lasting_holes(self, values: Values, states: list[bytes], rng: Random) -> tuple[Values, int]:
        """Returns the input's space with only the holes that affect the last step, and how many steps to skip.

        The other holes only start the iteration. They keep their `values`, and the steps that they affect are skipped.
        """
        skipped, space = 0, list(values)
        for index, hole in enumerate(self._example.holes):
            for value in nearby_values(hole, values[index], self._example.hints, rng)[:1]:
                changed, _ = self._replayed(replaced(values, (index,), value), iter(self.results))
                affected = (count for count, state in enumerate(changed, 1) if state != states[count - 1])
                if (last_affected := max(affected, default=0)) == len(states):
                    space[index] = hole
                else:
                    skipped = max(skipped, last_affected)
        return tuple(space), skipped

    def _replayed(self, values: Values, results: Iterator[Any]) -> tuple[list[bytes], Any]:
        """Returns the digest of the state that each step is given, and the output, if the steps give these results."""
        states = []

        def step(state: Any) -> Any:
            states.append(digest(state))
            return next(results)

        output = self._meaning(self._example.build(values), step)
        return states, output

    def predictions(self, values: Values, step: Function, wanted: range) -> list[Any]:
        """Returns what each of the `wanted` steps gives, if all the earlier steps gave what was observed."""
        predictions: list[Any] = []
        numbered = enumerate(self.results)

        def forced_step(state: Any) -> Any:
            number, result = next(numbered)
            if number in wanted:
                predictions.append(step(state))
            return result

        self._meaning(self._example.build(values), forced_step)
        return predictions
