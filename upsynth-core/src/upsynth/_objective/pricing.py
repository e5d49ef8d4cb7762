"""Marginal costs: what one part of a description adds to its length, according to a domain's hooks."""

from __future__ import annotations

import math
from typing import Any, Final

from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole
from upsynth._objective.description_length import Objective

DIGITS = 9
"""A marginal price is rounded to this many decimal places, so that equal prices stay equal after a subtraction."""


class Pricing:
    """Prices the parts of a description, for a search that builds one a part at a time.

    A price is in bits, and always finite. Each method takes `over`, the price of the same thing without the part in
    question, and then returns the marginal price: what the part adds.
    """

    FORBIDDEN: Final = 1e7
    """The price of what the hooks forbid. It is finite so that prices can be added and subtracted."""
    LEAST: Final = 1e-12
    """The least marginal price. It is above zero so that a search prefers fewer parts even where they are free."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._grammar = grammar = objective.sketch.grammar
        self._rules = {
            (symbol, rule.name): (rule, grammar.choice_bits(symbol, rule))
            for symbol, rules in grammar.productions.items()
            for rule in rules
        }

    def part(self, part: Part, value: Any, over: float | None = None) -> float:
        """Returns the price of `value` as a non-terminal (given by name), a `Repeat` or a hole of the grammar.

        Whatever is written as `...` in `value` is left out of the price. The sketch's `depth` is not checked.
        """
        return self._price(self._part_bits(part, value), over)

    def program(self, program: Any, over: float | None = None) -> float:
        """Returns the price of a whole program: the same as `part` for the grammar's start symbol."""
        return self.part(self._grammar.start, program, over)

    def input(self, observed: Any, hidden: Any, over: float | None = None) -> float:
        """Returns the price of `hidden` as the input behind an observed value."""
        return self._price(self._objective.input_bits(observed, hidden), over)

    def noise(self, observed: Any, output: Any, over: float | None = None) -> float:
        """Returns the noise model's price for an observed value, given a program's output."""
        return self._price(self._objective.noise(observed, output), over)

    def _price(self, bits: float, over: float | None) -> float:
        if bits >= self.FORBIDDEN:
            return self.FORBIDDEN
        if over is None:
            return float(bits)
        # A baseline that is itself forbidden, such as an empty program, says nothing about the part.
        baseline = over if over < self.FORBIDDEN else 0.0
        return max(round(float(bits) - baseline, DIGITS), self.LEAST)

    def _part_bits(self, part: Part, value: Any) -> float:
        if value is ...:
            return 0.0
        if isinstance(part, Hole):
            return part.cost(value)
        if isinstance(part, Repeat):
            if not part.shortest <= len(value) <= part.longest:
                return math.inf
            return part.bits + sum(self._part_bits(part.item, item) for item in value)
        rule, choice_bits = self._rules.get((part, value.rule), (None, math.inf))
        if rule is None or len(rule.parts) != len(value.args):
            return math.inf
        return choice_bits + sum(map(self._part_bits, rule.parts, value.args))
