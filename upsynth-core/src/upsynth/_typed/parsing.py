"""Parses a typed language's printed program, such as `lambda x: take(2, x)`, back into a tree of the grammar's rules.

The text is read with `ast`, and is never run. A non-terminal, or `Symbol`, is a type together with the variables in
scope. A polymorphic function has a rule for each type that it can take, so one text may have several derivations. The
parser works top down with memoisation, and keeps the derivation with the fewest bits.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from typing import Any

from upsynth._errors import InputError
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._typed.rules import RECURSE, START, Specification, Symbol, TypedRule, derive_grammar
from upsynth._typed.signatures import Parameter
from upsynth._typed.types import converter, is_value_of

Names = tuple[str, ...]
"""The variables in scope: the program's arguments, and then those of the enclosing lambdas."""
MOST_PRINTED_OPTIONS = 10_000
"""A constant that is no Python literal is looked for among a hole's values, if it has at most this many."""


def parse(specification: Specification, text: str) -> Node:
    """Returns the shortest program that the text, or a body alone, can mean. Raises `InputError` if there is none."""
    try:
        expression = ast.parse(text.strip(), mode="eval").body
        if isinstance(expression, ast.NamedExpr) and expression.target.id == RECURSE:
            expression = expression.value
        names = tuple(name for name, _ in specification.arguments)
        if isinstance(expression, ast.Lambda):
            if len(expression.args.args) != len(names):
                raise InputError(f"a program of this language takes these arguments: {', '.join(names) or 'none'}")
            names, expression = _parameters(expression), expression.body
        parser = _Parser(specification)
        defined, expressions = _definitions(expression, len(specification.definitions))
        scopes = [*[names] * len(defined), names + defined]
        parts = [parser.subprogram(*part)[1] for part in zip(expressions, specification.parts, scopes, strict=True)]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"the program is not a Python expression, or is nested too deeply: {error}") from error
    if None in parts:
        raise InputError(f"the program is not in the language: {parser.fault}")
    return Node(START, *parts)


def _definitions(expression: ast.expr, count: int) -> tuple[Names, list[ast.expr]]:
    """Splits `(a := A, b := B, BODY)[-1]` into the names that it defines, and the expressions A, B and BODY."""
    match expression:
        case _ if not count:
            return (), [expression]
        case ast.Subscript(value=ast.Tuple(elts=[*items, body]), slice=index) if ast.unparse(index) == "-1":
            assignments = [item for item in items if isinstance(item, ast.NamedExpr)]
            if len(assignments) == len(items) == count:
                return tuple(item.target.id for item in assignments), [*(item.value for item in assignments), body]
    raise InputError(f"a program of this language starts with {count} definitions, as in (n := ..., BODY)[-1]")


def _parameters(function: ast.Lambda) -> Names:
    return tuple(argument.arg for argument in function.args.args)


class _Parser:
    """Tries each rule of the expected type, top down, and keeps the derivation with the fewest bits."""

    def __init__(self, specification: Specification) -> None:
        self._specification, self._typed = specification, derive_grammar(specification)
        self._parsed: dict[tuple[ast.expr, Symbol], tuple[float, Node | None]] = {}
        self._failures: dict[ast.expr, Symbol] = {}

    @property
    def fault(self) -> str:
        """Describes the first expression that had no reading at all, which is an innermost one."""
        read = {expression for (expression, _), (_, node) in self._parsed.items() if node is not None}
        expression, symbol = next(pair for pair in self._failures.items() if pair[0] not in read)
        return f"`{ast.unparse(expression)[:100]}` cannot stand where a value of type {symbol.type} belongs"

    def subprogram(self, expression: ast.expr, symbol: Symbol, names: Names) -> tuple[float, Node | None]:
        """Returns the bits and the tree; or infinity and None if the expression is not one of this non-terminal's."""
        if (expression, symbol) not in self._parsed:
            readings = (self._by_rule(expression, rule, names) for rule in self._typed.rules[symbol])
            self._parsed[expression, symbol] = best = min(readings, key=lambda reading: reading[0])
            if best[1] is None:
                self._failures.setdefault(expression, symbol)
        return self._parsed[expression, symbol]

    def _by_rule(self, expression: ast.expr, rule: TypedRule, names: Names) -> tuple[float, Node | None]:
        """Returns the bits and the tree of the expression's shortest derivation that starts with this rule."""
        arguments = self._arguments(expression, rule, names)
        if arguments is None or len(arguments) != len(rule.parts):
            return math.inf, None
        bits, values = self._typed.grammar.rules[rule.name].bits or 0.0, []
        for argument, parameter, part in zip(arguments, rule.signature.parameters, rule.parts, strict=True):
            part_bits, value = self._part(argument, parameter, part, names)
            if part_bits == math.inf:
                return math.inf, None
            bits += part_bits
            values.append(value)
        return bits, Node(rule.name, *values)

    def _arguments(self, expression: ast.expr, rule: TypedRule, names: Names) -> Sequence[ast.expr] | None:
        """Returns the expressions for the rule's parts, or None if the expression does not have the rule's form."""
        match rule.kind, expression:
            case "constant", _:
                return [expression]
            case "variable", ast.Name(id=name):
                is_innermost = names[rule.position] == name and name not in names[rule.position + 1 :]
                return [] if is_innermost else None
            case "conditional", ast.IfExp(test=test, body=then, orelse=otherwise):
                return [test, then, otherwise]
            case "call", ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name == rule.signature.name:
                return arguments
            case "recursion", ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name == RECURSE:
                inputs = len(self._specification.inputs)
                hidden = names[inputs : len(self._specification.arguments)]
                return arguments[:inputs] if tuple(map(ast.unparse, arguments[inputs:])) == hidden else None
        return None

    def _part(self, argument: ast.expr, parameter: Parameter, part: Symbol | Hole, names: Names) -> tuple[float, Any]:
        """Returns the bits and the value of one argument: a literal, a subprogram, or the body of a lambda."""
        if isinstance(part, Hole):
            return _literal(argument, parameter, part)
        if not parameter.type.is_function:
            return self.subprogram(argument, part, names)
        if isinstance(argument, ast.Lambda) and len(argument.args.args) == len(parameter.type.arguments) - 1:
            return self.subprogram(argument.body, part, names + _parameters(argument))
        return math.inf, None


def _literal(expression: ast.expr, parameter: Parameter, hole: Hole) -> tuple[float, Any]:
    """Returns the bits and the value of a constant. The bits are infinite if the hole has no such value."""
    try:
        value = ast.literal_eval(expression)
    except (TypeError, ValueError):  # An option such as a named tuple is known by how it prints.
        options = hole.values() if hole.count() <= MOST_PRINTED_OPTIONS else ()
        text, convert = ast.unparse(expression), converter(parameter.type)
        value = next((option for option in options if repr(convert(option)) == text), None)
    if not is_value_of(value, parameter.type):
        return math.inf, None
    value = as_tuples(value)
    return hole.cost(value), value


def as_tuples(value: Any) -> Any:
    """Returns the value with every list in it turned into a tuple, as holes and data sets hold them."""
    return tuple(map(as_tuples, value)) if type(value) in (list, tuple) else value
