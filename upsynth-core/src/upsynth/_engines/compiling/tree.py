"""Compiles a grammar into one symbolic program, which stands for every program up to the sketch's depth.

This is Algorithm 1 in the supplement of Ellis and others (2015). The grammar is unfolded into an AND/OR tree. Each
non-terminal is an OR node, with a solver variable that selects one of its rules. To run the symbolic program, it runs
every rule on the same state, and returns a term (an expression over those variables) for the selected rule's result.

Two optimisations keep the tree small: a node's rules share their subtrees, and each subtree's result is memoised for
each state. Both are off if `as_published` is set, as it is for the reference engine.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from upsynth._engines.compiling.aliasing import copied, is_immutable, snapshot
from upsynth._engines.compiling.unknowns import IMPOSSIBLE, Unknown, priced, unknown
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

MOST_NODES = 100_000
"""A larger tree takes too long to compile, and is left to the general search."""
MOST_NESTED_RULES = 100
"""Running a deeper tree could overflow Python's stack."""

_ChildKey = tuple[Part, int]
"""A part of a rule, and how many equal parts come before it. Rules share the subtrees that have the same key."""


def unknown_program(objective: Objective, pool: Pool, as_published: bool = False) -> Unknown:
    """Returns the sketch's symbolic program, whose `value` is a function from an input to its output."""
    _require_small_tree(objective.sketch, as_published)
    program = _Unfolder(objective, pool, as_published).unfold(objective.sketch.grammar.start, Counter())
    if program.least == math.inf:
        raise DomainError(
            f"upsynth_grammar: no program ends within depth {objective.sketch.depth}; raise it, or add a rule that ends"
        )
    return program


def _require_small_tree(sketch: Sketch, as_published: bool) -> None:
    """Raises `TermError` if the tree would be too large or too deep. It counts the nodes without making them."""

    @cache
    def nodes(part: Part, ancestors: tuple[str, ...]) -> int:
        if len(ancestors) > MOST_NESTED_RULES:
            raise TermError(f"the sketch nests over {MOST_NESTED_RULES} rules deep; lower its depth")
        if isinstance(part, Repeat):
            count = 1 + part.longest * nodes(part.item, ancestors)
        elif isinstance(part, Hole) or ancestors.count(part) >= sketch.depth:
            count = 1
        else:
            keys = [key for rule in sketch.grammar.productions[part] for key in _child_keys(rule)]
            below = tuple(sorted((*ancestors, part)))
            count = 1 + sum(nodes(child, below) for child, _ in (keys if as_published else set(keys)))
        if count > MOST_NODES:
            raise TermError(f"the sketch unfolds to over {MOST_NODES:,} nodes; lower its depth or its repeats")
        return count

    nodes(sketch.grammar.start, ())


def _child_keys(rule: Rule) -> list[_ChildKey]:
    seen: Counter[Part] = Counter()
    keys = []
    for part in rule.parts:
        keys.append((part, seen[part]))
        seen[part] += 1
    return keys


def known_program(objective: Objective, program: Node) -> Unknown:
    """Returns a fixed program in the same form, so that a solver can look for its inputs alone."""
    return Unknown(objective.machine.function(program), objective.sketch.program_bits(program), 0.0, lambda _: program)


class _Alternative(NamedTuple):
    """One rule at an OR node, with its unfolded parts and the bits of the shortest program that starts with it."""

    rule: Rule
    children: list[Unknown]
    least: float


