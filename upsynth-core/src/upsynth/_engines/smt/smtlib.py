"""Writes upsynth's terms as SMT-LIB text, which Z3 reads ten times faster than its Python API builds formulas.

A term is a linear expression (`Number`), a Boolean formula (`Truth`), or another named operation (`Atom`), over
variables that are finite, numeric or strings. Every name is generated and every symbol of a string is a number, so no
text of a user's reaches the solver.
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

OVER, UNDER, FREE = 1, -1, 0
"""The polarities, which say how to write a term whose value could depend on floating-point rounding.

OVER writes it as true, or as large, as it may be, and UNDER does the reverse. FREE lets the solver choose between the
two. Negating a polarity swaps OVER and UNDER.
"""


def numeral(value: float) -> str:
    """Writes a number to twelve digits, which is within a term's margin for rounding. Z3 is much slower with more."""
    if not math.isfinite(value):
        raise InputError(f"the solver was given {value}; the data and the hooks' numbers must be finite")
    exact = abs(value) if isinstance(value, int) else format(abs(value), ".12g" if abs(value) < 1e6 else ".6f")
    digits = format(Decimal(exact), "f")
    digits += "" if "." in digits else ".0"
    return f"(- {digits})" if value < 0 else digits


def _apply(op: str, args: Iterable[str], empty: str) -> str:
    """Writes an associative operation on any number of arguments. `empty` is its identity."""
    listed = list(args)
    if not listed:
        return empty
    return listed[0] if len(listed) == 1 else f"({op} {' '.join(listed)})"


