"""The part of `upsynth check` that tests a domain's costs: each must be zero or more bits, or infinite.

Lower bounds, and so proofs, rely on that. The costs that are declared, by the grammar's rules and by holes (the unknown
constants of a program or a hidden input), are checked directly. Those that the hooks compute are checked by running
random programs on random inputs. The domain has an objective for each sketch, which is a bounded grammar.
"""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator
from itertools import cycle, islice
from numbers import Real
from random import Random
from typing import Any

from upsynth._authoring.checks.case import Case
from upsynth._authoring.checks.holes import require_valid_space, stated_costs
from upsynth._domain.blame import blaming, place_of
from upsynth._engines.compiling.agreement import costs_of_itself
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.trees import TreeGrammar
from upsynth._engines.search.values import Hints
from upsynth._engines.watchdog import OverrunError, watchdog
from upsynth._errors import DomainError
from upsynth._language.grammar import Grammar, Sketch
from upsynth._language.holes import Hole, Opaque
from upsynth._language.programs import Node
from upsynth._language.spaces import fill, holes_of
from upsynth._objective.choices import choosing_with, drawing_from
from upsynth._objective.description_length import Objective

SAMPLES = 200
"""How many random programs are tried, if time allows."""
MOST_MASS = 1.01
"""The rules' probabilities may add up to a little over 1, since authors round their bits."""
SIZE_LEVELS = (1, 2, 3, 3)
"""A sampled program's size is drawn from these, where 3 is the largest. The small ones are for a shallow sketch."""
ROUNDING_BITS = 1e-9
"""A cost may be this far below zero, as a rounding error."""


class _DeadEndError(Exception):
    """This draw led to a part that cannot be filled."""


class _RunFailedError(Exception):
    """A meaning or the noise model raised, which is a fault only if it does so on every program."""


def check_costs(case: Case) -> str:
    """Returns a summary if every cost is valid, and otherwise raises DomainError."""
    for objective in case.objectives:
        _check_stated_costs(objective, case.values[0])
    if not any(_has_input(objective, case.values[0]) for objective in case.objectives):
        raise DomainError("upsynth_input_prior: a hole has no value to take; give it one")
    runs, errors = _run_random_programs(case)
    if errors and not runs:
        raise errors[0]
    summary = "none is negative or undefined, as stated" + (f" or on {runs} sampled programs" if runs else "")
    return summary + (f"; {len(errors)} others are impossible, as in {errors[0]}" if errors else "")


def _check_stated_costs(objective: Objective, value: Any) -> None:
    """Checks the costs that the grammar and the input's holes declare, without running a program."""
    with blaming("upsynth_grammar"):
        for place, bits in _grammar_costs(objective.sketch):
            _require_cost("upsynth_grammar", place, bits)
    _require_probabilities(objective.sketch.grammar)
    with blaming("upsynth_input_prior"):
        require_valid_space(space := objective.prior.space_for(value))
        for hole in holes_of(space):
            for bits in stated_costs(hole):
                _require_cost("upsynth_input_prior", f"a {type(hole).__name__} hole", bits)


def _run_random_programs(case: Case) -> tuple[int, list[DomainError]]:
    """Checks the costs of random programs. Returns how many ran, and the errors of those that raised."""
    rng, deadline = Random(case.seed), time.monotonic() + case.seconds
    runs, errors = 0, list[DomainError]()
    try:
        # The watchdog raises OverrunError if these counts stay the same for that many seconds.
        with warnings.catch_warnings(action="ignore"), watchdog(lambda: (runs, len(errors)), lambda: case.seconds):
            for objective in islice(cycle(case.objectives), SAMPLES):
                try:
                    _run_at_random(objective, rng.choice(case.values), rng)
                    runs += 1
                except _RunFailedError as raised:
                    errors.append(raised.args[0])
                except _DeadEndError:
                    continue
                if time.monotonic() > deadline:
                    break
    except OverrunError as error:
        raise DomainError(
            f"upsynth_denotation{place_of(error)}: a run did not return in {case.seconds:g} s; bound its loops"
        ) from None
    return runs, errors


def _has_input(objective: Objective, value: Any) -> bool:
    return all(hole.count() for hole in holes_of(objective.prior.space_for(value)))


