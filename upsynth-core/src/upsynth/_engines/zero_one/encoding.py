"""Encodes a cost and a constraint over finite variables as a 0-1 linear program.

They are given as *terms*: a `Number` is a weighted sum, and a `Truth` is a Boolean formula. The simplest formula is
`among(variable, mask)`, which is true if the bit of `mask` at the variable's value is set.

A finite variable is one-hot. A formula gets a column that is bounded above by its parts (a one-sided Tseitin encoding,
as of Plaisted and Greenbaum), which is enough because the model only ever gains from a column being high.
"""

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
"""The pseudo-column whose value is always 1."""
LinearSum = dict[int, float]
"""A linear expression, as a coefficient for each column."""


def _weighted_sum(parts: Iterable[tuple[LinearSum, float]]) -> LinearSum:
    result: LinearSum = {}
    for part, factor in parts:
        for column, coefficient in part.items():
            result[column] = result.get(column, 0.0) + coefficient * factor
    return result


def _complement(part: LinearSum) -> LinearSum:
    """Returns 1 - part."""
    return _weighted_sum([({ONE: 1}, 1), (part, -1)])


class ZeroOneProgram:
    """A linear program under construction: a `cost` to minimise, columns, and `rows` of (expression, low, high).

    Every column runs from 0 to its entry in `upper`. Only the columns of the variables themselves need to be integers.
    """

    def __init__(self) -> None:
        self.cost: LinearSum = {}
        self.upper: list[float] = []
        self.is_integer: list[bool] = []
        self.rows: list[tuple[LinearSum, float, float]] = []
        self._encoded: dict[Truth, LinearSum] = {}
        self._indicators: dict[Variable, list[LinearSum]] = {}
        self._string_columns: dict[Variable, dict[Any, int]] = {}
        self._length_columns: dict[Variable, int] = {}
        self._branch_rows: dict[tuple[Atom, int], LinearSum] = {}

    def add_column(self, integer: bool = False, upper: float = 1.0) -> int:
        self.upper.append(upper)
        self.is_integer.append(integer)
        return len(self.upper) - 1

    def at_most(self, small: LinearSum, large: LinearSum) -> LinearSum:
        """Adds the row `small <= large`, and returns its expression `small - large`, which the caller may extend."""
        difference = _weighted_sum([(small, 1), (large, -1)])
        self.rows.append((difference, -math.inf, 0.0))
        return difference

    def exactly_one(self, columns: Iterable[int]) -> None:
        self.rows.append((dict.fromkeys(columns, 1.0), 1.0, 1.0))

    def minimise(self, cost: Number) -> None:
        """Adds a term to the cost."""
        self.cost = _weighted_sum([(self.cost, 1), (self._upper_bound(cost), 1)])

    def require(self, condition: Any) -> None:
        """Adds the rows that make a Boolean term true."""
        for part in conjuncts(condition):
            self.at_most({ONE: 1}, self._clause(part))

    def holds(self, term: Any) -> LinearSum:
        """Returns an expression from 0 to 1 that can reach 1 exactly when the Boolean term is true."""
        if isinstance(term, bool):
            return {ONE: 1} if term else {}
        if term not in self._encoded:
            self._encoded[term] = self._encode(term)
        return self._encoded[term]

    def finish(self) -> None:
        """Makes each string variable one-hot. Call it once every term is encoded.

        A string's values are those that the terms name, and one other of each length to stand for all the rest.
        """
        for variable, columns in self._string_columns.items():
            for string in list(variable.values.unnamed_strings(columns)):
                columns[string] = self.add_column(integer=True)
            self.exactly_one(columns.values())
            if variable in self._length_columns:
                lengths: LinearSum = {column: len(string) for string, column in columns.items()}
                self.rows.append(({**lengths, self._length_columns[variable]: -1}, 0.0, 0.0))

    def read(self, solution: Sequence[float]) -> Assignment:
        """Returns the variables' values, given a value for each column."""

        def evaluate(expression: LinearSum) -> float:
            return sum(weight * (1 if column == ONE else solution[column]) for column, weight in expression.items())

        assignment: Assignment = {}
        for variable, indicators in self._indicators.items():
            levels = [evaluate(indicator) for indicator in indicators]
            assignment[variable] = levels.index(max(levels))
        for variable, columns in self._string_columns.items():
            string_levels = {string: solution[column] for string, column in columns.items()}
            assignment[variable] = max(string_levels, key=string_levels.__getitem__)
        return assignment

    def _encode(self, term: Truth) -> LinearSum:
        """Adds the columns and rows for a formula that is new, and returns its expression as `holds` describes it."""
        negated = term.op == "not"
        inner = term.args[0] if negated else term
        match inner.op, inner.args:
            case "among", (variable, mask):
                return _weighted_sum((part, 1) for i, part in enumerate(self._one_hot(variable)) if mask >> i & 1)
            case "equals", (word, constant) if word.op == "text":
                columns = self._string_columns.setdefault(word.args[0], {})
                if constant not in columns:
                    columns[constant] = self.add_column(integer=True)
                return _complement({columns[constant]: 1}) if negated else {columns[constant]: 1}
            case "equals", (word, constant) if word.op == "either" and not negated:
                return self._conditional_equals(word, constant)
            case "equals", (word, constant):
                return self.holds(not_(unfold(word, constant)) if negated else unfold(word, constant))
            case "nonpositive" | "symbol", _:
                raise UnsupportedError  # Their relaxations are weak, and Z3 is far quicker on them.
        result: LinearSum = {self.add_column(): 1}
        for part in conjuncts(term):
            self.at_most(result, self._clause(part))
        return result

    def _clause(self, term: Any) -> LinearSum:
        """Returns an expression that can reach 1 exactly when the term is true. It may pass 1, to save a column."""
        if isinstance(term, Truth) and term.op == "or":
            return _weighted_sum([(self.holds(part), 1) for part in term.args])
        if isinstance(term, Truth) and term.op == "not" and term.args[0].op == "and":
            return _weighted_sum([(self.holds(not_(part)), 1) for part in term.args[0].args])
        return self.holds(term)

    def _conditional_equals(self, word: Atom, constant: Any) -> LinearSum:
        """Encodes `(a if condition else b) == constant`.

        A branch equals at most one constant. So the columns of all the constants that it is compared with go in one
        row, bounded by the branch's condition. That gives a tighter relaxation than a row for each.
        """
        condition, *branches = word.args
        result: LinearSum = {}
        for side, (guard, branch) in enumerate(zip((condition, not_(condition)), branches, strict=True)):
            if (match := equals(branch, constant)) is False:
                continue
            column = self.add_column()
            self.at_most({column: 1}, self.holds(match))
            if (word, side) not in self._branch_rows:
                self._branch_rows[word, side] = self.at_most({}, self.holds(guard))
            self._branch_rows[word, side][column] = result[column] = 1
        return result

    def _upper_bound(self, number: Number) -> LinearSum:
        """Returns an expression that is never below the number, and can equal it."""
        parts: list[tuple[LinearSum, float]] = [({ONE: 1}, number.constant)]
        for atom, weight in number.weights.items():
            if isinstance(atom, Truth):
                # `holds` may be below the truth, which is safe only where that raises the sum.
                is_safe = weight < 0 or atom.op == "among"
                parts.append((self.holds(atom) if is_safe else _complement(self.holds(not_(atom))), weight))
            elif atom.op == "length" and isinstance(atom.args[0].values, Text):
                parts.append(({self._length_column(atom.args[0]): 1}, weight))
            else:
                raise UnsupportedError
        return _weighted_sum(parts)

    def _length_column(self, string: Variable) -> int:
        self._string_columns.setdefault(string, {})
        if string not in self._length_columns:
            self._length_columns[string] = self.add_column(upper=string.values.longest)
        return self._length_columns[string]

    def _one_hot(self, variable: Variable) -> list[LinearSum]:
        """Returns an indicator for each value of a finite variable. Two values need only one column."""
        if variable not in self._indicators:
            if variable.values == 2:
                second: LinearSum = {self.add_column(integer=True): 1}
                self._indicators[variable] = [_complement(second), second]
            else:
                columns = [self.add_column(integer=True) for _ in range(variable.values)]
                self.exactly_one(columns)
                self._indicators[variable] = [{column: 1} for column in columns]
        return self._indicators[variable]
