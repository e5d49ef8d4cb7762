"""The parts of `upsynth check` that run no program: they test the grammar's shape, and the meanings' signatures.

A domain offers sketches, each of which is a context-free grammar with a bound on depth. A rule's parts are
non-terminals (strings), lists of them (`Repeat`), or holes for constants. The denotation has a function for each rule.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from typing import Any

from upsynth._authoring.checks.case import Case
from upsynth._authoring.checks.holes import require_valid_bounds
from upsynth._errors import DomainError
from upsynth._language.grammar import Grammar, Repeat, Rule


def check_grammar(case: Case) -> str:
    """Raises DomainError if a hole has bad bounds, or a non-terminal is unreachable or has no finite derivation."""
    for sketch in case.sketches:
        grammar = sketch.grammar
        for name, rule in grammar.rules.items():
            for part in rule.parts:
                if not isinstance(part, str):
                    require_valid_bounds(f"upsynth_grammar: rule {name!r}", part)
        if unreachable := _listed_except(grammar, _reachable(grammar)):
            raise DomainError(
                f"upsynth_grammar: {unreachable} cannot be reached from the start, {grammar.start!r}; use it in a "
                "rule, or remove it"
            )
        if endless := _listed_except(grammar, _productive(grammar)):
            raise DomainError(f"upsynth_grammar: {endless} can never end; add a rule that does not recurse")
        if sketch.depth < 1:
            raise DomainError(f"upsynth_grammar: no program fits in depth {sketch.depth}; make it 1 or more")
    return "every non-terminal is reachable and can end"


def check_denotation(case: Case) -> str:
    """Raises DomainError if a rule's meaning, or the noise model, takes the wrong number of arguments."""
    for objective in case.objectives:
        for name, rule in objective.sketch.grammar.rules.items():
            if not _takes(objective.machine.denotation[name], 1 + len(rule.parts)):
                raise DomainError(
                    f"upsynth_denotation: the meaning of {name!r} does not fit its rule; make it a function of the "
                    f"state and then each of the rule's parts, {1 + len(rule.parts)} in all"
                )
        if not _takes(objective.noise, 2):
            raise DomainError(
                "upsynth_noise_model must return a function of an observed value and an output; for a ready-made one, "
                "call its maker, as in noise.exact()"
            )
    return "every rule has a meaning that takes its parts"


def _takes(function: Any, count: int) -> bool:
    """Whether a function can be called with `count` positional arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True


def _listed_except(grammar: Grammar, symbols: set[str]) -> str:
    """Returns the grammar's non-terminals that are not among `symbols`, as text."""
    return ", ".join(repr(symbol) for symbol in grammar.productions if symbol not in symbols)


def _non_terminals(rules: Iterable[Rule], optional: bool) -> set[str]:
    """Returns the non-terminals in the rules. Those that may repeat zero times count only with `optional`."""
    parts = [part for rule in rules for part in rule.parts]
    repeated = {part.item for part in parts if isinstance(part, Repeat) and (optional or part.shortest)}
    return repeated | {part for part in parts if isinstance(part, str)}


def _reachable(grammar: Grammar) -> set[str]:
    found, new = set[str](), {grammar.start}
    while new:
        found |= new
        new = _non_terminals((rule for symbol in new for rule in grammar.productions[symbol]), optional=True) - found
    return found


def _productive(grammar: Grammar) -> set[str]:
    """Returns the non-terminals that have a finite derivation, as a least fixed point."""
    found = set[str]()
    while True:
        grown = {
            symbol
            for symbol, rules in grammar.productions.items()
            if any(_non_terminals([rule], optional=False) <= found for rule in rules)
        }
        if grown == found:
            return found
        found = grown
