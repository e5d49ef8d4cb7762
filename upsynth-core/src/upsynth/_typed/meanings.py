"""Derives what each rule of a typed language means, which is the language's *denotation*.

A rule's *meaning* is a function of a state and of its parts. A part is a literal value, or a subprogram, which is a
function of the state. So `add` means `lambda state, first, second: add(first(state), second(state))`. A *state* is a
tuple of the program's arguments, then a *frame* if the language has recursion (the program's body, and the levels
left), and then the defined names and lambda variables in scope.

Each meaning carries an `Operation`, which gives the search the function behind it, to apply to many values at once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal

from attrs import frozen

from upsynth._objective.running import Denotation, Function
from upsynth._typed.rules import START, Specification, TypedRule, derive_grammar
from upsynth._typed.signatures import Parameter
from upsynth._typed.types import Type, converter

State = tuple[Any, ...]
Meaning = Callable[..., Any]


class RecursionLimitError(Exception):
    """A program has called itself more deeply than its language allows."""


@frozen(eq=False)
class Operation:
    """What a rule of a typed language does.

    `function` takes an argument for each of the `parameters`. The exceptions are a variable's, which takes the state,
    and the program's, which turns a hidden input into the state.
    """

    kind: Literal["program", "variable", "constant", "call", "conditional", "recursion"]
    function: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    result: Type

    @property
    def has_lambda(self) -> bool:
        return any(parameter.type.is_function for parameter in self.parameters)

    @property
    def is_first_order(self) -> bool:
        """Whether the rule's value follows from its parts' values on the same state."""
        return self.kind in ("constant", "call", "conditional") and not self.has_lambda


def operation_of(meaning: Meaning) -> Operation | None:
    """Returns the meaning's `Operation`, or None unless it is a typed language's own."""
    operation, owner = getattr(meaning, "upsynth_operation", (None, None))
    # A wrapper made with functools.wraps copies the attribute, but may do something else.
    return operation if owner is getattr(meaning, "__code__", None) else None


def derive_denotation(
    specification: Specification, functions: Mapping[str, Callable[..., Any]], recursion: int
) -> Denotation:
    """Returns each rule's meaning by its name. `recursion` is how deeply a program may call itself."""
    denotation = {START: _program(specification, recursion)}
    shared: dict[Any, Meaning] = {}  # A function means the same in every scope.
    for rules in derive_grammar(specification).rules.values():
        for rule in rules:
            key = rule.signature.name, rule.signature.bindings, rule.symbol.type
            if key not in shared:
                shared[key] = _meaning(specification, rule, functions)
            denotation[rule.name] = shared[key]
    return denotation


def _marked(meaning: Meaning, operation: Operation) -> Meaning:
    vars(meaning)["upsynth_operation"] = operation, meaning.__code__
    return meaning


def _program(specification: Specification, recursion: int) -> Meaning:
    """Returns the start rule's meaning, which makes a state from the program's arguments and runs the body."""
    converters = [(name, converter(kind)) for name, kind in specification.arguments]

    def initial_state(hidden: Mapping[str, Any]) -> State:
        return tuple([convert(hidden[name]) for name, convert in converters])

    def program(hidden: Mapping[str, Any], body: Function) -> Any:
        return body(initial_state(hidden))

    def general_program(hidden: Mapping[str, Any], *parts: Function) -> Any:
        *definitions, last = parts

        def with_definitions(state: State) -> Any:
            return last(state + tuple([definition(state) for definition in definitions]))

        body = with_definitions if definitions else last
        return body((*initial_state(hidden), (body, recursion)) if specification.recursive else initial_state(hidden))

    if specification.recursive or specification.definitions:
        return general_program  # It is no function of its parts' values on one state, so it has no `Operation`.
    output = specification.output
    return _marked(program, Operation("program", initial_state, (Parameter(output),), output))


def _meaning(specification: Specification, rule: TypedRule, functions: Mapping[str, Callable[..., Any]]) -> Meaning:
    """Returns the meaning of any other rule, marked with its `Operation`."""
    name, parameters, result, _ = rule.signature
    function: Callable[..., Any]
    match rule.kind:
        case "variable":
            meaning = function = _variable(specification.state_index(rule.position))
        case "constant":
            function = converter(result)
            meaning = _constant(function)
        case "conditional":
            meaning, function = _conditional(), _choose
        case "recursion":
            meaning = function = _recursion(len(specification.inputs), len(specification.arguments))
        case "call":
            function = _with_converted_literals(functions[name], parameters)
            meaning = _call_meaning(function, parameters)
    return _marked(meaning, Operation(rule.kind, function, parameters, result))


def _variable(position: int) -> Meaning:
    return lambda state: state[position]


def _constant(convert: Callable[[Any], Any]) -> Meaning:
    return lambda state, value: convert(value)


def _conditional() -> Meaning:
    return lambda state, test, then, otherwise: then(state) if test(state) else otherwise(state)


def _choose(test: bool, then: Any, otherwise: Any) -> Any:
    return then if test else otherwise


def _recursion(inputs: int, arguments: int) -> Meaning:
    """Returns the meaning of a recursive call. Its parts give the new inputs, and the hidden ones are passed on."""

    def recurse(state: State, *parts: Function) -> Any:
        body, levels_left = state[arguments]
        if not levels_left:
            raise RecursionLimitError("it passed the language's limit on recursion")
        return body((*[part(state) for part in parts], *state[inputs:arguments], (body, levels_left - 1)))

    return recurse


def _with_converted_literals(function: Callable[..., Any], parameters: tuple[Parameter, ...]) -> Callable[..., Any]:
    """Returns the function with its literal arguments converted to their types, as holes hold lists as tuples."""
    converters = {
        place: converter(kind) for place, (kind, hole) in enumerate(parameters) if hole is not None and kind.arguments
    }
    if not converters:
        return function

    def converting(*values: Any) -> Any:
        return function(
            *(converters[place](value) if place in converters else value for place, value in enumerate(values))
        )

    return converting


def _call_meaning(function: Callable[..., Any], parameters: tuple[Parameter, ...]) -> Meaning:
    """Returns the meaning that calls a function on its parts. Writing out the common shapes halves their time."""
    makers = [_argument_maker(parameter) for parameter in parameters]
    if makers == [_value]:
        return lambda state, first: function(first(state))
    if makers == [_value, _value]:
        return lambda state, first, second: function(first(state), second(state))
    if makers == [_value, _value, _value]:
        return lambda state, first, second, third: function(first(state), second(state), third(state))
    if makers == [_closure, _value]:
        return lambda state, body, second: function(lambda *variables: body(state + variables), second(state))
    return lambda state, *parts: function(*[make(state, part) for make, part in zip(makers, parts, strict=True)])


def _argument_maker(parameter: Parameter) -> Callable[[State, Any], Any]:
    if parameter.hole is not None:
        return _literal
    return _closure if parameter.type.is_function else _value


def _literal(state: State, value: Any) -> Any:
    return value


def _value(state: State, part: Function) -> Any:
    return part(state)


def _closure(state: State, body: Function) -> Callable[..., Any]:
    return lambda *variables: body(state + variables)
