"""Algorithm 1: a sketch as an AND/OR graph, with control bits at each OR node."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from upsynth._engines.compiling.unknowns import Unknown, priced, unknown
from upsynth._errors import DomainError
from upsynth._language.grammar import Part, Repeat, Rule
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
    program = _Generator(objective, pool, plain).generate(objective.sketch.grammar.start, Counter())
    if program.least == math.inf:
        raise DomainError(
            f"upsynth_grammar: no program ends within depth {objective.sketch.depth}; raise it, or add a rule that ends"
        )
    return program


def known_program(objective: Objective, program: Node) -> Unknown:
    """A fixed program in the same form, for solving for inputs alone."""
    return Unknown(objective.machine.function(program), objective.sketch.program_bits(program), 0.0, lambda _: program)


class _Generator:
    def __init__(self, objective: Objective, pool: Pool, plain: bool) -> None:
        self.sketch, self.machine, self.pool, self.plain = objective.sketch, objective.machine, pool, plain
        self.nodes = 0

    def generate(self, part: Part, above: Counter[str]) -> Unknown:
        self.nodes += 1
        if self.nodes > MOST_NODES:
            raise DomainError(
                f"upsynth_grammar: the sketch unfolds to over {MOST_NODES:,} nodes; lower its depth or its repeats"
            )
        if above.total() > DEEPEST:
            raise DomainError(f"upsynth_grammar: the sketch nests over {DEEPEST} rules deep; lower its depth")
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
            keys = [(part, rule.parts[:i].count(part)) for i, part in enumerate(rule.parts)]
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
            results = [self.machine.run(each, state) for each in functions]
            for bit, result in zip(bits, results, strict=True):
                self.machine.require(implies(bit, result.condition))
            possible = [i for i, result in enumerate(results) if result.condition is not False] or [0]
            return _switch([bits[i] for i in possible], [results[i].value for i in possible])

        return function

    def _remembered(self, function: Function) -> Function:
        memory: dict[Any, Constrained] = {}

        def remembered(state: Any) -> Any:
            try:
                result = memory.get(state)
            except TypeError:  # An unhashable state is evaluated each time.
                return function(state)
            if result is None:
                result = memory[state] = self.machine.run(function, state)
            self.machine.require(result.condition)
            return result.value

        return remembered


def _switch(bits: Sequence[Any], values: Sequence[Any]) -> Any:
    """The value whose control bit is set."""
    chosen = values[-1]
    for bit, value in zip(bits[-2::-1], values[-2::-1], strict=True):
        chosen = ite(bit, value, chosen)
    return chosen
