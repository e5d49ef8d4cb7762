"""Lists the hidden inputs that could be best for an observation, even where the input holds a string.

A string has too many values to list. But the hooks can be run with a variable in its place, which gives the cost as a
formula (a *term*). Suppose that the formula only tests whether `stem + suffix == "walked"`. Then all stems that are not
a prefix of "walked" behave alike, and one of each length can stand for them. This is exact for any noise model and
prior, since it is read off the formula.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

from upsynth._engines.compiling.problem import unknown_bits
from upsynth._engines.compiling.unknowns import Unknown, unknown_input
from upsynth._language.equality import indistinguishable
from upsynth._language.holes import Text
from upsynth._language.spaces import fill, holes_of
from upsynth._objective.description_length import Objective
from upsynth._symbolic.numbers import as_number, total
from upsynth._symbolic.terms import Atom, Number, Pool, Term, Variable, Word, children, walk


class Narrower:
    """Lists candidate inputs under one program, which may itself be unknown."""

    def __init__(self, objective: Objective, program: Unknown, pool: Pool) -> None:
        self._objective, self._program, self._pool = objective, program, pool
        self._space: Any = object()

    def candidates(self, value: Any, most: int) -> list[Any] | None:
        """Returns inputs among which one is best for the observed `value`, or None if there are more than `most`."""
        space = self._objective.space_for(value)
        holes = list(holes_of(space))
        if math.prod(hole.count() for hole in holes if not isinstance(hole, Text)) > most:
            return None
        strings = self._strings(space, value) if any(isinstance(hole, Text) for hole in holes) else iter(())
        shortlists = [(hole, next(strings) if isinstance(hole, Text) else None) for hole in holes]
        if math.prod(hole.count() if shortlist is None else len(shortlist) for hole, shortlist in shortlists) > most:
            return None
        choices = [hole.values() if shortlist is None else shortlist for hole, shortlist in shortlists]
        return [fill(space, iter(values)) for values in product(*choices)]

    def _strings(self, space: Any, value: Any) -> Iterator[list[Any] | None]:
        """Yields `_representative_strings` for each `Text` hole of the space, in order."""
        if not indistinguishable(space, self._space):  # Observations with the same space share one symbolic run.
            first = len(self._pool.variables)
            self._space, hidden = space, unknown_input(space, self._pool)
            self._texts = [variable for variable in self._pool.variables[first:] if isinstance(variable.values, Text)]
            self._input_bits = unknown_bits(self._objective, hidden)
            self._output = self._objective.machine.run(self._program.value, hidden.value)
        cost = as_number(total((self._input_bits, self._objective.noise_bits(value, self._output))))
        return (_representative_strings(cost, variable) for variable in self._texts)


class _StringUses(NamedTuple):
    """How a cost depends on a string variable."""

    named: dict[Any, None]
    """The values that could make one of its comparisons with a constant true, as an ordered set."""
    shorter_is_better: bool
    """Whether the cost depends on the length only by rising with it."""


def _representative_strings(cost: Number, variable: Variable) -> list[Any] | None:
    """Returns values of a string variable among which one minimises `cost`, or None if it tests single symbols."""
    if (uses := _uses_of(cost, variable)) is None:
        return None
    hole: Text = variable.values
    named = [string for string in uses.named if hole.cost(string) != math.inf]
    others = hole.unnamed_strings(uses.named)
    return [*named, *(islice(others, 1) if uses.shorter_is_better else others)]


def _uses_of(cost: Number, variable: Variable) -> _StringUses | None:
    """Searches the formula for its uses of a string variable. Returns None if one is a test of a single symbol."""
    text = variable.pool.atom(Word, "text", variable)
    named: dict[Any, None] = {}
    shorter_is_better = True
    seen: set[Term] = set()
    pending: list[Any] = [cost]
    while pending:
        term = pending.pop()
        if not isinstance(term, Term) or term in seen:
            continue
        seen.add(term)
        if isinstance(term, Number):
            for atom, weight in term.weights.items():
                if atom.op == "length" and atom.args[0] is variable:
                    shorter_is_better &= term is cost and weight >= 0
        elif isinstance(term, Atom) and term.op == "symbol" and term.args[0] is variable:
            return None
        elif isinstance(term, Atom) and term.op == "equals":
            word, constant = term.args
            parts = word.args if word.op == "concat" else (word,)
            is_always_a_part = any(part is text for part in parts)
            if is_always_a_part or any(inner is text for inner in walk([word])):
                named.update(dict.fromkeys(_pieces(constant, parts, text)))
            if is_always_a_part:
                continue  # With any other value the comparison fails, whatever else is in it.
        pending += children(term)
    return _StringUses(named, shorter_is_better)


def _pieces(constant: Any, parts: tuple[Any, ...], text: Word) -> list[Any]:
    """Returns the values that `text` can have if the `parts`, in which it occurs, join to give the constant."""
    cuts = range(len(constant) + 1)
    if parts[0] is text:
        return [constant[:end] for end in cuts] if len(parts) > 1 else [constant]
    if parts[-1] is text:
        return [constant[start:] for start in cuts]
    return [constant[start:end] for start in cuts for end in cuts[start:]]
