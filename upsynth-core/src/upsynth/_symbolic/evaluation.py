"""The plain value of a term, once every variable has one."""

from __future__ import annotations

import math
import operator
from functools import reduce
from typing import Any

from upsynth._symbolic.terms import Assignment, Atom, Cases, Number, Term
from upsynth._symbolic.words import symbol_at


class Evaluator:
    """Call it with a term. A comparison holds if it is off by `slack` times its margin."""

    def __init__(self, answer: Assignment, slack: float = 0.0) -> None:
        self._answer, self._slack = answer, slack
        self._known: dict[Term, Any] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Term):
            if value not in self._known:
                self._known[value] = self._term(value)
            return self._known[value]
        return value

    def _term(self, term: Term) -> Any:
        if isinstance(term, Cases):
            return next(value for value, guard in term.guards.items() if self(guard))
        if isinstance(term, Number):
            return math.inf if self(term.veto) else term.constant + sum(w * self(a) for a, w in term.weights.items())
        assert isinstance(term, Atom)
        match term.op, term.args:
            case "among", (variable, mask):
                return bool(mask >> self._answer[variable] & 1)
            case "real" | "text", (variable,):
                return self._answer[variable]
            case "length", (variable,):
                return len(self._answer[variable])
            case "symbol", (variable, position, symbol):
                return symbol_at(self._answer[variable], position) == symbol
            case "pick" | "either", (condition, a, b):
                return self(a if self(condition) else b)
            case "nonpositive", (number,):
                return self(number) <= self._slack * number.margin
            case "and" | "or", parts:
                return (all if term.op == "and" else any)(map(self, parts))
            case "not", (inner,):
                return not self(inner)
        return reduce(_BINARY[term.op], map(self, term.args))


_BINARY = {"equals": operator.eq, "product": operator.mul, "concat": operator.add}
