"""An interpreter for terms: computes a term's plain value, given a value for each of the solver's variables.

It is used to test terms against plain runs of the hooks. A term is one of several values, each with a condition
(`Cases`); a linear expression (`Number`); or a named operation on arguments (`Atom`).
"""

from __future__ import annotations

import math
import operator
from functools import reduce
from typing import Any

from upsynth._symbolic.terms import Assignment, Atom, Cases, Number, Term
from upsynth._symbolic.words import symbol_at

_BINARY = {"equals": operator.eq, "product": operator.mul, "concat": operator.add}


class Evaluator:
    """Call it with a term to get its value. Any other value is returned as it is.

    A sum of floats has a `margin` of rounding error. The edge of each comparison is moved by `slack` times that margin.
    """

    def __init__(self, assignment: Assignment, slack: float = 0.0) -> None:
        self._assignment, self._slack = assignment, slack
        self._cache: dict[Term, Any] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Term):
            if value not in self._cache:
                self._cache[value] = self._evaluate(value)
            return self._cache[value]
        return value

    def _evaluate(self, term: Term) -> Any:
        if isinstance(term, Cases):
            return next(value for value, guard in term.guards.items() if self(guard))
        if isinstance(term, Number):
            if self(term.infinite_if):
                return math.inf
            return term.constant + sum(weight * self(atom) for atom, weight in term.weights.items())
        assert isinstance(term, Atom)
        match term.op, term.args:
            case "among", (variable, mask):  # The mask has a bit for each value of a finite variable.
                return bool(mask >> self._assignment[variable] & 1)
            case "real" | "text", (variable,):
                return self._assignment[variable]
            case "length", (variable,):
                return len(self._assignment[variable])
            case "symbol", (variable, position, symbol):
                return symbol_at(self._assignment[variable], position) == symbol
            case "pick" | "either", (condition, a, b):
                return self(a if self(condition) else b)
            case "nonpositive", (number,):
                return self(number) <= self._slack * number.margin
            case "and" | "or", parts:
                return (all if term.op == "and" else any)(map(self, parts))
            case "not", (inner,):
                return not self(inner)
        return reduce(_BINARY[term.op], map(self, term.args))
