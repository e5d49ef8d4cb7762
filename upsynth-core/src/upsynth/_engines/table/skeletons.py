"""Enumerates a symbolic program's skeletons, and evaluates formulas under all of them at once with NumPy.

A *skeleton* is an assignment of the program's finite variables: its structure and its choices, but not its strings.
The formulas, or *terms*, are Boolean facts about the program and string expressions (*words*). The test of a finite
variable is `among(variable, mask)`, which is true if the bit of `mask` at the variable's value is set.
"""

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
"""The limit on the number of assignments times the number of terms, all of whose values are held in memory."""
LARGEST_EXACT = 2**53
"""Floats hold every integer up to this."""
SUPPORTED_OPERATIONS = {"among", "and", "or", "not", "nonpositive", "text", "either"}


class ProgramLength:
    """An unknown program's length, as `least` plus a cost for each variable.

    For a finite variable, `costs` has an array of the extra bits of each value, and `cheapest` has a value with none.
    For a string variable, `costs` has the bits of each symbol beyond its shortest length.
    """

    def __init__(self, program: Unknown) -> None:
        if program.constraint is not True:
            raise UnsupportedError
        length = as_number(program.excess + program.least)
        self.least = length.constant
        self.costs: dict[Variable, Any] = {}
        for atom, weight in length.weights.items():
            variable = atom.args[0]
            if atom.op == "length":
                self.costs[variable] = weight
                self.least += weight * variable.values.shortest
            else:
                self.costs[variable] = self.costs.get(variable, 0.0) + weight * _members(atom)
        self.cheapest: Assignment = {
            variable: int(np.argmin(costs)) for variable, costs in self.costs.items() if np.ndim(costs)
        }
        # Each variable's cheapest value is made free, so that a variable which no term mentions costs nothing more.
        for variable, index in self.cheapest.items():
            self.least += float(self.costs[variable][index])
            self.costs[variable] = self.costs[variable] - self.costs[variable][index]


class Skeletons:
    """The cheapest skeleton for each distinct way of evaluating some facts and words (string terms).

    For skeleton s, `bits[s]` is its length above the least, and `truths[s, i]` is the value of `facts[i]`.
    Under a skeleton, a word reduces to a *source*: a string variable or a constant. `sources` numbers them, and
    `selections[s, i]` is the number of the one that `words[i]` reduces to.
    """

    def __init__(self, facts: Sequence[Truth], words: Sequence[Word], length: ProgramLength) -> None:
        terms = list(walk([*facts, *words]))
        if not all(map(_is_supported, terms)):
            raise UnsupportedError
        assignments, bits = _all_assignments(terms, length.costs)
        self.sources: dict[Any, int] = {}
        values = self._evaluate(terms, assignments, len(bits))
        cheapest_first = np.argsort(bits, kind="stable")
        columns = [values[term][cheapest_first] for term in (*facts, *words)]
        behaviour = np.stack(columns or [np.zeros(1, dtype=bool)], axis=1)
        distinct, _ = distinct_rows(behaviour)
        kept = cheapest_first[distinct]
        self._assignments = {variable: indexes[kept] for variable, indexes in assignments.items()}
        self.bits = bits[kept]
        self.truths = behaviour[distinct, : len(facts)].astype(bool)
        self.selections = behaviour[distinct, len(facts) : len(columns)]

    def assignment(self, skeleton: int) -> Assignment:
        return {variable: int(indexes[skeleton]) for variable, indexes in self._assignments.items()}

    def _evaluate(self, terms: list[Term], assignments: dict[Variable, Indexes], count: int) -> dict[Any, Any]:
        """Returns an array of each term's values under the `count` assignments. Terms come after their children."""
        values: dict[Any, Any] = {}

        def source(word: Any) -> Any:
            return values[word] if isinstance(word, Term) else self.sources.setdefault(word, len(self.sources))

        for term in terms:
            if isinstance(term, Number):
                addends = (float(weight) * values[atom] for atom, weight in term.weights.items())
                values[term] = term.constant + sum(addends)
                continue
            assert isinstance(term, Atom)
            match term.op, term.args:
                case "among", (variable, _):
                    values[term] = _members(term)[assignments[variable]]
                case "not", (inner,):
                    values[term] = ~values[inner]
                case "and", parts:
                    values[term] = np.all([values[part] for part in parts], axis=0)
                case "or", parts:
                    values[term] = np.any([values[part] for part in parts], axis=0)
                case "nonpositive", (number,):
                    if _rounding_may_decide(number, values[number]):
                        raise UnsupportedError  # Only the SMT route allows for rounding.
                    values[term] = values[number] <= 0
                case "text", (variable,):
                    values[term] = np.full(count, source(variable), dtype=np.uint16)
                case "either", (condition, if_true, if_false):
                    values[term] = np.where(values[condition], source(if_true), source(if_false)).astype(np.uint16)
        return values


def _is_supported(term: Term) -> bool:
    return isinstance(term, Number) or (isinstance(term, Atom) and term.op in SUPPORTED_OPERATIONS)


def _rounding_may_decide(number: Number, values: Floats) -> bool:
    """Whether the sign of any of a number's values could depend on floating-point rounding."""
    return bool((np.abs(values) <= number.margin).any()) if number.inexact else number.magnitude > LARGEST_EXACT


def _members(among: Atom) -> Flags:
    """Flags the values of a finite variable for which an `among` term is true."""
    variable, mask = among.args
    return np.array([mask >> i & 1 for i in range(variable.values)], dtype=bool)


def _all_assignments(terms: list[Term], costs: dict[Variable, Any]) -> tuple[dict[Variable, Indexes], Floats]:
    """Returns every assignment of the terms' finite variables, as an array for each variable, and the bits of each.

    Of a variable's values that no term tells apart, only the cheapest is used.
    """
    tests: dict[Variable, list[Flags]] = {}
    for term in terms:
        if isinstance(term, Truth) and term.op == "among":
            tests.setdefault(term.args[0], []).append(_members(term))
    value_bits = {variable: costs.get(variable, np.zeros(variable.values)) for variable in tests}
    options = {}
    for variable, members in tests.items():
        cheapest_first = np.argsort(value_bits[variable], kind="stable")
        distinct, _ = distinct_rows(np.stack(members, axis=1)[cheapest_first])
        options[variable] = cheapest_first[distinct]
    count = math.prod(map(len, options.values()))
    if count * len(terms) > MOST_CELLS:
        raise UnsupportedError
    # An assignment's number is read as a mixed-radix numeral, with a digit for each variable.
    assignments, bits, numbers = {}, np.zeros(count), np.arange(count)
    for variable, listed in options.items():
        numbers, digits = np.divmod(numbers, len(listed))
        assignments[variable] = listed[digits]
        bits += value_bits[variable][assignments[variable]]
    return assignments, bits


def distinct_rows(matrix: Any) -> tuple[Indexes, Indexes]:
    """Returns the index of the first copy of each distinct row and, for every row, which distinct row it is."""
    rows = np.ascontiguousarray(matrix)
    # Viewing each row as one run of bytes is much faster than `np.unique` along an axis.
    keys = rows.view(np.dtype((np.void, rows.strides[0] if len(rows) > 1 else rows.nbytes))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse
