"""The types of a language of annotated Python functions: reading them, and checking and converting values of them.

Annotations are reduced to `Type`s, which are hashable and are equal only if they are the same type. There are no
subtypes or unions. A *hole*, such as `Integer(0, 9)`, is a set of values that may also stand for their type.
"""

from __future__ import annotations

import collections.abc
import typing
from collections.abc import Callable, Iterator, Mapping
from types import UnionType
from typing import Any, NamedTuple, TypeVar

from upsynth._language.holes import Choice, Hole, Integer, Permutation, Real, Text

_READ_AS_LIST = (collections.abc.Sequence, collections.abc.Iterable, collections.abc.Collection)
_CONTAINERS = (list, tuple, set, frozenset, dict)


class Type(NamedTuple):
    """A class, a `NewType` or a `TypeVar`, with its type arguments: `list[int]` is `Type(list, (Type(int),))`.

    The arguments of a `Callable` are its parameters' types and then its result's.
    """

    origin: Any
    arguments: tuple[Type, ...] = ()

    def __str__(self) -> str:
        name = "..." if self.origin is Ellipsis else str(self.origin.__name__)
        return f"{name}[{', '.join(map(str, self.arguments))}]" if self.arguments else name

    @property
    def is_function(self) -> bool:
        return self.origin is collections.abc.Callable

    @property
    def nesting(self) -> int:
        """How many containers deep the type goes: 0 for `int`, and 2 for `list[list[int]]`."""
        deepest = max((argument.nesting for argument in self.arguments), default=-1)
        return deepest if self.is_function else deepest + 1

    @property
    def variables(self) -> list[TypeVar]:
        return list(dict.fromkeys(part.origin for part in self.walk() if isinstance(part.origin, TypeVar)))

    def walk(self) -> Iterator[Type]:
        """This type and every type inside it."""
        if self.origin is not Ellipsis:
            yield self
        for argument in self.arguments:
            yield from argument.walk()

    def substitute(self, bindings: Mapping[TypeVar, Type]) -> Type:
        if isinstance(self.origin, TypeVar):
            return bindings[self.origin]
        return Type(self.origin, tuple(argument.substitute(bindings) for argument in self.arguments))


BOOL = Type(bool)


def read_type(annotation: Any) -> Type:
    """Returns the type that an annotation names. Raises ValueError if a language cannot use it."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return read_type(arguments[0])
    if annotation is Ellipsis or isinstance(annotation, TypeVar | typing.NewType):
        return Type(annotation)
    if hasattr(annotation, "__value__"):  # An alias from a `type` statement.
        return read_type(annotation.__value__)
    if origin in (typing.Union, UnionType, typing.Literal) or annotation in (Any, None, type(None)):
        raise ValueError(f"{annotation} is not one type; name one, or use a TypeVar")
    if collections.abc.Callable in (origin, annotation):
        if not arguments or arguments[0] is Ellipsis:
            raise ValueError("a Callable must list its parameters, as in Callable[[int], bool]")
        return Type(origin, tuple(map(read_type, (*arguments[0], arguments[1]))))
    if (origin or annotation) in (*_CONTAINERS, *_READ_AS_LIST) and not arguments:
        raise ValueError(f"{annotation.__name__} must say what it holds, as in list[int]")
    if not isinstance(origin or annotation, type):
        raise ValueError(f"{annotation!r} is not a type")
    return Type(list if origin in _READ_AS_LIST else origin or annotation, tuple(map(read_type, arguments)))


def may_stand_for(variable: TypeVar, candidate: Type) -> bool:
    """Whether the candidate meets the type variable's constraints and its bound."""
    if variable.__constraints__:
        return candidate in map(read_type, variable.__constraints__)
    try:
        return variable.__bound__ is None or issubclass(candidate.origin, variable.__bound__)
    except TypeError:  # A protocol cannot be tested. A wrong instance then raises when it runs, and is impossible.
        return True


def type_of_hole(hole: Any) -> Type:
    """Returns the type of a hole's values. Raises ValueError if they have no single one."""
    if isinstance(hole, Integer | Real):
        return Type(int if isinstance(hole, Integer) else float)
    if isinstance(hole, Permutation):
        return Type(list, (Type(int),))
    if isinstance(hole, Text):
        return Type(str) if isinstance(hole.alphabet, str) else Type(list, (type_of_hole(Choice(hole.alphabet)),))
    classes = set(map(type, hole.options)) if isinstance(hole, Choice) else set()
    if len(classes) == 1 and classes.isdisjoint(_CONTAINERS):
        return Type(classes.pop())
    if isinstance(hole, Hole):
        raise ValueError("its values have no single type; write Annotated[TYPE, hole]")
    raise ValueError(f"{hole!r} is not a hole, such as Integer(0, 9)")


def converter(target: Type) -> Callable[[Any], Any]:
    """Returns a function that copies a value into the containers that the type names. Data holds lists as tuples."""
    container, arguments = target
    if container is dict:
        convert_item = converter(arguments[1])
        return lambda value: {key: convert_item(item) for key, item in value.items()}
    if container not in _CONTAINERS:
        return _unchanged
    converters = [converter(argument) for argument in arguments]
    if all(convert is _unchanged for convert in converters):
        return container  # type: ignore[no-any-return]
    if _is_record(target):
        return lambda value: tuple(convert(item) for convert, item in zip(converters, value, strict=True))
    return lambda value: container(map(converters[0], value))


def is_value_of(value: Any, target: Type) -> bool:
    """Whether `converter` can make a value of the type from this one."""
    container, arguments = target
    if isinstance(container, typing.NewType):
        return is_value_of(value, read_type(container.__supertype__))
    if container is dict:
        return isinstance(value, dict) and all(is_value_of(item, arguments[1]) for item in value.values())
    if container in _CONTAINERS:
        if not isinstance(value, list | tuple | set | frozenset):
            return False
        if _is_record(target):
            return len(value) == len(arguments) and all(map(is_value_of, value, arguments))
        return all(is_value_of(item, arguments[0]) for item in value)
    if container in (int, float):
        return isinstance(value, int | container) and not isinstance(value, bool)
    return isinstance(value, container)


def _is_record(target: Type) -> bool:
    """Whether the type is a tuple of fixed length."""
    return target.origin is tuple and target.arguments[-1].origin is not Ellipsis


def _unchanged(value: Any) -> Any:
    return value
