"""Terms over finite variables as a 0-1 linear program."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._language.holes import Text
from upsynth._symbolic.logic import conjuncts, not_
from upsynth._symbolic.terms import Assignment, Atom, Number, Truth, Variable
from upsynth._symbolic.words import equals, unfold

ONE = -1
Sum = dict[int, float]
"""A weight for each column. The column `ONE` is the constant 1."""


def combine(parts: Iterable[tuple[Sum, float]]) -> Sum:
    result: Sum = {}
    for part, factor in parts:
        for column, weight in part.items():
            result[column] = result.get(column, 0.0) + weight * factor
    return result


def _complement(part: Sum) -> Sum:
    return combine([({ONE: 1}, 1), (part, -1)])


class ZeroOne:
    """Columns, rows and a cost to minimise. Only the variables' own columns need to be whole."""

    def __init__(self) -> None:
        self.cost: Sum = {}
        self.upper: list[float] = []
        self.whole: list[bool] = []
        self.rows: list[tuple[Sum, float, float]] = []
        self._holds: dict[Truth, Sum] = {}
        self._indexes: dict[Variable, list[Sum]] = {}
        self._strings: dict[Variable, dict[Any, int]] = {}
        self._lengths: dict[Variable, int] = {}
        self._exclusive: dict[tuple[Atom, int], Sum] = {}

    def column(self, whole: bool = False, upper: float = 1.0) -> int:
        self.upper.append(upper)
        self.whole.append(whole)
        return len(self.upper) - 1

    def at_most(self, small: Sum, large: Sum) -> Sum:
        """Adds the row `small <= large`, and returns `small - large` for the caller to extend."""
        self.rows.append((combine([(small, 1), (large, -1)]), -math.inf, 0.0))
        return self.rows[-1][0]

    def minimise(self, cost: Number) -> None:
        self.cost = combine([(self.cost, 1), (self._amount(cost), 1)])

    def require(self, condition: Any) -> None:
        for part in conjuncts(condition):
            self.at_most({ONE: 1}, self._any(part))

    def holds(self, term: Any) -> Sum:
        """A sum from 0 to 1 that can reach 1 exactly when the term is true."""
        if isinstance(term, bool):
            return {ONE: 1} if term else {}
        if term not in self._holds:
            self._holds[term] = self._encode(term)
        return self._holds[term]

    def finish(self) -> None:
        """Gives each string the values that the terms name, and one other of each length to stand for the rest."""
        for variable, columns in self._strings.items():
            hole = variable.values
            for length in hole.lengths:
                if (other := next((s for s in hole.of_length(length) if s not in columns), None)) is not None:
                    columns[other] = self.column(whole=True)
            self.rows.append((dict.fromkeys(columns.values(), 1.0), 1.0, 1.0))
            if variable in self._lengths:
                lengths: Sum = {column: len(string) for string, column in columns.items()}
                self.rows.append(({**lengths, self._lengths[variable]: -1}, 0.0, 0.0))

    def read(self, solution: Sequence[float]) -> Assignment:
        def level(part: Sum) -> float:
            return sum(weight * (1 if column == ONE else solution[column]) for column, weight in part.items())

        answer: Assignment = {v: max(range(v.values), key=lambda i: level(s[i])) for v, s in self._indexes.items()}
        return answer | {v: max(c, key=lambda string: solution[c[string]]) for v, c in self._strings.items()}

    def _encode(self, term: Truth) -> Sum:
        negated = term.op == "not"
        inner = term.args[0] if negated else term
        match inner.op, inner.args:
            case "among", (variable, mask):
                return combine((part, 1) for i, part in enumerate(self._index(variable)) if mask >> i & 1)
            case "equals", (word, constant) if word.op == "text":
                columns = self._strings.setdefault(word.args[0], {})
                if constant not in columns:
                    columns[constant] = self.column(whole=True)
                return _complement({columns[constant]: 1}) if negated else {columns[constant]: 1}
            case "equals", (word, constant) if word.op == "either" and not negated:
                return self._either(word, constant)
            case "equals", (word, constant):
                return self.holds(not_(unfold(word, constant)) if negated else unfold(word, constant))
            case "nonpositive" | "symbol", _:
                raise UnsupportedError  # Their relaxations are weak, and Z3 is far quicker on them.
        result: Sum = {self.column(): 1}
        for part in conjuncts(term):
            self.at_most(result, self._any(part))
        return result

    def _any(self, term: Any) -> Sum:
        """Like `holds`, but a disjunction may pass 1, which saves it a column."""
        if isinstance(term, Truth) and term.op == "or":
            return combine([(self.holds(part), 1) for part in term.args])
        if isinstance(term, Truth) and term.op == "not" and term.args[0].op == "and":
            return combine([(self.holds(not_(part)), 1) for part in term.args[0].args])
        return self.holds(term)

    def _either(self, word: Atom, constant: Any) -> Sum:
        """A branch has one value, so the constants asked of it share its condition. That tightens the relaxation."""
        condition, *branches = word.args
        result: Sum = {}
        for side, (guard, branch) in enumerate(zip((condition, not_(condition)), branches, strict=True)):
            if (match := equals(branch, constant)) is False:
                continue
            column = self.column()
            self.at_most({column: 1}, self.holds(match))
            if (word, side) not in self._exclusive:
                self._exclusive[word, side] = self.at_most({}, self.holds(guard))
            self._exclusive[word, side][column] = result[column] = 1
        return result

    def _amount(self, number: Number) -> Sum:
        """A sum that is never below the number, and can equal it."""
        parts: list[tuple[Sum, float]] = [({ONE: 1}, number.constant)]
        for atom, weight in number.weights.items():
            if isinstance(atom, Truth):
                exact = weight < 0 or atom.op == "among"
                parts.append((self.holds(atom) if exact else _complement(self.holds(not_(atom))), weight))
            elif atom.op == "length" and isinstance(hole := atom.args[0].values, Text):
                self._strings.setdefault(atom.args[0], {})
                if atom.args[0] not in self._lengths:
                    self._lengths[atom.args[0]] = self.column(upper=hole.longest)
                parts.append(({self._lengths[atom.args[0]]: 1}, weight))
            else:
                raise UnsupportedError
        return combine(parts)

    def _index(self, variable: Variable) -> list[Sum]:
        if variable not in self._indexes:
            columns = [self.column(whole=True) for _ in range(1 if variable.values == 2 else variable.values)]
            parts: list[Sum] = [{column: 1} for column in columns]
            if variable.values == 2:
                parts.insert(0, _complement(parts[0]))
            else:
                self.rows.append((dict.fromkeys(columns, 1.0), 1.0, 1.0))
            self._indexes[variable] = parts
        return self._indexes[variable]
