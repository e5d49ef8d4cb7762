"""Static analysis of a domain's hooks, to find out whether they can safely be given a solver's terms.

A term stands for a value that the solver has yet to choose. An operation is *faithful* if it means the same on a term
as on that value, and `faithful` lists those that are known to be. Any other instruction is a *hazard*.

The survey starts from the hooks and the observations, and follows closures, containers, globals and class members to
all the code that they can reach. If that code has no hazard, the hooks run at full speed. Otherwise `watching` traces
them. An unfaithful callable that is stored in data, such as `{"test": np.isscalar}`, is reported instead, since it
could be called without the tracer noticing.
"""

from __future__ import annotations

import builtins
import gc
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from upsynth._symbolic import faithful
from upsynth._symbolic.bytecode import Hazard, Instruction, analyse
from upsynth._symbolic.terms import Pool, Term

LARGE_TABLE = 100
"""A container of the hooks' with more items is a table of data, which is read once and then taken to hold no term."""

shielding_code: set[CodeType] = set()
"""The code of wrappers such as `tabulated`'s, which give the function inside only plain values."""

_LEAVES = (Term, Pool, type, ModuleType, CodeType, FrameType)
_SCALARS_AND_TUPLE = faithful.SCALARS | {tuple}
_SUBPROGRAM_MODULES = ("upsynth._engines.", "upsynth._objective.running", "upsynth._libraries.")
"""The functions and objects of these modules are those that a meaning gets for its subprograms and `Repeat`s."""


def referents(value: Any) -> Sequence[Any]:
    """Returns the objects that a value holds directly, or nothing if they are all scalars or tuples of scalars.

    A function holds its closure and its defaults, but not its globals. A cache holds only its function.
    """
    if (kind := type(value)) not in faithful.CONTAINERS:
        if kind is FunctionType:
            return value.__closure__, value.__defaults__, value.__kwdefaults__
        if isinstance(value, np.ndarray):
            return value.ravel().tolist() if value.dtype.hasobject else ()
        if isinstance(value, _LEAVES):
            return ()
        if kind is faithful.CACHE:
            return (value.__wrapped__,)
    parts = gc.get_referents(value)
    if _SCALARS_AND_TUPLE.issuperset(map(type, parts)):  # This passes over a list of points without a loop in Python.
        return () if faithful.SCALARS.issuperset(map(type, gc.get_referents(*parts))) else parts
    return parts


def contents(roots: Iterable[Any], descend: Callable[[Any], bool]) -> Iterator[Any]:
    """Yields the roots and their `referents` at any depth, once each, opening only what `descend` accepts."""
    pending, seen = list(roots), {}
    while pending:
        value = pending.pop()
        if type(value) not in faithful.SCALARS and id(value) not in seen:
            seen[id(value)] = value
            yield value
            if descend(value):
                pending += referents(value)


def is_core(module_name: object) -> bool:
    return str(module_name).startswith("upsynth.")