def _require_cost(hook: str, place: str, bits: Any) -> None:
    """Raises DomainError, naming the hook and the place, unless `bits` is a number of zero or more."""
    if isinstance(bits, bool):
        raise DomainError(f"{hook}: {place} costs {bits}; return bits, such as ite(condition, 0, math.inf)")
    if not (isinstance(bits, Real) and float(bits) >= -ROUNDING_BITS):
        raise DomainError(f"{hook}: {place} costs {bits!r} bits; make it zero or more, or math.inf to forbid it")


def _require_probabilities(grammar: Grammar) -> None:
    """Raises DomainError if a non-terminal's rules break Kraft's inequality, since no code could have their lengths."""
    for symbol, rules in grammar.productions.items():
        mass = math.fsum(2 ** -grammar.choice_bits(symbol, rule) for rule in rules)
        if mass > MOST_MASS:
            raise DomainError(
                f"upsynth_grammar: the probabilities of the rules of {symbol!r} add up to {mass:.3g}, and not to 1 or "
                f"less; add {math.log2(mass):.3g} bits to each"
            )


def _grammar_costs(sketch: Sketch) -> Iterator[tuple[str, Any]]:
    """Yields each cost that the grammar declares, after a phrase that says where."""
    for name, rule in sketch.grammar.rules.items():
        if rule.bits is not None:
            yield f"rule {name!r}", rule.bits
        for part in rule.parts:
            if not isinstance(part, str):
                yield from ((f"a {type(part).__name__} in rule {name!r}", bits) for bits in stated_costs(part))


def _run_at_random(objective: Objective, value: Any, rng: Random) -> None:
    """Runs a random program on a random input, and checks each cost that the hooks give for it."""
    program = _random_program(objective.sketch, value, rng)
    with blaming("upsynth_input_prior", unless=_DeadEndError):
        space = objective.prior.space_for(value)
        hidden = fill(space, iter([_draw(hole, rng) for hole in holes_of(space)]))
        _require_cost("upsynth_input_prior", f"the input {hidden!r:.200}", objective.input_bits(value, hidden))
    try:
        with blaming("upsynth_denotation"), choosing_with(drawing_from(rng)):
            output = objective.trace_runner(program)(hidden)
        if not output.condition:  # The run broke one of the program's constraints, so it has no cost.
            return
        if _holds_function(output.value):
            raise DomainError("upsynth_denotation: a program gives a function; call each subprogram with the state")
        with blaming("upsynth_noise_model"):
            noise = objective.noise(value, output.value)
    except DomainError as error:
        raise _RunFailedError(error) from error
    place = f"the observation {value!r:.200} under the output {output.value!r:.200}"
    _require_cost("upsynth_noise_model", place, noise)
    if objective.prior.drawn is not None:  # The cost of latent values that the program draws as it runs.
        with blaming("upsynth_input_prior"):
            _require_cost("upsynth_input_prior", place, objective.prior.drawn(value, output.value))
    for bits in costs_of_itself(objective, value, output.value):
        _require_cost("upsynth_noise_model", f"the observation {output.value!r:.200} under an equal output", bits)


def _holds_function(output: Any) -> bool:
    """Returns whether an output is a function, or has one in its nested tuples."""
    return callable(output) or (isinstance(output, tuple) and any(map(_holds_function, output)))


def _draw(hole: Hole, rng: Random) -> Any:
    if not hole.count():
        raise _DeadEndError
    try:
        return hole.draw(rng)
    except DomainError:
        raise _DeadEndError from None


def _random_program(sketch: Sketch, value: Any, rng: Random) -> Node:
    """Returns a random program with no `Opaque` hole, whose values cannot be drawn, or raises `_DeadEndError`."""
    productions = enumerate(TreeGrammar(sketch).productions)
    excluded = [number for number, rule in productions if any(isinstance(part, Opaque) for part in rule.parts)]
    trees = TreeGrammar(sketch, excluded)
    if trees.least(trees.start) < math.inf:  # The other rules make at least one program.
        tree = Mutator(trees, Hints([value]), rng).grown(trees.start, rng.choice(SIZE_LEVELS))
        if trees.bits(tree) < math.inf:
            return trees.node(tree)
    raise _DeadEndError
