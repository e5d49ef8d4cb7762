"""Algorithm 1: a sketch as an AND/OR graph, with control bits at each OR node."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from upsynth._engines.compiling.aliasing import copied, is_immutable, snapshot
from upsynth._engines.compiling.unknowns import Unknown, priced, unknown
from upsynth._errors import DomainError, TermError
from upsynth._language.equality import indistinguishable
from upsynth._language.grammar import Part, Repeat, Rule, Sketch
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._objective.running import Function, Thread
from upsynth._symbolic.constraints import Constrained
from upsynth._symbolic.logic import all_of, among, implies, not_
from upsynth._symbolic.numbers import total
from upsynth._symbolic.operators import ite
from upsynth._symbolic.terms import Assignment, Pool

MOST_NODES, DEEPEST = 100_000, 100
_IMPOSSIBLE = Unknown(None, math.inf, 0.0, lambda answer: None, False)


def unknown_program(objective: Objective, pool: Pool, plain: bool = False) -> Unknown:
    """The sketch's program, whose value is a function from an input to its output.

    `plain` is the algorithm as published. Otherwise a node's rules share their subtrees, and each subtree is
    evaluated once for each state that reaches it.
    """
    require_unfoldable(objective.sketch, plain)
    program = _Generator(objective, pool, plain).generate(objective.sketch.grammar.start, Counter())
    if program.least == math.inf:
        raise DomainError(
            f"upsynth_grammar: no program ends within depth {objective.sketch.depth}; raise it, or add a rule that ends"
        )
    return program


def require_unfoldable(sketch: Sketch, plain: bool) -> None:
    """Counts the nodes without making them."""

    @cache
    def nodes(part: Part, above: tuple[str, ...]) -> int:
        if len(above) > DEEPEST:
            raise TermError(f"the sketch nests over {DEEPEST} rules deep; lower its depth")
        if isinstance(part, Repeat):
            count = 1 + part.longest * nodes(part.item, above)
        elif isinstance(part, Hole) or above.count(part) >= sketch.depth:
            count = 1
        else:
            keys = [key for rule in sketch.grammar.productions[part] for key in _keys(rule)]
            below = tuple(sorted((*above, part)))
            count = 1 + sum(nodes(child, below) for child, _ in (keys if plain else set(keys)))
        if count > MOST_NODES:
            raise TermError(f"the sketch unfolds to over {MOST_NODES:,} nodes; lower its depth or its repeats")
        return count

    nodes(sketch.grammar.start, ())


def _keys(rule: Rule) -> list[tuple[Part, int]]:
    """Each part, with how many like it come before it."""
    before: Counter[Part] = Counter()
    keys = []
    for part in rule.parts:
        keys.append((part, before[part]))
        before[part] += 1
    return keys


def known_program(objective: Objective, program: Node) -> Unknown:
    """A fixed program in the same form, for solving for inputs alone."""
    return Unknown(objective.machine.function(program), objective.sketch.program_bits(program), 0.0, lambda _: program)


class _Generator:
    def __init__(self, objective: Objective, pool: Pool, plain: bool) -> None:
        self.sketch, self.machine, self.pool, self.plain = objective.sketch, objective.machine, pool, plain

    def generate(self, part: Part, above: Counter[str]) -> Unknown:
        if isinstance(part, Hole):
            return unknown(part, self.pool)
        if isinstance(part, Repeat):
            return self._repeat(part, above)
        return self._symbol(part, above + Counter([part])) if above[part] < self.sketch.depth else _IMPOSSIBLE

    def _symbol(self, symbol: str, above: Counter[str]) -> Unknown:
        grammar = self.sketch.grammar
        made: dict[tuple[Part, int], Unknown] = {}
        rules: list[tuple[Rule, list[Unknown]]] = []
        costs = []
        for rule in grammar.productions[symbol]:
            if self.plain:
                made = {}
            keys = _keys(rule)
            made |= {key: self.generate(key[0], above) for key in keys if key not in made}
            children = [made[key] for key in keys]
            cost = grammar.choice_bits(symbol, rule) + sum(child.least for child in children)
            if cost != math.inf:
                rules.append((rule, children))
                costs.append(cost)
        if not rules:
            return _IMPOSSIBLE
        control = self.pool.variable(len(rules))
        bits = [among(control, 1 << i) for i in range(len(rules))]
        functions = [self.machine.apply(rule.name, [child.value for child in children]) for rule, children in rules]

        def read(answer: Assignment) -> Node:
            rule, children = rules[answer.get(control, 0)]
            return Node(rule.name, *(child.read(answer) for child in children))

        below = dict.fromkeys(child for _, children in rules for child in children)
        if self.plain:
            excess = _switch(bits, [total(child.excess for child in children) for _, children in rules])
        else:
            # A subtree that is not chosen changes no output, so the minimum leaves it at its cheapest, where its
            # excess is 0. Charging the excess whether chosen or not keeps the length linear in the control bits.
            excess = total(child.excess for child in below)
        function = functions[0] if len(rules) == 1 else self._either(bits, functions)
        return Unknown(
            function if self.plain or above.total() == 1 else self._remembered(function),
            min(costs),
            total((priced(control, costs), excess)),
            read,
            all_of(child.constraint for child in below),
        )

    def _repeat(self, repeat: Repeat, above: Counter[str]) -> Unknown:
        items = [self.generate(repeat.item, above) for _ in range(repeat.longest)]
        items = [item for item in items if item.least != math.inf]
        counts = range(repeat.shortest, len(items) + 1)
        if not counts:
            return _IMPOSSIBLE
        control = self.pool.variable(len(counts))
        present = [among(control, sum(1 << k for k, n in enumerate(counts) if n > i)) for i in range(len(items))]
        costs = [repeat.bits + sum(item.least for item in items[:count]) for count in counts]
        return Unknown(
            Thread([self._optional(there, item.value) for there, item in zip(present, items, strict=True)]),
            costs[0],
            total([priced(control, costs), *(item.excess for item in items)]),
            lambda answer: tuple(item.read(answer) for item in items[: counts[answer.get(control, 0)]]),
            all_of(item.constraint for item in items),
        )

    def _optional(self, present: Any, function: Function) -> Function:
        return function if present is True else self._either([present, not_(present)], [function, lambda s: s])

    def _either(self, bits: Sequence[Any], functions: Sequence[Function]) -> Function:
        def function(state: Any) -> Any:
            before, results = snapshot(state), []
            for rival in functions:
                results.append(self.machine.run(rival, state))
                if before.marks != snapshot(state).marks:
                    raise TermError(
                        "a meaning changed its state in place, so its rivals would see that; return a new one"
                    )
            for bit, result in zip(bits, results, strict=True):
                self.machine.require(implies(bit, result.condition))
            possible = [i for i, result in enumerate(results) if result.condition is not False] or [0]
            return _switch([bits[i] for i in possible], [results[i].value for i in possible])

        return function

    def _remembered(self, function: Function) -> Function:
        memory: dict[Any, tuple[Any, Constrained]] = {}

        def remembered(state: Any) -> Any:
            try:
                first, result = memory.get(state, (state, None))
            except TypeError:  # An unhashable state is evaluated each time.
                return function(state)
            if result is None or not indistinguishable(first, state):
                result = self.machine.run(function, state)
                if not is_immutable(state) or not is_immutable(result.value, copying=True):
                    self.machine.require(result.condition)
                    return result.value
                memory[state] = state, result
            self.machine.require(result.condition)
            return copied(result.value)

        return remembered


def _switch(bits: Sequence[Any], values: Sequence[Any]) -> Any:
    """The value whose control bit is set."""
    chosen = values[-1]
    for bit, value in zip(bits[-2::-1], values[-2::-1], strict=True):
        chosen = ite(bit, value, chosen)
    return chosen
