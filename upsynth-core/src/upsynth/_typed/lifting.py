"""Runs a typed program that makes random choices on whole distributions, in place of once for each sequence of choices.

This is variable elimination, as in Kiselyov and Shan (2009). A *lifted* subprogram gives a *table* of its values with
their probabilities, in which equal values are merged: `add(coin(), coin())` gives 1 with 0.5, and 0 and 2 with 0.25. A
function is called once for each combination of its arguments' values. Only one that makes choices itself is *replayed*,
which is to run it again for each sequence of its choices. Values less likely than a threshold, `least`, are dropped.

A *state* is a tuple of the program's arguments, then a *frame* if the language has recursion (the whole program, and
the levels left), and then the defined names and lambda variables in scope. Tables are cached by the part of the state
that the subprogram reads, so programs that share a subprogram share its work.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, NoReturn

from upsynth._objective.choices import choosing_with
from upsynth._objective.distributions import NEGLIGIBLE, Outcomes
from upsynth._objective.running import Denotation
from upsynth._objective.traces import Replay, StepCounter
from upsynth._typed.meanings import Operation, State, operation_of
from upsynth._typed.rules import START, Specification, TypedRule, derive_grammar
from upsynth._typed.types import Type, converter

Table = list[tuple[Any, float]]
"""Distinct values with their probabilities, likeliest first. Lists and sets are held as tuples and frozensets."""
Computation = Callable[[State, float], Table]
"""A subprogram's table, given the state and the least probability that must be kept."""

UNUSED_DEFINITION_FACTOR = 2.0**-8
"""A definition that the body does not use only matters by how often it raises. Its threshold is lowered by this."""
THRESHOLD_MANTISSA = 0.49
"""A threshold is lowered to just under a power of two, which keeps fair coins clear of rounding errors."""
_probability = itemgetter(1)


class _ChoiceError(BaseException):
    """Tells that a function has tried to make a choice, and has to be replayed."""


def _signal_choice(probabilities: Sequence[float]) -> NoReturn:
    raise _ChoiceError


class Lifted:
    """A subprogram. `reads` are the positions of the state that it depends on."""

    __slots__ = ("_complete", "_compute", "_key", "_truncated", "is_recursive", "reads")

    def __init__(self, compute: Computation, reads: frozenset[int], is_recursive: bool) -> None:
        self._compute, self.reads, self.is_recursive = compute, reads, is_recursive
        self._key: Callable[[State], Any] = itemgetter(*reads) if reads else _nothing
        self._complete: dict[Any, Table] = {}
        self._truncated: dict[tuple[Any, float], Table] = {}

    def table(self, state: State, least: float) -> Table:
        """Returns the table on a state. One that dropped nothing is cached for every threshold."""
        key = self._key(state)
        if not self._truncated and (table := self._complete.get(key)) is not None:
            return table
        if not self.is_recursive:  # A rounded threshold is asked for again. A recursion needs the exact one to end.
            least = math.ldexp(THRESHOLD_MANTISSA, math.frexp(least)[1])
        # A replay relies on getting the same table each time, so a truncated one is not replaced by a complete one.
        if (table := self._truncated.get((key, least), self._complete.get(key))) is None:
            table = self._compute(state, least) if least <= 1 else []
            if table and (table[0][1] == 1 or sum(map(_probability, table)) > 1 - NEGLIGIBLE):
                self._complete[key] = table
            else:
                self._truncated[key, least] = table
        return table


def _nothing(state: State) -> None:
    return None


