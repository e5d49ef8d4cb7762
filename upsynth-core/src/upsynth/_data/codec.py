"""Encodes a domain's values as JSON, so that each comes back with its exact type or is refused when it is saved.

A tuple becomes an array, and a type that JSON lacks becomes an object with one key, which names the type:

    (1, [2])  ->  [1, {"list": [2]}]        Point(x=1)  ->  {"Point": {"x": 1}}

Decoding runs no code from the file. It builds only the types in `_FORMS`, and the classes in the argument `types`,
which are those that the domain lists, by name.
"""

from __future__ import annotations

import base64
import dataclasses
import math
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, partial
from numbers import Integral, Real
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import attrs
import numpy as np

from upsynth._errors import DomainError
from upsynth._language.programs import Node
from upsynth._language.spaces import are_same

_JSON_TYPES = {str, bool, type(None)}
"""JSON holds every value of these types. It holds only some ints and floats."""
_FEWEST_LETTERS = 4
"""A tuple of at least this many single characters is saved as {"letters": "word"}, which is shorter."""
_MOST_DECIMAL_BITS = 10_000
"""Python refuses to turn much longer integers into decimal text, so they are saved in hexadecimal."""
_FACTORIES = {kind.__name__: kind for kind in (bool, dict, float, int, list, set, str, tuple)}
"""What a saved `defaultdict` may make its missing values with."""


class _Form(NamedTuple):
    """How a built-in type is saved: under `name`, as a list of `parts`, from which `build` makes it again."""

    name: str
    parts: Callable[[Any], Iterable[Any]]
    build: Callable[..., Any]


def _factory_name(mapping: defaultdict[Any, Any]) -> str | None:
    if mapping.default_factory not in (None, *_FACTORIES.values()):
        raise DomainError(
            "a model can hold a defaultdict only if its factory is a type such as int or list; use a dict"
        )
    return mapping.default_factory and mapping.default_factory.__name__


def _array_parts(array: Any) -> tuple[Any, ...]:
    """Returns an array's flat items, its type and its shape. A string type's name needs its length, as in `<U3`."""
    holds_numbers_or_strings = array.dtype.kind in "biufcU"
    if not holds_numbers_or_strings or array.dtype in (np.longdouble, np.clongdouble):
        raise DomainError(f"a model cannot hold NumPy values of type {array.dtype}; use numbers or strings")
    return array.ravel().tolist(), array.dtype.str if array.dtype.kind == "U" else array.dtype.name, array.shape


def _time_parts(moment: datetime | time) -> tuple[str]:
    if not isinstance(moment.tzinfo, timezone | None) or moment.fold:
        raise DomainError("a model can hold a time only with a fixed offset or none; convert it to UTC")
    return (moment.isoformat(),)


_FORMS: dict[type, _Form] = {
    list: _Form("list", lambda items: items, lambda *items: list(items)),
    set: _Form("set", lambda members: members, lambda *members: set(members)),
    frozenset: _Form("frozenset", lambda members: members, lambda *members: frozenset(members)),
    int: _Form("int", lambda number: [hex(number)], partial(int, base=16)),
    float: _Form("float", lambda number: [str(number)], float),
    complex: _Form("complex", attrgetter("real", "imag"), complex),
    Fraction: _Form("fraction", Fraction.as_integer_ratio, Fraction),
    Decimal: _Form("decimal", lambda number: [str(number)], Decimal),
    bytes: _Form("bytes", lambda data: [base64.b64encode(data).decode()], base64.b64decode),
    range: _Form("range", attrgetter("start", "stop", "step"), range),
    Counter: _Form("counter", lambda counts: [dict(counts)], Counter),
    OrderedDict: _Form("ordered", lambda mapping: [dict(mapping)], OrderedDict),
    MappingProxyType: _Form("read-only", lambda mapping: [dict(mapping)], MappingProxyType),
    defaultdict: _Form(
        "defaultdict",
        lambda mapping: [_factory_name(mapping), dict(mapping)],
        lambda name, items: defaultdict(name and _FACTORIES[name], items),
    ),
    deque: _Form("deque", lambda items: [list(items), items.maxlen], deque),
    date: _Form("date", lambda day: [day.isoformat()], date.fromisoformat),
    datetime: _Form("datetime", _time_parts, datetime.fromisoformat),
    time: _Form("time", _time_parts, time.fromisoformat),
    timedelta: _Form("timedelta", attrgetter("days", "seconds", "microseconds"), timedelta),
    type(Path()): _Form("path", lambda path: [path.as_posix()], Path),
    np.ndarray: _Form("array", _array_parts, lambda items, kind, shape: np.array(items, kind).reshape(shape)),
    np.generic: _Form("scalar", _array_parts, lambda items, kind, shape: np.array(items, kind)[0]),
    Node: _Form("node", lambda node: (node.rule, *node.args), Node),
}
_BUILDERS = {form.name: form.build for form in _FORMS.values()}


