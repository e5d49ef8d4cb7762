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

HOPEFUL, WARY, EITHER = 1, -1, 0
"""How a term is written where rounding could sway it: as true or as large as it may be, the reverse, or left open."""


def numeral(value: float) -> str:
    """Twelve digits, which is within a number's margin. Z3 is much slower with more."""
    if not math.isfinite(value):
        raise InputError(f"the solver was given {value}; the data and the hooks' numbers must be finite")
    exact = abs(value) if isinstance(value, int) else format(abs(value), ".12g" if abs(value) < 1e6 else ".6f")
    digits = format(Decimal(exact), "f")
    digits += "" if "." in digits else ".0"
    return f"(- {digits})" if value < 0 else digits


def _apply(op: str, args: Iterable[str], empty: str) -> str:
    listed = list(args)
    return empty if not listed else listed[0] if len(listed) == 1 else f"({op} {' '.join(listed)})"


class Script:
    """Declarations and definitions, written as terms are named.

    Within its margin of zero, a comparison of floats may go either way. It is written to go the way that favours the
    description, so that a bound on the script holds for the floats.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.comparisons: list[tuple[str, float]] = []
        """Each rough one's difference, and the threshold that stands in for zero."""
        self._names: dict[tuple[Any, int], str] = {}
        self._bodies: dict[str, str] = {}
        self._variables: dict[Variable, str] = {}

    def take(self) -> str:
        """The text written since the last call."""
        text, self.lines = "\n".join(self.lines), []
        return text

    def truth(self, term: Any, lean: int = HOPEFUL) -> str:
        if isinstance(term, bool):
            return str(term).lower()
        return self._named(term, lean, "Bool", self._truth if lean else self._open)

    def number(self, term: Number, lean: int = WARY) -> str:
        return self._named(term, lean, "Real", self._sum)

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

    def _named(self, term: Any, lean: int, sort: str, write: Callable[[Any, int], str]) -> str:
        if (term, lean) not in self._names:
            if (body := write(term, lean)) not in self._bodies:
                self._bodies[body] = f"t{len(self._bodies)}"
                self.lines.append(f"(define-fun {self._bodies[body]} () {sort} {body})")
            self._names[term, lean] = self._bodies[body]
        return self._names[term, lean]

    def _open(self, term: Truth, lean: int) -> str:
        hopeful, wary = self.truth(term, HOPEFUL), self.truth(term, WARY)
        if hopeful == wary:
            return hopeful
        name = f"c{len(self._names)}"
        self.lines.append(f"(declare-const {name} Bool) (assert (=> {wary} {name})) (assert (=> {name} {hopeful}))")
        return name

    def _truth(self, term: Truth, lean: int) -> str:
        match term.op, term.args:
            case "among", (variable, mask):
                return self._among(variable, mask)
            case "not", (inner,):
                return f"(not {self.truth(inner, -lean)})"
            case "nonpositive", (number,):
                gap, threshold = self.number(number, -lean), 0.0
                if number.margin:
                    threshold = lean * 10.0 ** math.ceil(math.log10(number.margin))
                    self.comparisons.append((gap, threshold))
                return f"(<= {gap} {numeral(threshold)})"
            case "equals", (word, constant) if word.op == "text":
                name, alphabet = self.name_of(word.args[0]), word.args[0].values.alphabet
                symbols = [f"(= {name}_{i} {alphabet.index(symbol)})" for i, symbol in enumerate(constant)]
                return _apply("and", [f"(= {name}_length {len(constant)})", *symbols], "true")
            case "equals", (word, constant):
                return self.truth(unfold(word, constant), lean)
            case "symbol", (variable, position, symbol):
                name, code = self.name_of(variable), variable.values.alphabet.index(symbol)
                place = "last" if position < 0 else position
                return f"(and (> {name}_length {max(position, 0)}) (= {name}_{place} {code}))"
        return f"({term.op} {' '.join([self.truth(arg, lean) for arg in term.args])})"

    def _among(self, variable: Variable, mask: int) -> str:
        name, size = self.name_of(variable), variable.values
        if size == 2:
            return name if mask == 0b10 else f"(not {name})"
        inside = 2 * mask.bit_count() <= size
        bits = _apply("or", (f"{name}_{i}" for i in range(size) if bool(mask >> i & 1) == inside), "false")
        return bits if inside else f"(not {bits})"

    def _sum(self, term: Number, lean: int) -> str:
        parts = []
        for atom, weight in term.weights.items():
            own = lean if weight > 0 else -lean
            if isinstance(atom, Truth):
                parts.append(f"(ite {self.truth(atom, own)} {numeral(weight)} 0.0)")
            else:
                parts.append(f"(* {numeral(weight)} {self._named(atom, own, 'Real', self._quantity)})")
        return _apply("+", [numeral(term.constant), *parts], "0.0")

    def _quantity(self, term: Atom, lean: int) -> str:
        match term.op, term.args:
            case "real", (variable,):
                name = self.name_of(variable)
                return f"(to_real {name})" if isinstance(variable.values, Integer) else name
            case "length", (variable,):
                return f"(to_real {self.name_of(variable)}_length)"
            case "pick", (condition, a, b):
                return f"(ite {self.truth(condition, EITHER)} {self.number(a, lean)} {self.number(b, lean)})"
        return f"(* {self.number(term.args[0], EITHER)} {self.number(term.args[1], EITHER)})"

    def name_of(self, variable: Variable) -> str:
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