class Lifter:
    """Builds `Lifted` subprograms bottom up with `bind`, and runs whole programs with `outcomes`."""

    def __init__(self, specification: Specification, recursion: int, operations: Mapping[str, Operation]) -> None:
        self._specification, self._recursion, self._operations = specification, recursion, operations
        self._rules = {rule.name: rule for rules in derive_grammar(specification).rules.values() for rule in rules}
        self._frame = len(specification.arguments)
        """The position in a state of the recursion's frame, if there is one."""
        self._first_bound = specification.state_index(self._frame)
        """The position of the first defined name or lambda variable."""
        self._freezers = [(name, _freezer(kind)) for name, kind in specification.arguments]
        self._definitions = cache(self._joint_definitions)
        self._work = StepCounter(math.inf)
        self._open_calls: set[Any] = set()
        """The recursive calls that have not returned yet."""

    @classmethod
    def for_language(cls, specification: Specification, recursion: int, denotation: Denotation) -> Lifter | None:
        """Returns None if a meaning is not the language's own, or if some type's values cannot be hashed."""
        operations = {}
        for symbol, rules in derive_grammar(specification).rules.items():
            for rule in rules:
                operation = operation_of(denotation[rule.name])
                if operation is None or not all(map(_can_freeze, (symbol.type, *symbol.scope))):
                    return None
                operations[rule.name] = operation
        is_liftable = all(_can_freeze(kind) for _, kind in specification.arguments)
        return cls(specification, recursion, operations) if is_liftable else None

    def outcomes(self, program: Lifted, hidden: Mapping[str, Any], least: float, work: StepCounter) -> Outcomes:
        """Returns the outputs of a whole program with their probabilities."""
        state = tuple([freeze(hidden[name]) for name, freeze in self._freezers])
        frame = ((program, self._recursion),) if self._specification.recursive else ()
        self._work, self._open_calls = work, set()
        with choosing_with(_signal_choice):
            table = program.table((*state, *frame), least)
        if not self._specification.output.arguments:
            return table
        thaw = converter(self._specification.output)
        return [(thaw(value), probability) for value, probability in table]

    def bind(self, rule_name: str, parts: Sequence[Any]) -> Lifted:
        """Returns a rule's subprogram, given a `Lifted` for each of its subprograms and a value for each hole."""
        subprograms = [part for part in parts if type(part) is Lifted]
        reads = frozenset().union(*[part.reads for part in subprograms])
        is_recursive = any(part.is_recursive for part in subprograms)
        if rule_name == START:
            *definitions, body = parts
            compute = partial(self._program, self._definitions(tuple(definitions), body.reads), body)
            return Lifted(compute, frozenset(read for read in reads if read < self._first_bound), is_recursive)
        rule, operation = self._rules[rule_name], self._operations[rule_name]
        match operation.kind:
            case "variable":
                position = self._specification.state_index(rule.position)
                return Lifted(lambda state, least: [(state[position], 1.0)], frozenset([position]), False)
            case "conditional":
                return Lifted(partial(self._conditional, *parts), reads, is_recursive)
            case "recursion":
                passed_on = range(len(self._specification.inputs), self._first_bound)
                return Lifted(partial(self._recursive_call, parts), reads.union(passed_on), True)
        own_variables = self._first_bound + len(rule.symbol.scope)
        reads = frozenset(read for read in reads if read < own_variables)
        return Lifted(self._call_computation(rule, operation, parts), reads, is_recursive)

    def _call_computation(self, rule: TypedRule, operation: Operation, parts: Sequence[Any]) -> Computation:
        """Returns the computation for a call of one of the language's functions."""
        function = _on_frozen_values(operation)
        arguments = [part if type(part) is Lifted else _certain(part) for part in parts]
        if not operation.has_lambda:
            return partial(self._call, function, arguments)
        kinds = [parameter.type for parameter in rule.signature.parameters]
        return partial(self._higher_order_call, function, list(zip(kinds, arguments, strict=True)))

    def _joint(self, parts: Sequence[Lifted], state: State, least: float) -> Table:
        """Returns the combinations of the parts' values. The parts' choices are independent, given the state."""
        combinations: Table = [((), 1.0)]
        likeliest = 1.0
        for part in parts:
            if not (table := part.table(state, least / likeliest)):
                return table
            if table[0][1] == 1 == likeliest:  # Most parts are certain, given the state.
                combinations = [((*combinations[0][0], table[0][0]), 1.0)]
                continue
            likeliest *= table[0][1]
            extended = []
            for values, before in combinations:
                for value, probability in table:
                    if before * probability < least:
                        break
                    extended.append(((*values, value), before * probability))
            combinations = extended
        self._work.add(len(combinations))
        return combinations

    def _call(self, function: Callable[..., Any], parts: Sequence[Lifted], state: State, least: float) -> Table:
        """Applies a function to each combination of its arguments' values. One that makes a choice is replayed."""
        merged: dict[Any, float] = {}
        for arguments, probability in self._joint(parts, state, least):
            try:
                value = function(*arguments)
                if probability == 1:
                    return [(value, 1.0)]
                merged[value] = merged.get(value, 0.0) + probability
            except _ChoiceError:
                outcomes = Replay(least / probability, self._work).outcomes(partial(function, *arguments))
                _add(merged, outcomes, probability)
            except Exception:  # A run that raises is impossible.
                continue
        return _ranked(merged)

    def _higher_order_call(
        self, function: Callable[..., Any], parts: Sequence[tuple[Type, Lifted]], state: State, least: float
    ) -> Table:
        """Replays the function, in which each call of a lambda is a choice from the table of the lambda's body."""
        merged: dict[Any, float] = {}
        for values, probability in self._joint([part for kind, part in parts if not kind.is_function], state, least):
            replay, remaining = Replay(least / probability, self._work), iter(values)
            arguments = [
                _closure(kind, part, state, replay) if kind.is_function else next(remaining) for kind, part in parts
            ]
            _add(merged, replay.outcomes(partial(function, *arguments)), probability)
        return _ranked(merged)

    def _conditional(self, test: Lifted, then: Lifted, otherwise: Lifted, state: State, least: float) -> Table:
        merged: dict[Any, float] = {}
        for holds, probability in test.table(state, least):
            _add(merged, (then if holds else otherwise).table(state, least / probability), probability)
        self._work.add(len(merged))
        return _ranked(merged)

    def _recursive_call(self, parts: Sequence[Lifted], state: State, least: float) -> Table:
        """Runs the whole program on each combination of new inputs. It has no value if no levels are left."""
        program, levels_left = state[self._frame]
        hidden = state[len(parts) : self._frame]
        merged: dict[Any, float] = {}
        for inputs, probability in self._joint(parts, state, least) if levels_left else ():
            call = inputs, least / probability
            if call not in self._open_calls:  # Otherwise it is certain to call itself for ever.
                self._open_calls.add(call)
                table = program.table((*inputs, *hidden, (program, levels_left - 1)), least / probability)
                self._open_calls.remove(call)
                _add(merged, table, probability)
        return _ranked(merged)

    def _joint_definitions(self, definitions: Sequence[Lifted], used: frozenset[int]) -> Lifted:
        """Returns the subprogram that gives a tuple of the definitions' values, with None for each unused one."""
        parts = [
            definition if position in used else _ignoring_value(definition)
            for position, definition in enumerate(definitions, self._first_bound)
        ]
        reads = frozenset().union(*[part.reads for part in parts])
        return Lifted(partial(self._joint, parts), reads, any(part.is_recursive for part in parts))

    def _program(self, definitions: Lifted, body: Lifted, state: State, least: float) -> Table:
        """Sums the body's tables over the values of the definitions."""
        merged: dict[Any, float] = {}
        for values, weight in definitions.table(state, least):
            _add(merged, body.table(state + values, least / weight), weight)
        return _ranked(merged)