def _record_fields(value: Any) -> dict[str, Any] | None:
    """Returns the constructor's arguments for an attrs instance, a dataclass or a named tuple, and otherwise None."""
    if attrs.has(type(value)):
        return {field.alias: getattr(value, field.name) for field in attrs.fields(type(value)) if field.init}
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else None


def encode(value: Any, types: Mapping[str, type]) -> Any:
    """Returns the value as data that `json.dumps` accepts. Raises DomainError if it could not be restored exactly."""
    kind = type(value)
    if (
        kind in _JSON_TYPES
        or (kind is int and value.bit_length() < _MOST_DECIMAL_BITS)
        or (kind is float and math.isfinite(value))
    ):
        return value
    if kind is tuple:
        is_word = len(value) >= _FEWEST_LETTERS and set(map(type, value)) == {str} and set(map(len, value)) == {1}
        return {"letters": "".join(value)} if is_word else _encoded_items(value, types)
    if kind is dict:
        return {"dict": [[encode(key, types), encode(item, types)] for key, item in value.items()]}
    if kind.__name__ in types and isinstance(value, Enum):
        return {kind.__name__: {"value": encode(value.value, types)}}
    if kind.__name__ in types and (fields := _record_fields(value)) is not None:
        _require_no_other_state(value, fields)
        return {kind.__name__: {key: encode(item, types) for key, item in fields.items()}}
    if form := _FORMS.get(np.generic if isinstance(value, np.generic) else kind):
        parts = _encoded_items(form.parts(value), types)
        return {form.name: sorted(parts, key=repr) if kind in (set, frozenset) else parts}
    raise DomainError(
        f"a model cannot hold a value of type {kind.__name__}; use tuples, dicts, numbers and strings, or a "
        "dataclass, named tuple or enum that upsynth_types lists"
    )


def _require_no_other_state(record: Any, fields: dict[str, Any]) -> None:
    """Raises DomainError if calling the record's constructor with `fields` would not restore its other fields."""
    kind: type = type(record)
    for name in _fields_outside_init(kind):
        if not are_same(getattr(record, name, None), getattr(kind(**fields), name, None)):
            raise DomainError(f"a model cannot hold {kind.__name__}.{name}, which its constructor does not take")


@cache
def _fields_outside_init(kind: type) -> list[str]:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if not field.init]
    return [field.name for field in attrs.fields(kind) if not field.init] if attrs.has(kind) else []


def _encoded_items(items: Iterable[Any], types: Mapping[str, type]) -> list[Any]:
    return [item if type(item) in _JSON_TYPES else encode(item, types) for item in items]


def decode(data: Any, types: Mapping[str, type]) -> Any:
    """Undoes `encode`. Raises KeyError, TypeError or ValueError on anything else."""
    if isinstance(data, list):
        return tuple([decode(item, types) if type(item) in (list, dict) else item for item in data])
    if not isinstance(data, dict):
        return data
    ((name, content),) = data.items()
    # Letters and keys recur, so they are interned to save memory. Python does that for ASCII letters by itself.
    if name == "letters" and isinstance(content, str):
        return tuple(content if content.isascii() else map(sys.intern, content))
    if name == "dict":
        return {
            sys.intern(key) if type(key) is str else decode(key, types): decode(item, types) for key, item in content
        }
    if isinstance(content, dict):
        return types[name](**{key: decode(item, types) for key, item in content.items()})
    return _BUILDERS[name](*[decode(item, types) for item in content])


def readable(value: Any) -> Any:
    """Returns the value as plain JSON data for people and other programs. Unlike `encode`, it loses the types."""
    if isinstance(value, Node):
        return readable((value.rule, *value.args))
    if isinstance(mapping := _record_fields(value) or value, Mapping):
        return {key if isinstance(key, str) else str(key): readable(item) for key, item in mapping.items()}
    if hasattr(value, "tolist"):
        return readable(value.tolist())
    if isinstance(value, tuple | list | set | frozenset):
        return [readable(item) for item in value]
    if isinstance(value, Real) and not isinstance(value, bool):
        if isinstance(value, Integral):
            return int(value)
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, bool | str) else str(value)
