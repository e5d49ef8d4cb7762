"""A domain's values as JSON. Decoding builds only built-in containers and the classes that the domain lists."""

from __future__ import annotations

import base64
import dataclasses
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import attrs
import numpy as np

from upsynth._errors import DomainError
from upsynth._language.programs import Node

_AS_IS = {str, int, bool, type(None)}
_FEWEST_LETTERS = 4
"""A tuple of so many single characters is shorter as a string."""
_BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "frozenset": frozenset,
    "set": set,
    "array": lambda items: np.array(items[0], dtype=items[1]).reshape(items[2]),
    "float": lambda items: float(*items),
    "complex": lambda items: complex(*items),
    "bytes": lambda items: base64.b64decode(*items),
    "node": lambda items: Node(*items),
}


def _fields(value: Any) -> dict[str, Any] | None:
    if attrs.has(type(value)):
        return {field.alias: getattr(value, field.name) for field in attrs.fields(type(value)) if field.init}
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else None


def encode(value: Any, types: Mapping[str, type]) -> Any:
    """A tuple is an array, unless it spells a word. Anything else that JSON lacks is an object keyed by its type."""
    kind = type(value)
    if kind is tuple:
        if len(value) >= _FEWEST_LETTERS and set(map(type, value)) == {str} and set(map(len, value)) == {1}:
            return {"letters": "".join(value)}
        return _each(value, types)
    if kind in _AS_IS or isinstance(value, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is dict:
        return {"dict": [[encode(key, types), encode(item, types)] for key, item in value.items()]}
    if kind.__name__ in types and (fields := _fields(value)) is not None:
        return {kind.__name__: {key: encode(item, types) for key, item in fields.items()}}
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else {"float": [str(float(value))]}
    match value:
        case Node():
            return {"node": _each((value.rule, *value.args), types)}
        case Mapping():
            return encode(dict(value), types)
        case list():
            return {"list": _each(value, types)}
        case np.ndarray() if value.dtype.kind in "biuf":
            return {"array": encode((value.ravel().tolist(), value.dtype.name, value.shape), types)}
        case np.bool_():
            return bool(value)
        case frozenset() | set():
            return {"set" if isinstance(value, set) else "frozenset": sorted(_each(value, types), key=repr)}
        case complex():
            return {"complex": encode((value.real, value.imag), types)}
        case bytes():
            return {"bytes": [base64.b64encode(value).decode()]}
    raise DomainError(
        f"a model cannot hold a value of type {kind.__name__}; use tuples, dicts, numbers and strings, or a "
        "dataclass or named tuple that upsynth_types lists"
    )


def _each(items: Iterable[Any], types: Mapping[str, type]) -> list[Any]:
    return [item if type(item) in _AS_IS else encode(item, types) for item in items]


def decode(data: Any, types: Mapping[str, type]) -> Any:
    """Undoes `encode`. Raises KeyError, TypeError or ValueError on anything else."""
    if isinstance(data, list):
        return tuple([decode(item, types) if type(item) in (list, dict) else item for item in data])
    if not isinstance(data, dict):
        return data
    ((name, content),) = data.items()
    if name == "letters" and isinstance(content, str):  # Python keeps one copy of each ASCII letter by itself.
        return tuple(content if content.isascii() else map(sys.intern, content))
    if name == "dict":
        return {
            sys.intern(key) if type(key) is str else decode(key, types): decode(item, types) for key, item in content
        }
    if isinstance(content, dict):
        return types[name](**{key: decode(item, types) for key, item in content.items()})
    return _BUILDERS[name]([decode(item, types) for item in content])


def readable(value: Any) -> Any:
    """Plain JSON for people and other programs. It does not keep types."""
    if isinstance(value, Node):
        return readable((value.rule, *value.args))
    if isinstance(mapping := _fields(value) or value, Mapping):
        return {key if isinstance(key, str) else str(key): readable(item) for key, item in mapping.items()}
    if hasattr(value, "tolist"):
        return readable(value.tolist())
    if isinstance(value, tuple | list | set | frozenset):
        return [readable(item) for item in value]
    if isinstance(value, Real) and not isinstance(value, bool):
        return encode(value, {}) if math.isfinite(value) else None
    return value if value is None or isinstance(value, bool | str) else str(value)