class Script:
    """An SMT-LIB script that grows as terms are written. `truth` and `number` define a term, and return its name.

    A comparison of floats whose two sides are within rounding of each other may go either way in Python. It is written
    to go the way that favours the description, so that a lower bound proven for the script also holds for the hooks.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.comparisons: list[tuple[str, float]] = []
        """For each comparison of floats: the name of its sides' difference, and the threshold used in place of 0."""
        self._names: dict[tuple[Any, int], str] = {}
        self._bodies: dict[str, str] = {}
        self._variables: dict[Variable, str] = {}

    def take(self) -> str:
        """Returns the text written since the last call."""
        text, self.lines = "\n".join(self.lines), []
        return text

    def truth(self, term: Any, polarity: int = OVER) -> str:
        if isinstance(term, bool):
            return str(term).lower()
        return self._define(term, polarity, "Bool", self._free_truth if polarity == FREE else self._truth)

    def number(self, term: Number, polarity: int = UNDER) -> str:
        return self._define(term, polarity, "Real", self._sum)

    def read(self, lookup: Callable[[str, str], Any]) -> Assignment:
        """Returns the variables' values, given a function from a constant's name and sort to its value."""
        assignment: Assignment = {}
        for variable, name in self._variables.items():
            values = variable.values
            if isinstance(values, Text):
                codes = [lookup(f"{name}_{i}", "Int") for i in range(lookup(f"{name}_length", "Int"))]
                assignment[variable] = values.spell(values.alphabet[code] for code in codes)
            elif not isinstance(values, int):
                found = lookup(name, "Int" if isinstance(values, Integer) else "Real")
                assignment[variable] = min(max(found, values.low), values.high)
            elif values == 2:
                assignment[variable] = int(lookup(name, "Bool"))
            else:
                assignment[variable] = next(i for i in range(values) if lookup(f"{name}_{i}", "Bool"))
        return assignment

    def _define(self, term: Any, polarity: int, sort: str, write: Callable[[Any, int], str]) -> str:
        """Returns the name of a term's definition, and writes that definition unless an equal one exists."""
        if (term, polarity) not in self._names:
            if (body := write(term, polarity)) not in self._bodies:
                self._bodies[body] = f"t{len(self._bodies)}"
                self.lines.append(f"(define-fun {self._bodies[body]} () {sort} {body})")
            self._names[term, polarity] = self._bodies[body]
        return self._names[term, polarity]

    def _free_truth(self, term: Truth, polarity: int) -> str:
        """Writes a Boolean term that the solver may set either way where rounding could decide it."""
        possibly, certainly = self.truth(term, OVER), self.truth(term, UNDER)
        if possibly == certainly:
            return possibly
        name = f"c{len(self._names)}"
        self.lines.append(
            f"(declare-const {name} Bool) (assert (=> {certainly} {name})) (assert (=> {name} {possibly}))"
        )
        return name

    def _truth(self, term: Truth, polarity: int) -> str:
        """Writes the body of a Boolean term's definition."""
        match term.op, term.args:
            case "among", (variable, mask):
                return self._among(variable, mask)
            case "not", (inner,):
                return f"(not {self.truth(inner, -polarity)})"
            case "nonpositive", (number,):
                difference, threshold = self.number(number, -polarity), 0.0
                if number.margin:  # The edge moves by the bound on rounding, raised to a power of ten.
                    threshold = polarity * 10.0 ** math.ceil(math.log10(number.margin))
                    self.comparisons.append((difference, threshold))
                return f"(<= {difference} {numeral(threshold)})"
            case "equals", (word, constant) if word.op == "text":
                name, alphabet = self.name_of(word.args[0]), word.args[0].values.alphabet
                symbols = [f"(= {name}_{i} {alphabet.index(symbol)})" for i, symbol in enumerate(constant)]
                return _apply("and", [f"(= {name}_length {len(constant)})", *symbols], "true")
            case "equals", (word, constant):
                return self.truth(unfold(word, constant), polarity)
            case "symbol", (variable, position, symbol):
                name, code = self.name_of(variable), variable.values.alphabet.index(symbol)
                place = "last" if position < 0 else position
                return f"(and (> {name}_length {max(position, 0)}) (= {name}_{place} {code}))"
        return f"({term.op} {' '.join([self.truth(arg, polarity) for arg in term.args])})"  # "and" or "or"

    def _among(self, variable: Variable, mask: int) -> str:
        """Writes the test that the bit of `mask` at a finite variable's value is set."""
        name, size = self.name_of(variable), variable.values
        if size == 2:
            return name if mask == 0b10 else f"(not {name})"
        # List the members, or negate a list of the other values, whichever is shorter.
        lists_members = 2 * mask.bit_count() <= size
        listed = _apply("or", (f"{name}_{i}" for i in range(size) if bool(mask >> i & 1) == lists_members), "false")
        return listed if lists_members else f"(not {listed})"

    def _sum(self, term: Number, polarity: int) -> str:
        """Writes a linear expression. A negative weight reverses its atom's polarity."""
        parts = []
        for atom, weight in term.weights.items():
            atom_polarity = polarity if weight > 0 else -polarity
            if isinstance(atom, Truth):
                parts.append(f"(ite {self.truth(atom, atom_polarity)} {numeral(weight)} 0.0)")
            else:
                parts.append(f"(* {numeral(weight)} {self._define(atom, atom_polarity, 'Real', self._quantity)})")
        return _apply("+", [numeral(term.constant), *parts], "0.0")

    def _quantity(self, term: Atom, polarity: int) -> str:
        """Writes a numeric term that is not a sum."""
        match term.op, term.args:
            case "real", (variable,):
                name = self.name_of(variable)
                return f"(to_real {name})" if isinstance(variable.values, Integer) else name
            case "length", (variable,):
                return f"(to_real {self.name_of(variable)}_length)"
            case "pick", (condition, if_true, if_false):
                test = self.truth(condition, FREE)
                return f"(ite {test} {self.number(if_true, polarity)} {self.number(if_false, polarity)})"
        return f"(* {self.number(term.args[0], FREE)} {self.number(term.args[1], FREE)})"

    def name_of(self, variable: Variable) -> str:
        """Returns a variable's name, and declares the variable if this is its first use."""
        if variable not in self._variables:
            self._variables[variable] = f"v{variable.serial}"
            self._declare(self._variables[variable], variable.values)
        return self._variables[variable]

    def _declare(self, name: str, values: Any) -> None:
        """A string is a length and a code for each position. A finite variable is one Boolean, or one-hot."""
        if isinstance(values, Text):
            self._declare_bounded(f"{name}_length", "Int", values.shortest, values.longest)
            last_code = "0"
            for i in range(values.longest):
                self._declare_bounded(f"{name}_{i}", "Int", 0, len(values.alphabet) - 1)
                last_code = f"(ite (= {name}_length {i + 1}) {name}_{i} {last_code})"
            self.lines.append(f"(define-fun {name}_last () Int {last_code})")
        elif not isinstance(values, int):
            self._declare_bounded(name, "Int" if isinstance(values, Integer) else "Real", values.low, values.high)
        elif values == 2:
            self.lines.append(f"(declare-const {name} Bool)")
        else:
            indicators = [f"{name}_{i}" for i in range(values)]
            self.lines += [f"(declare-const {indicator} Bool)" for indicator in indicators]
            listed = " ".join(indicators)
            self.lines.append(f"(assert (or {listed}))\n(assert ((_ at-most 1) {listed}))")

    def _declare_bounded(self, name: str, sort: str, low: float, high: float) -> None:
        self.lines.append(f"(declare-const {name} {sort})")
        for relation, end in ((">=", low), ("<=", high)):
            if math.isfinite(end):
                text = numeral(end) if sort == "Real" else numeral(int(end)).replace(".0", "")
                self.lines.append(f"(assert ({relation} {name} {text}))")