def _certain(value: Any) -> Lifted:
    """Returns the subprogram that always gives a hole's value."""
    return Lifted(lambda state, least: [(value, 1.0)], frozenset(), False)


def _ignoring_value(definition: Lifted) -> Lifted:
    """Returns the subprogram that gives None wherever the definition gives any value."""

    def compute(state: State, least: float) -> Table:
        table = definition.table(state, least * (1.0 if definition.is_recursive else UNUSED_DEFINITION_FACTOR))
        return [(None, sum(map(_probability, table)))] if table else []

    return Lifted(compute, definition.reads, definition.is_recursive)


def _closure(kind: Type, body: Lifted, state: State, replay: Replay) -> Callable[..., Any]:
    """Returns the function that a lambda is while `replay` runs the function that it was passed to."""
    freezers, thaw = [_freezer(variable) for variable in kind.arguments[:-1]], converter(kind.arguments[-1])

    known: dict[tuple[State, float], tuple[list[Any], list[float]]] = {}  # Each run repeats most calls of the last.

    def call(*variables: Any) -> Any:
        """Looks up the body's table, and lets the replay choose a value from it."""
        if variables:
            variables = tuple([freeze(value) for freeze, value in zip(freezers, variables, strict=True)])
        if (options := known.get((variables, replay.probability))) is None:
            with choosing_with(_signal_choice):
                table = body.table(state + variables, replay.least / replay.probability)
            # An empty table becomes one choice of probability 0, which ends the run.
            options = [value for value, _ in table], [probability for _, probability in table] or [0.0]
            known[variables, replay.probability] = options
        values, probabilities = options
        return thaw(values[replay(probabilities)])

    return call


def _add(merged: dict[Any, float], outcomes: Outcomes, weight: float) -> None:
    for value, probability in outcomes:
        merged[value] = merged.get(value, 0.0) + weight * probability


def _ranked(merged: dict[Any, float]) -> Table:
    return sorted(merged.items(), key=_probability, reverse=True)


def _on_frozen_values(operation: Operation) -> Callable[..., Any]:
    """Returns the operation's function, changed to take and return lists and sets in the form that tables hold."""
    function, kinds = operation.function, [parameter.type for parameter in operation.parameters]
    if not any(kind.arguments and not kind.is_function for kind in (*kinds, operation.result)):
        return function
    thawers, freeze = list(map(converter, kinds)), _freezer(operation.result)
    return lambda *values: freeze(function(*[thaw(value) for thaw, value in zip(thawers, values, strict=True)]))


def _can_freeze(kind: Type) -> bool:
    return all(part.origin in (list, set) or part.origin.__hash__ is not None for part in kind.walk())


def _freezer(kind: Type) -> Callable[[Any], Any]:
    """Returns a function that makes a value of the type hashable."""
    return converter(_frozen_type(kind))


def _frozen_type(kind: Type) -> Type:
    arguments = tuple(map(_frozen_type, kind.arguments))
    if kind.origin is list:
        return Type(tuple, (*arguments, Type(Ellipsis)))
    return Type(frozenset if kind.origin is set else kind.origin, arguments)
