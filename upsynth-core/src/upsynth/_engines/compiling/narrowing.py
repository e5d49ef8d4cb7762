"""Lists the inputs that could be best for an observation.

A string has too many values to list, but the hooks' own terms show which of them can matter. If a string is only
ever compared with constants, as a part of a longer one, then every value that is no part of those constants behaves
alike, and one of each length stands for them all. So this is exact for any noise model and prior.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from upsynth._engines.compiling.problem import unknown_bits
from upsynth._engines.compiling.unknowns import Unknown, unknown_input
from upsynth._language.equality import indistinguishable
from upsynth._language.holes import Text
from upsynth._language.spaces import fill, holes_of
from upsynth._objective.description_length import Objective
from upsynth._symbolic.numbers import as_number, total
from upsynth._symbolic.terms import Atom, Number, Pool, Term, Variable, Word, children, walk


class Narrower:
    """For one program, known or not."""

    def __init__(self, objective: Objective, program: Unknown, pool: Pool) -> None:
        self._objective, self._program, self._pool = objective, program, pool
        self._space: Any = object()

    def candidates(self, value: Any, most: int) -> list[Any] | None:
        """Inputs among which one is best under every program; None if they are more than `most`."""
        space = self._objective.space_for(value)
        holes = list(holes_of(space))
        if math.prod(hole.count() for hole in holes if not isinstance(hole, Text)) > most:
            return None
        strings = self._strings(space, value) if any(isinstance(hole, Text) for hole in holes) else iter(())
        narrowed = [next(strings) if isinstance(hole, Text) else None for hole in holes]
        pairs = list(zip(holes, narrowed, strict=True))
        if math.prod(hole.count() if few is None else len(few) for hole, few in pairs) > most:
            return None
        choices = [hole.values() if few is None else few for hole, few in pairs]
        return [fill(space, iter(values)) for values in product(*choices)]

    def _strings(self, space: Any, value: Any) -> Iterator[list[Any] | None]:
        if not indistinguishable(space, self._space):
            first = len(self._pool.variables)
            self._space, hidden = space, unknown_input(space, self._pool)
            self._texts = [variable for variable in self._pool.variables[first:] if isinstance(variable.values, Text)]
            self._bits = unknown_bits(self._objective, hidden)
            self._output = self._objective.machine.run(self._program.value, hidden.value)
        cost = as_number(total((self._bits, self._objective.noise_bits(value, self._output))))
        return (_telling_values(cost, variable) for variable in self._texts)


def _telling_values(cost: Number, variable: Variable) -> list[Any] | None:
    """The values of a string that `cost` can tell apart; None if it looks at single symbols."""
    hole: Text = variable.values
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
            lengths = [w for atom, w in term.weights.items() if atom.op == "length" and atom.args[0] is variable]
            shorter_is_better &= not lengths or (term is cost and lengths[0] >= 0)
        elif isinstance(term, Atom) and term.op == "symbol" and term.args[0] is variable:
            return None
        elif isinstance(term, Atom) and term.op == "equals":
            word, constant = term.args
            parts = word.args if word.op == "concat" else (word,)
            certain = any(part is text for part in parts)
            if certain or any(term is text for term in walk([word])):
                named.update(dict.fromkeys(_pieces(constant, parts, text)))
            if certain:
                continue  # With any other value the comparison fails, whatever else is in it.
        pending += children(term)
    others = (next((s for s in hole.of_length(n) if s not in named), None) for n in hole.lengths)
    values = [string for string in named if hole.cost(string) != math.inf]
    for other in others:
        if other is not None:
            values.append(other)
            if shorter_is_better:
                break
    return values


def _pieces(constant: Any, parts: tuple[Any, ...], text: Word) -> list[Any]:
    """The values that `text` can have if the `parts`, in which it occurs, join to give the constant."""
    cuts = range(len(constant) + 1)
    if parts[0] is text:
        return [constant[:end] for end in cuts] if len(parts) > 1 else [constant]
    if parts[-1] is text:
        return [constant[start:] for start in cuts]
    return [constant[start:end] for start in cuts for end in cuts[start:]]