def is_trusted(code: CodeType, namespace: dict[str, Any]) -> bool:
    """Whether code with these globals is the core's, or a method that attrs, dataclasses or namedtuple generated."""
    module = str(namespace.get("__name__"))
    return (
        is_core(module)
        or module.startswith(("attr._make", "namedtuple_"))
        or code.co_filename.startswith("<attrs ")
        or code.co_qualname.startswith(("__create_fn__.", "namedtuple.", "_recursive_repr.", "recursive_repr."))
        or (module == "functools" and code.co_qualname.startswith("cached_property."))
        or (module == "dataclasses" and code.co_name.startswith("_dataclass_"))
    )


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yields the code, and that of the functions and comprehensions defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class Survey:
    """What has been read so far of one problem's hooks and data.

    While `needs_tracing` is false, all the code that they can reach is faithful. Attributes are judged by name alone,
    since the type of the object that they are loaded from is not known before the code runs.
    """

    def __init__(self) -> None:
        self.needs_tracing = False
        self._python_attributes: set[str] = set()
        """The names that allowed modules, and classes written in Python, define."""
        self._unsafe_attributes: set[str] = set()
        """The names that may lead to an unfaithful callable."""
        self._used_attributes: set[str] = set()
        self._unread_members: defaultdict[str, list[Any]] = defaultdict(list)
        """By name, the members of classes that no code has used yet."""
        self._unread_functions: list[FunctionType] = []
        self._safe_values: dict[int, Any] = {}
        """By id, the values that hold no unfaithful callable. They are kept, so that their ids are not reused."""
        self._table_ids: set[int] = set()
        """The ids of those that are containers of more than `LARGE_TABLE` items."""
        self._hazards: dict[tuple[CodeType, int], dict[int, Hazard]] = {}

    def include(self, roots: Iterable[Any]) -> Any:
        """Reads more data, and the code that it leads to. Returns an unfaithful callable that it holds, or None."""
        unfaithful = self._find_unfaithful(roots)
        self._read_used_members()
        while self._unread_functions and not self.needs_tracing:
            function = self._unread_functions.pop()
            for code in nested_code(function.__code__):
                hazards = self.hazards(code, function.__globals__).values()
                # Until tracing is needed, every attribute of every type that has been seen is faithful.
                self.needs_tracing |= any(hazard.attribute is None for hazard in hazards)
        self._unread_functions.clear()  # The tracer reads each function when it is called.
        return unfaithful

    def include_classes_in(self, roots: Iterable[Any]) -> None:
        """Reads the class of each object in some data, to learn the names of its attributes."""
        found = contents(roots, lambda value: self._may_hold_term(value) and not _gives_terms(value))
        for kind in set(map(type, found)):
            self._unsafe_attributes.update(name for base in faithful.unlisted_bases(kind) for name in vars(base))
            self.include([kind])

    def is_safe_attribute(self, name: str) -> bool:
        return name in faithful.ATTRIBUTES or (name in self._python_attributes and name not in self._unsafe_attributes)

    def reaches_term(self, roots: Iterable[Any]) -> bool:
        """Whether some data holds a term, or a subprogram that could return one."""
        return any(map(_gives_terms, contents(roots, self._may_hold_term)))

    def _may_hold_term(self, value: Any) -> bool:
        return id(value) not in self._table_ids

    def hazards(self, code: CodeType, namespace: dict[str, Any]) -> dict[int, Hazard]:
        """Returns the hazards, by offset, of code whose globals are `namespace`. It also reads the globals used."""
        key = code, id(namespace)
        if key not in self._hazards:
            analysis = analyse(code)
            self._safe_values[id(namespace)] = namespace
            self._python_attributes |= analysis.stored_attributes
            self._used_attributes |= analysis.loaded_attributes
            self._read_used_members()
            hazards = self._hazards[key] = dict(analysis.hazards)
            for dotted_name in analysis.dotted_names:
                self._judge_global(dotted_name, namespace, hazards)
            self._read_used_members()
        return self._hazards[key]

    def _judge_global(
        self, dotted_name: Sequence[Instruction], namespace: dict[str, Any], hazards: dict[int, Hazard]
    ) -> None:
        """Follows a name such as `np.linalg.norm` through its modules, and adds a hazard if its value is unfaithful.

        The attributes of those modules are thereby judged too, so their own hazards are removed.
        """
        load, *attributes = dotted_name
        path = load.argument
        value = namespace[path] if path in namespace else getattr(builtins, path, None)
        for attribute in attributes:
            if not isinstance(value, ModuleType):
                break
            path, value = f"{path}.{attribute.argument}", getattr(value, attribute.argument, None)
            for offset in attribute.offsets:
                hazards.pop(offset, None)
        if self._find_unfaithful([value]) is not None:
            hazards.update(dict.fromkeys(load.offsets, Hazard(f"`{path}`")))

    def _read_used_members(self) -> None:
        """Reads the class members whose names the code uses. One that is unfaithful makes only its name unsafe."""
        while names := self._used_attributes.intersection(self._unread_members):
            for name in names:
                if self._find_unfaithful(self._unread_members.pop(name)) is not None:
                    self.needs_tracing = True
                    self._unsafe_attributes.add(name)

    def _find_unfaithful(self, roots: Iterable[Any]) -> Any:
        """Returns the first unfaithful callable in some data and its closures, or None. Functions are only queued."""
        pending, visited = list(roots), {}
        while pending:
            value = pending.pop()
            if type(value) in faithful.SCALARS or id(value) in self._safe_values or id(value) in visited:
                continue
            visited[id(value)] = value
            if type(value) in faithful.CONTAINERS:
                if len(value) > LARGE_TABLE:
                    self._table_ids.add(id(value))
                pending += referents(value)
            elif _is_unfaithful(value):
                self._table_ids.difference_update(visited)
                return value
            else:
                pending += self._read(value)
        self._safe_values |= visited
        return None

    def _read(self, value: Any) -> Sequence[Any]:
        """Records what one value means for tracing and for attributes, and returns the parts of it to read next."""
        if isinstance(value, ModuleType):
            self._python_attributes.update(dir(value))
            return ()
        if isinstance(value, type):
            return self._read_class(value)
        if type(value) is FunctionType:
            return self._read_function(value)
        if type(value) is cached_property:
            return [value.func]
        if isinstance(value, Term | Pool) or (callable(value) and faithful.is_faithful_callable(value)):
            return [part for part in referents(value) if not isinstance(part, ModuleType)]
        return self._read_instance(value)

    def _read_instance(self, value: Any) -> Sequence[Any]:
        """An instance of an unlisted class written in C, such as an array, needs tracing. Its methods are unsafe."""
        self._python_attributes.update(name for name in getattr(value, "__dict__", ()) if isinstance(name, str))
        kind: type = type(value)
        parts = [part for part in referents(value) if part is not kind]
        if bases := faithful.unlisted_bases(kind):
            self.needs_tracing = True
            self._unsafe_attributes.update(name for base in bases for name in vars(base))
            return parts if isinstance(value, np.ndarray) or hasattr(value, "__dict__") else ()
        return [kind, *parts]

    def _read_function(self, function: FunctionType) -> Sequence[Any]:
        """Returns what a function holds, and queues its code unless that is trusted or never gets a term."""
        if function.__code__ in shielding_code:
            return ()
        if is_core(function.__globals__.get("__name__")):
            return referents(function)
        if is_trusted(function.__code__, function.__globals__):
            # attrs keeps a class's cached properties in the closure of a method that it writes.
            inside = contents(referents(function), lambda part: type(part) is not FunctionType)
            return [part for part in inside if type(part) is FunctionType]
        self._unread_functions.append(function)
        return referents(function)

    def _read_class(self, kind: type) -> Sequence[Any]:
        """Learns a class's attributes, and returns its bases. Its members are read once some code names them."""
        if kind in faithful.TYPES or kind.__module__ == "builtins":
            return ()
        attrs_fields = getattr(kind, "__attrs_attrs__", ())
        dataclass_fields = getattr(kind, "__dataclass_fields__", ())
        self._python_attributes.update(vars(kind), dataclass_fields, (field.name for field in attrs_fields))
        if is_core(kind.__module__):
            return kind.__bases__
        has_metaclass = type(kind) is not type
        self.needs_tracing |= has_metaclass or any(map(_runs_unseen_code, attrs_fields))
        for name, member in vars(kind).items():
            if _is_field(member):
                continue
            if not name.startswith("__"):
                self._unread_members[name].append(member)
            elif not self.needs_tracing and callable(getattr(member, "__func__", member)):
                # Python calls special methods without naming them. A tracer sees those calls for itself.
                self._unread_members[name].append(member)
                self._used_attributes.add(name)
        return kind.__bases__


