"""A domain's values as JSON. Decoding builds only built-in containers and the classes that the domain lists."""

from __future__ import annotations

import base64
import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import attrs

from upsynth._errors import DomainError
from upsynth._language.programs import Node

_BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "dict": dict,
    "frozenset": frozenset,
    "float": lambda items: float(*items),
    "complex": lambda items: complex(*items),
    "bytes": lambda items: base64.b64decode(*items),
    "node": lambda items: Node(*items),
}


def _fields(value: Any) -> dict[str, Any] | None:
    if attrs.has(type(value)):
        return {field.alias: getattr(value, field.name) for field in attrs.fields(type(value)) if field.init}
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else None


def encode(value: Any, types: Mapping[str, type]) -> Any:
    """A tuple is an array. Anything else that JSON lacks is an object of one key, which names its type."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else {"float": [str(float(value))]}
    if type(value) is tuple:
        return [encode(item, types) for item in value]
    name = type(value).__name__
    if name in types and (fields := _fields(value)) is not None:
        return {name: {key: encode(item, types) for key, item in fields.items()}}
    match value:
        case Node():
            return {"node": encode((value.rule, *value.args), types)}
        case Mapping():
            return {"dict": encode(tuple(value.items()), types)}
        case list():
            return {"list": encode(tuple(value), types)}
        case frozenset():
            return {"frozenset": sorted(encode(tuple(value), types), key=repr)}
        case complex():
            return {"complex": encode((value.real, value.imag), types)}
        case bytes():
            return {"bytes": [base64.b64encode(value).decode()]}
    raise DomainError(
        f"a model cannot hold a value of type {name}; use tuples, dicts, numbers and strings, or an attrs class or "
        "named tuple that upsynth_types lists"
    )


def decode(data: Any, types: Mapping[str, type]) -> Any:
    """Undoes `encode`. Raises KeyError, TypeError or ValueError on anything else."""
    if isinstance(data, list):
        return tuple(decode(item, types) for item in data)
    if not isinstance(data, dict):
        return data
    ((name, content),) = data.items()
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
