"""Lists the settings of a program's finite variables, and what each does to some terms, all at once in NumPy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.candidates import Flags, Floats, Indexes
from upsynth._symbolic.numbers import as_number
from upsynth._symbolic.terms import Assignment, Atom, Number, Term, Truth, Variable, Word, walk

MOST_CELLS = 100_000_000
"""Settings times terms."""


class Length:
    """A program's length: `least`, plus in `costs` each finite variable's bits by index and each string's a symbol."""

    def __init__(self, program: Unknown) -> None:
        if program.constraint is not True:
            raise UnsupportedError
        length = as_number(program.excess + program.least)
        self.least, self.costs = length.constant, dict[Variable, Any]()
        for atom, weight in length.weights.items():
            variable = atom.args[0]
            if atom.op == "length":
                self.costs[variable] = weight
                self.least += weight * variable.values.shortest
            else:
                self.costs[variable] = self.costs.get(variable, 0.0) + weight * _members(atom)
        self.cheapest: Assignment = {v: int(np.argmin(cost)) for v, cost in self.costs.items() if np.ndim(cost)}
        # Each variable's cheapest index is made free, so that a variable which no term mentions costs nothing more.
        for variable, index in self.cheapest.items():
            self.least += float(self.costs[variable][index])
            self.costs[variable] = self.costs[variable] - self.costs[variable][index]


class Skeletons:
    """A skeleton sets every finite variable. Of those that treat the given terms alike, only the cheapest is listed.

    `truths[s, i]` is the value of `facts[i]`. `routes[s, i]` is the place in `slots` of what `words[i]` selects: a
    string variable or a constant.
    """

    def __init__(self, facts: Sequence[Truth], words: Sequence[Word], length: Length) -> None:
        terms = list(walk([*facts, *words]))
        if not all(isinstance(term, Number) or (isinstance(term, Atom) and term.op in _LISTABLE) for term in terms):
            raise UnsupportedError
        settings, bits = _settings(terms, length.costs)
        self.slots: dict[Any, int] = {}
        found = self._evaluate(terms, settings, len(bits))
        order = np.argsort(bits, kind="stable")
        columns = [found[term][order] for term in (*facts, *words)]
        behaviour = np.stack(columns or [np.zeros(1, dtype=bool)], axis=1)
        kept = distinct_rows(behaviour)[0]
        self._settings = {variable: indexes[order[kept]] for variable, indexes in settings.items()}
        self.bits = bits[order[kept]]
        self.truths = behaviour[kept, : len(facts)].astype(bool)
        self.routes = behaviour[kept, len(facts) : len(columns)]

    def answer(self, skeleton: int) -> Assignment:
        return {variable: int(indexes[skeleton]) for variable, indexes in self._settings.items()}

    def _evaluate(self, terms: list[Term], settings: dict[Variable, Indexes], count: int) -> dict[Any, Any]:
        found: dict[Any, Any] = {}

        def route(word: Any) -> Any:
            return found[word] if isinstance(word, Term) else self.slots.setdefault(word, len(self.slots))

        for term in terms:
            if isinstance(term, Number):
                found[term] = term.constant + sum(float(w) * found[atom] for atom, w in term.weights.items())
                continue
            assert isinstance(term, Atom)
            match term.op, term.args:
                case "among", (variable, _):
                    found[term] = _members(term)[settings[variable]]
                case "not", (inner,):
                    found[term] = ~found[inner]
                case "and" | "or", parts:
                    found[term] = (np.all if term.op == "and" else np.any)([found[part] for part in parts], axis=0)
                case "nonpositive", (number,):
                    if (np.abs(found[number]) <= number.margin).any() if number.rough else number.size > 2**53:
                        raise UnsupportedError  # Rounding decides, which only the SMT route allows for.
                    found[term] = found[number] <= 0
                case "text", (variable,):
                    found[term] = np.full(count, route(variable), dtype=np.uint16)
                case "either", (condition, a, b):
                    found[term] = np.where(found[condition], route(a), route(b)).astype(np.uint16)
        return found


_LISTABLE = {"among", "and", "or", "not", "nonpositive", "text", "either"}


def _members(among: Atom) -> Flags:
    variable, mask = among.args
    return np.array([mask >> i & 1 for i in range(variable.values)], dtype=bool)


def _settings(terms: list[Term], costs: dict[Variable, Any]) -> tuple[dict[Variable, Indexes], Floats]:
    """Every setting of the finite variables, and its cost. Of values that no term tells apart, only the cheapest."""
    tests: dict[Variable, list[Flags]] = {}
    for term in terms:
        if isinstance(term, Truth) and term.op == "among":
            tests.setdefault(term.args[0], []).append(_members(term))
    prices = {variable: costs.get(variable, np.zeros(variable.values)) for variable in tests}
    values = {}
    for variable, members in tests.items():
        order = np.argsort(prices[variable], kind="stable")
        values[variable] = order[distinct_rows(np.stack(members, axis=1)[order])[0]]
    count = math.prod(map(len, values.values()))
    if count * len(terms) > MOST_CELLS:
        raise UnsupportedError
    settings, bits, rest = {}, np.zeros(count), np.arange(count)
    for variable, listed in values.items():
        rest, digit = np.divmod(rest, len(listed))
        settings[variable] = listed[digit]
        bits += prices[variable][settings[variable]]
    return settings, bits


def distinct_rows(matrix: Any) -> tuple[Indexes, Indexes]:
    """The first of each distinct row, and for each row its place among those."""
    rows = np.ascontiguousarray(matrix)
    keys = rows.view(np.dtype((np.void, rows.strides[0] if len(rows) > 1 else rows.nbytes))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse
