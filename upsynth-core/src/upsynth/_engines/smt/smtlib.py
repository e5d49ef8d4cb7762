"""Terms as SMT-LIB text, which Z3 reads ten times faster than its Python API builds terms.

Every name is generated and every symbol is a number, so no text of a user's reaches the solver.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from upsynth._errors import InputError
from upsynth._language.holes import Integer, Text
from upsynth._symbolic.terms import Assignment, Atom, Number, Truth, Variable
from upsynth._symbolic.words import unfold


def numeral(value: float) -> str:
    """Fifteen digits: well within a number's margin, and few enough that rounding seldom breaks an equality."""
    if not math.isfinite(value):
        raise InputError(f"the solver was given {value}; the data and the hooks' numbers must be finite")
    exact = abs(value) if isinstance(value, int) else f"{abs(value):.15g}"
    digits = format(Decimal(exact), "f")
    digits += "" if "." in digits else ".0"
    return f"(- {digits})" if value < 0 else digits


def _apply(op: str, args: Iterable[str], empty: str) -> str:
    listed = list(args)
    return empty if not listed else listed[0] if len(listed) == 1 else f"({op} {' '.join(listed)})"


class Script:
    """Declarations and definitions, written as terms are named."""

    def __init__(self) -> None:
        self.lines = ["(declare-const play Real) (assert (<= 0.0 play 1.0))"]
        self.comparisons: list[Truth] = []
        self._names: dict[Any, str] = {}
        self._variables: dict[Variable, str] = {}

    def take(self) -> str:
        """The text written since the last call."""
        text, self.lines = "\n".join(self.lines), []
        return text

    def truth(self, term: Any) -> str:
        return str(term).lower() if isinstance(term, bool) else self._named(term, "Bool", self._truth)

    def number(self, term: Number) -> str:
        return self._named(term, "Real", self._sum)

    def read(self, lookup: Callable[[str, str], Any]) -> Assignment:
        """The variables' values, from a function that gives a constant's value by name and sort."""
        answer: Assignment = {}
        for variable, name in self._variables.items():
            values = variable.values
            if isinstance(values, Text):
                codes = [lookup(f"{name}_{i}", "Int") for i in range(lookup(f"{name}_length", "Int"))]
                answer[variable] = values.spell(values.alphabet[code] for code in codes)
            elif not isinstance(values, int):
                found = lookup(name, "Int" if isinstance(values, Integer) else "Real")
                answer[variable] = min(max(found, values.low), values.high)
            elif values == 2:
                answer[variable] = int(lookup(name, "Bool"))
            else:
                answer[variable] = next(i for i in range(values) if lookup(f"{name}_{i}", "Bool"))
        return answer

    def _named(self, term: Any, sort: str, write: Callable[[Any], str]) -> str:
        if term not in self._names:
            body = write(term)
            self._names[term] = f"t{len(self._names)}"
            self.lines.append(f"(define-fun {self._names[term]} () {sort} {body})")
        return self._names[term]

    def _truth(self, term: Truth) -> str:
        match term.op, term.args:
            case "among", (variable, mask):
                return self._among(variable, mask)
            case "nonpositive", (number,):
                self.number(number)  # The comparisons inside it are numbered first.
                self.comparisons.append(term)
                return self._rounded(number) if number.rough else f"(<= {self.number(number)} 0.0)"
            case "equals", (word, constant) if word.op == "text":
                name, alphabet = self._variable(word.args[0]), word.args[0].values.alphabet
                symbols = [f"(= {name}_{i} {alphabet.index(symbol)})" for i, symbol in enumerate(constant)]
                return _apply("and", [f"(= {name}_length {len(constant)})", *symbols], "true")
            case "equals", (word, constant):
                return self.truth(unfold(word, constant))
            case "symbol", (variable, position, symbol):
                name, code = self._variable(variable), variable.values.alphabet.index(symbol)
                place = "last" if position < 0 else position
                return f"(and (> {name}_length {max(position, 0)}) (= {name}_{place} {code}))"
        return f"({term.op} {' '.join([self.truth(arg) for arg in term.args])})"

    def _rounded(self, number: Number) -> str:
        """Within its margin of zero a comparison may go either way, as it may in floats. So a bound holds for them."""
        gap, name, margin = self.number(number), f"c{len(self.comparisons)}", f"(* play {numeral(number.margin)})"
        self.lines.append(f"(declare-const {name} Bool)")
        self.lines.append(f"(assert (ite {name} (<= {gap} {margin}) (> {gap} (- {margin}))))")
        return name

    def _among(self, variable: Variable, mask: int) -> str:
        name, size = self._variable(variable), variable.values
        if size == 2:
            return name if mask == 0b10 else f"(not {name})"
        inside = 2 * mask.bit_count() <= size
        bits = _apply("or", (f"{name}_{i}" for i in range(size) if bool(mask >> i & 1) == inside), "false")
        return bits if inside else f"(not {bits})"

    def _sum(self, term: Number) -> str:
        parts = [
            f"(ite {self.truth(atom)} {numeral(weight)} 0.0)"
            if isinstance(atom, Truth)
            else f"(* {numeral(weight)} {self._named(atom, 'Real', self._quantity)})"
            for atom, weight in term.weights.items()
        ]
        return _apply("+", [numeral(term.constant), *parts], "0.0")

    def _quantity(self, term: Atom) -> str:
        match term.op, term.args:
            case "real", (variable,):
                name = self._variable(variable)
                return f"(to_real {name})" if isinstance(variable.values, Integer) else name
            case "length", (variable,):
                return f"(to_real {self._variable(variable)}_length)"
            case "pick", (condition, a, b):
                return f"(ite {self.truth(condition)} {self.number(a)} {self.number(b)})"
        return f"(* {self.number(term.args[0])} {self.number(term.args[1])})"

    def _variable(self, variable: Variable) -> str:
        if variable in self._variables:
            return self._variables[variable]
        name = self._variables[variable] = f"v{variable.serial}"
        values = variable.values
        if isinstance(values, Text):
            self._bounded(f"{name}_length", "Int", values.shortest, values.longest)
            final = "0"
            for i in range(values.longest):
                self._bounded(f"{name}_{i}", "Int", 0, len(values.alphabet) - 1)
                final = f"(ite (= {name}_length {i + 1}) {name}_{i} {final})"
            self.lines.append(f"(define-fun {name}_last () Int {final})")
        elif not isinstance(values, int):
            self._bounded(name, "Int" if isinstance(values, Integer) else "Real", values.low, values.high)
        elif values == 2:
            self.lines.append(f"(declare-const {name} Bool)")
        else:
            bits = [f"{name}_{i}" for i in range(values)]
            self.lines += [f"(declare-const {bit} Bool)" for bit in bits]
            self.lines.append(f"(assert (or {' '.join(bits)}))\n(assert ((_ at-most 1) {' '.join(bits)}))")
        return name

    def _bounded(self, name: str, sort: str, low: float, high: float) -> None:
        self.lines.append(f"(declare-const {name} {sort})")
        for relation, end in ((">=", low), ("<=", high)):
            if math.isfinite(end):
                text = numeral(end) if sort == "Real" else numeral(int(end)).replace(".0", "")
                self.lines.append(f"(assert ({relation} {name} {text}))")
