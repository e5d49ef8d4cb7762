"""Reads a function's types from its annotations, and instantiates its type variables (monomorphisation).

A grammar needs concrete types, so `first(items: list[T]) -> T` becomes one *instance* for `T = int`, another for `T =
list[int]`, and so on. A parameter may be annotated with a *hole*, such as `Annotated[int, Integer(2, 9)]`. Its argument
is then a literal value from that hole, and not an expression.
"""

from __future__ import annotations

import inspect
import keyword
import typing
from collections.abc import Callable, Collection, Iterator
from itertools import product
from typing import Any, NamedTuple

from upsynth._errors import DomainError
from upsynth._language.holes import Choice, Hole
from upsynth._typed.types import Type, may_stand_for, read_type, type_of_hole


class Parameter(NamedTuple):
    """If it has a `hole`, its argument is a literal value from that hole, and otherwise a subprogram."""

    type: Type
    hole: Hole | None = None


class Signature(NamedTuple):
    """A function's types. After instantiation, `bindings` are the types that its type variables stand for."""

    name: str
    parameters: tuple[Parameter, ...]
    result: Type
    bindings: tuple[Type, ...] = ()

    @property
    def types(self) -> list[Type]:
        return [*(parameter.type for parameter in self.parameters), self.result]


def is_name(name: str) -> bool:
    """Whether a printed program can use the name."""
    return name.isidentifier() and not keyword.iskeyword(name)


def read_signature(name: str, function: Callable[..., Any]) -> Signature:
    """Returns the function's signature. Raises a `DomainError` that names it, if a language cannot use it."""
    try:
        if not callable(function):
            raise ValueError("it is not a function")
        if not is_name(name):
            raise ValueError("it needs a name that Python can call; define it with def")
        signature = inspect.signature(function, eval_str=True)
        parameters = [
            _read_parameter(parameter)
            for parameter in signature.parameters.values()
            if parameter.kind is not parameter.KEYWORD_ONLY or parameter.default is parameter.empty
        ]
        if signature.return_annotation is signature.empty:
            raise ValueError("its result has no annotation; add one, such as `-> int`")
        result = read_type(signature.return_annotation)
        if any(part.is_function for part in result.walk()):
            raise ValueError("it returns a function; take that function's arguments as further parameters instead")
    except (NameError, TypeError, ValueError) as error:
        raise DomainError(f"Language: cannot use the function {name!r}: {error}") from error
    return Signature(name, tuple(parameters), result)


def _read_parameter(parameter: inspect.Parameter) -> Parameter:
    """Returns a parameter's type and hole. Raises ValueError if a language cannot use it."""
    annotation = parameter.annotation
    if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
        raise ValueError(f"its parameter {parameter.name!r} must be an ordinary positional one")
    if annotation is parameter.empty:
        raise ValueError(
            f"its parameter {parameter.name!r} has no annotation; add one, such as `{parameter.name}: int`"
        )
    if typing.get_origin(annotation) is typing.Literal:
        options = Choice(typing.get_args(annotation))
        return Parameter(type_of_hole(options), options)
    parameter_type = read_type(annotation)
    if any(part.is_function for argument in parameter_type.arguments for part in argument.walk()):
        raise ValueError(f"its parameter {parameter.name!r} has a Callable inside another type")
    return Parameter(parameter_type, annotated_hole(annotation))


def annotated_hole(annotation: Any) -> Hole | None:
    """Returns the hole in an annotation such as `Annotated[int, Integer(2, 9)]`, if it has one."""
    return next((item for item in getattr(annotation, "__metadata__", ()) if isinstance(item, Hole)), None)


def instantiate(signatures: Collection[Signature], data_types: Collection[Type], nesting: int) -> list[Signature]:
    """Returns every instance of the signatures in which no type variable makes a type nest deeper than `nesting`.

    A type variable may stand for the type of any part of the data, and for any type that a function returns. The
    exception is `bool`, unless the data has it: lists of truth values would only enlarge the search.
    """
    candidates = dict.fromkeys(part for data_type in data_types for part in data_type.walk())
    unwanted = {Type(bool)} - set(candidates)
    while True:
        instances = [instance for signature in signatures for instance in _instances(signature, candidates, nesting)]
        results = (part for instance in instances for part in instance.result.walk())
        added = [
            result
            for result in results
            if result not in candidates and result.nesting < nesting and unwanted.isdisjoint(result.walk())
        ]
        if not added:
            return instances
        candidates |= dict.fromkeys(added)


def _instances(signature: Signature, candidates: Collection[Type], nesting: int) -> Iterator[Signature]:
    """Yields the signature with each choice of candidates for its type variables, unless that nests too deeply."""
    variables = list(dict.fromkeys(variable for part in signature.types for variable in part.variables))
    options = [[option for option in candidates if may_stand_for(variable, option)] for variable in variables]
    for chosen in product(*options):
        bindings = dict(zip(variables, chosen, strict=True))
        parameters = tuple(Parameter(kind.substitute(bindings), hole) for kind, hole in signature.parameters)
        instance = Signature(signature.name, parameters, signature.result.substitute(bindings), chosen)
        if not variables or all(part.nesting <= nesting for part in instance.types):
            yield instance