class _Unfolder:
    """Builds the tree. `ancestors` counts each non-terminal on the path from the root, to enforce the depth."""

    def __init__(self, objective: Objective, pool: Pool, as_published: bool) -> None:
        self._sketch, self._machine = objective.sketch, objective.machine
        self._pool, self._as_published = pool, as_published

    def unfold(self, part: Part, ancestors: Counter[str]) -> Unknown:
        if isinstance(part, Hole):
            return unknown(part, self._pool)
        if isinstance(part, Repeat):
            return self._repeat(part, ancestors)
        if ancestors[part] >= self._sketch.depth:
            return IMPOSSIBLE
        return self._non_terminal(part, ancestors + Counter([part]))

    def _alternatives(self, symbol: str, ancestors: Counter[str]) -> list[_Alternative]:
        """Unfolds the parts of a non-terminal's rules. Returns those rules that can end within the depth."""
        grammar, alternatives = self._sketch.grammar, []
        subtrees: dict[_ChildKey, Unknown] = {}
        for rule in grammar.productions[symbol]:
            if self._as_published:
                subtrees = {}
            keys = _child_keys(rule)
            subtrees |= {key: self.unfold(key[0], ancestors) for key in keys if key not in subtrees}
            children = [subtrees[key] for key in keys]
            least = grammar.choice_bits(symbol, rule) + sum(child.least for child in children)
            if least != math.inf:
                alternatives.append(_Alternative(rule, children, least))
        return alternatives

    def _non_terminal(self, symbol: str, ancestors: Counter[str]) -> Unknown:
        """Returns an OR node, with a variable that selects the rule."""
        if not (alternatives := self._alternatives(symbol, ancestors)):
            return IMPOSSIBLE
        selector = self._pool.variable(len(alternatives))
        is_selected = [among(selector, 1 << i) for i in range(len(alternatives))]
        meanings = [
            self._machine.apply(rule.name, [child.value for child in children]) for rule, children, _ in alternatives
        ]
        function = meanings[0] if len(meanings) == 1 else self._selecting(is_selected, meanings)
        is_root = ancestors.total() == 1
        if not self._as_published and not is_root:
            function = self._memoised(function)

        subtrees = dict.fromkeys(child for _, children, _ in alternatives for child in children)
        if self._as_published:
            excesses = [total(child.excess for child in children) for _, children, _ in alternatives]
            children_excess = _select(is_selected, excesses)
        else:
            # A subtree that is not selected changes no output, so the minimum leaves it at its cheapest, where its
            # excess is 0. Charging every subtree's excess is therefore exact, and keeps the program's length linear.
            children_excess = total(child.excess for child in subtrees)

        def read(assignment: Assignment) -> Node:
            rule, children, _ = alternatives[assignment.get(selector, 0)]
            return Node(rule.name, *(child.read(assignment) for child in children))

        costs = [alternative.least for alternative in alternatives]
        excess = total((priced(selector, costs), children_excess))
        return Unknown(function, min(costs), excess, read, all_of(child.constraint for child in subtrees))

    def _repeat(self, repeat: Repeat, ancestors: Counter[str]) -> Unknown:
        """Unfolds as many items as a `Repeat` may have, with a variable that selects how many of them are used."""
        items = [self.unfold(repeat.item, ancestors) for _ in range(repeat.longest)]
        items = [item for item in items if item.least != math.inf]
        if not (counts := range(repeat.shortest, len(items) + 1)):
            return IMPOSSIBLE
        selector = self._pool.variable(len(counts))
        steps = []
        for position, item in enumerate(items):
            is_used = among(selector, sum(1 << i for i, count in enumerate(counts) if count > position))
            if is_used is True:
                steps.append(item.value)
            else:
                steps.append(self._selecting([is_used, not_(is_used)], [item.value, lambda state: state]))

        def read(assignment: Assignment) -> tuple[Node, ...]:
            count = counts[assignment.get(selector, 0)]
            return tuple(item.read(assignment) for item in items[:count])

        costs = [repeat.bits + sum(item.least for item in items[:count]) for count in counts]
        excess = total([priced(selector, costs), *(item.excess for item in items)])
        return Unknown(Thread(steps), costs[0], excess, read, all_of(item.constraint for item in items))

    def _selecting(self, is_selected: Sequence[Any], functions: Sequence[Function]) -> Function:
        """Returns a function that runs all of these, and gives the selected one's result and side constraints."""

        def selecting(state: Any) -> Any:
            before, results = snapshot(state), []
            for function in functions:
                results.append(self._machine.run(function, state))
                if before.marks != snapshot(state).marks:
                    raise TermError(
                        "a meaning changed its state in place, so its rivals would see that; return a new one"
                    )
            for condition, result in zip(is_selected, results, strict=True):
                self._machine.require(implies(condition, result.condition))
            # If no result is possible, the run is impossible, and any of them may stand in.
            possible = [i for i, result in enumerate(results) if result.condition is not False] or [0]
            return _select([is_selected[i] for i in possible], [results[i].value for i in possible])

        return selecting

    def _memoised(self, function: Function) -> Function:
        """Returns the function with a cache, for those states and results that no meaning could change in place."""
        results: dict[Any, tuple[Any, Constrained]] = {}

        def memoised(state: Any) -> Any:
            try:
                cached_state, result = results.get(state, (state, None))
            except TypeError:  # An unhashable state is evaluated each time.
                return function(state)
            if result is None or not indistinguishable(cached_state, state):  # The cache takes 1 and True for one key.
                result = self._machine.run(function, state)
                if not is_immutable(state) or not is_immutable(result.value, copying=True):
                    self._machine.require(result.condition)
                    return result.value
                results[state] = state, result
            self._machine.require(result.condition)
            return copied(result.value)

        return memoised


def _select(is_selected: Sequence[Any], values: Sequence[Any]) -> Any:
    """Returns a term for the value whose condition holds, given that one does."""
    selected = values[-1]
    for condition, value in zip(reversed(is_selected[:-1]), reversed(values[:-1]), strict=True):
        selected = ite(condition, value, selected)
    return selected