def _is_unfaithful(value: Any) -> bool:
    """Whether a value is a module, class or callable that is not on the allow-list, and has no Python code to read."""
    if isinstance(value, ModuleType):
        return value.__name__ not in faithful.MODULES
    if isinstance(value, type):
        return bool(faithful.unlisted_bases(value))
    if type(value) is FunctionType or not callable(value):
        return False
    return not isinstance(type(value).__call__, FunctionType) and not faithful.is_faithful_callable(value)


def _gives_terms(value: Any) -> bool:
    """Whether a value is a term, or a subprogram or `Repeat` as the core passes them to a meaning."""
    kind: type = type(value)
    if kind is FunctionType:
        return str(value.__module__).startswith(_SUBPROGRAM_MODULES)
    return _instances_give_terms(kind)


@lru_cache(1024)
def _instances_give_terms(kind: type) -> bool:
    is_subprogram = str(kind.__module__).startswith(_SUBPROGRAM_MODULES) and not issubclass(kind, dict)
    return is_subprogram or issubclass(kind, Term | Pool)


def _runs_unseen_code(field: Any) -> bool:
    """Whether the `__init__` that attrs writes calls a function of the author's on this field or on the record."""
    return bool(field.validator or field.converter or getattr(field.default, "takes_self", False))


def _is_field(member: object) -> bool:
    """Whether a class member is the descriptor of a slot or of a named tuple's item."""
    return type(member).__name__ in ("member_descriptor", "getset_descriptor", "_tuplegetter")
