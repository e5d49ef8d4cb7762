"""Reads the hooks' code and data before they run, for anything that is not on the allow-list in `faithful`."""

from __future__ import annotations

import dis
import gc
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from upsynth._symbolic import faithful
from upsynth._symbolic.terms import Pool, Term

LARGE = 100
"""A container of the hooks' with more items is a table of data, which is read once and then taken to hold no term."""

shields: set[CodeType] = set()
"""The code of wrappers such as `tabulated`'s, which give the function inside only plain values."""

_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_VARIABLE_LOADS = ("LOAD_FAST", "LOAD_DEREF")
_CONSTANT_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT")
_LOOKUPS = ("LOAD_ATTR", "BINARY_SUBSCR", "BINARY_OP")
_STATEMENTS = {"IMPORT_NAME": "`import`", "PUSH_EXC_INFO": "`except`", "STORE_GLOBAL": "`global`"}
_LEAVES = (Term, Pool, type, ModuleType, CodeType, FrameType)


class Site(NamedTuple):
    """An instruction that must not run in a function that can reach a term.

    It is harmless after all if its `attribute` is by then known, or if its `operands`, given by name, hold no term.
    """

    description: str
    attribute: str | None = None
    operands: tuple[str, ...] | None = None


def parts_of(value: Any) -> Sequence[Any]:
    """What a value holds directly. A function holds its closure and its defaults, and a cache only its function."""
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
    return () if faithful.SCALARS.issuperset(map(type, parts)) else parts


def contents(roots: Iterable[Any], descend: Callable[[Any], bool]) -> Iterator[Any]:
    """Each of the roots and all that they hold, once, except for scalars and what `descend` refuses to open."""
    pending, seen = list(roots), {}
    while pending:
        value = pending.pop()
        if type(value) not in faithful.SCALARS and id(value) not in seen:
            seen[id(value)] = value
            yield value
            if descend(value):
                pending += parts_of(value)


def is_core(module_name: object) -> bool:
    return str(module_name).startswith("upsynth.")


def is_trusted(code: CodeType, namespace: dict[str, Any]) -> bool:
    """Whether it is the core's, or a method that attrs, dataclasses or namedtuple writes for a record."""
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
    """The code, and that of the functions and comprehensions defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class Survey:
    """What has been read so far of one objective's hooks and data.

    While `needs_tracing` is false, all the code that they can reach is faithful, and can run on terms unwatched.
    """

    def __init__(self) -> None:
        self.needs_tracing = False
        self._attributes, self._unknown_attributes = set[str](), set[str]()
        """The names that classes written in Python define, and those that may lead to an unfaithful callable."""
        self._read: dict[int, Any] = {}
        """By id, the values that hold no unfaithful callable. They are kept, so that the ids stay theirs."""
        self._tables: set[int] = set()
        """The ids of the containers among those that are `LARGE`."""
        self._unread_functions: list[FunctionType] = []
        self._used_attributes: set[str] = set()
        self._members: defaultdict[str, list[Any]] = defaultdict(list)
        """By name, the members of classes that have not been read, because no code has used that name."""
        self._sites: dict[tuple[CodeType, int], dict[int, Site]] = {}

    def include(self, roots: Iterable[Any]) -> Any:
        """Reads more data, and the code that it leads to. Returns a callable in it that is not faithful, or None."""
        unknown = self._unfaithful_callable(roots)
        while self._unread_functions and not self.needs_tracing:
            function = self._unread_functions.pop()
            for code in nested_code(function.__code__):
                sites = self.sites(code, function.__globals__).values()
                # Every attribute is faithful on the types that have been seen.
                self.needs_tracing |= any(site.attribute is None for site in sites)
        self._unread_functions.clear()
        return unknown

    def include_classes_in(self, roots: Iterable[Any]) -> None:
        """Reads the class of each object in some data, to learn the names of its attributes."""
        found = contents(roots, lambda value: self._may_hold_term(value) and not _gives_terms(value))
        for kind in set(map(type, found)):
            self._unknown_attributes.update(name for base in faithful.unlisted_bases(kind) for name in vars(base))
            self.include([kind])

    def knows_attribute(self, name: str) -> bool:
        return name in faithful.ATTRIBUTES or (name in self._attributes and name not in self._unknown_attributes)

    def reaches_term(self, roots: Iterable[Any]) -> bool:
        return any(map(_gives_terms, contents(roots, self._may_hold_term)))

    def _may_hold_term(self, value: Any) -> bool:
        return id(value) not in self._tables

    def sites(self, code: CodeType, namespace: dict[str, Any]) -> dict[int, Site]:
        """The instructions of some code that are not known to be faithful, by offset. `namespace` has its globals."""
        key = code, id(namespace)
        if key not in self._sites:
            self._read[id(namespace)] = namespace
            self._attributes.update(step.argval for step in _listing(code) if step.opname == "STORE_ATTR")
            self._used_attributes.update(step.argval for step in _listing(code) if step.opname in _ATTRIBUTE_LOADS)
            self._read_members()
            found = self._sites[key] = {}
            for offset, site in self._find_sites(_listing(code), namespace):
                found[offset] = site
                while offset and code.co_code[offset - 2] == dis.EXTENDED_ARG:  # A tracer hears only of the prefix.
                    offset -= 2
                    found[offset] = site
        return self._sites[key]

    def _find_sites(self, listing: Sequence[dis.Instruction], namespace: dict[str, Any]) -> Iterator[tuple[int, Site]]:
        resolved = 0  # The instructions before this one were part of a name such as `np.linalg.norm`.
        for i, step in enumerate(listing):
            if step.opname == "LOAD_GLOBAL":
                path, value = _global_at(listing[i:], namespace)
                resolved = i + len(path)
                if self._unfaithful_callable([value]) is not None:
                    yield step.offset, Site(f"`{'.'.join(path)}`")
            elif step.opname in _ATTRIBUTE_LOADS:
                if i >= resolved and step.argval not in faithful.ATTRIBUTES:
                    is_special = step.argval.startswith("__") and step.argval.endswith("__")
                    yield step.offset, Site(f"`.{step.argval}`", None if is_special else step.argval)
            elif step.opname == "IS_OP" or step.opname.endswith("_NONE"):
                # Python 3.14 itself tests whether `tuple`, `all` or `any` is the built-in one.
                if listing[i - 1].opname != "LOAD_COMMON_CONSTANT":
                    yield step.offset, Site("`is`", operands=_operands(listing[: i + 1]))
            elif step.opname not in faithful.INSTRUCTIONS:
                described = "`match`" if step.opname.startswith("MATCH_") else f"the instruction {step.opname}"
                yield step.offset, Site(_STATEMENTS.get(step.opname, described))

    def _unfaithful_callable(self, roots: Iterable[Any]) -> Any:
        """Returns the first one in some data, or None. One in a class's member only makes that name unknown."""
        unknown = self._walk(roots)
        self._read_members()
        return unknown

    def _read_members(self) -> None:
        """Reads those members of classes whose names the code has used."""
        while names := self._used_attributes.intersection(self._members):
            for name in names:
                if self._walk(self._members.pop(name)) is not None:
                    self.needs_tracing = True
                    self._unknown_attributes.add(name)

    def _walk(self, roots: Iterable[Any]) -> Any:
        """Goes through data and closures, but not the globals that functions use, to an unfaithful callable."""
        pending, fresh = list(roots), {}
        while pending:
            value = pending.pop()
            if type(value) in faithful.SCALARS or id(value) in self._read or id(value) in fresh:
                continue
            fresh[id(value)] = value
            if type(value) in faithful.CONTAINERS:
                self._tables.update([id(value)] * (len(value) > LARGE))
                pending += parts_of(value)
            elif self._is_unfaithful(value):
                self._tables.difference_update(fresh)
                return value
            else:
                pending += self._opened(value)
        self._read |= fresh
        return None

    def _is_unfaithful(self, value: Any) -> bool:
        if isinstance(value, ModuleType):
            return value.__name__ not in faithful.MODULES
        if isinstance(value, type):
            return bool(faithful.unlisted_bases(value))
        if type(value) is FunctionType or not callable(value):
            return False
        return not isinstance(type(value).__call__, FunctionType) and not faithful.is_faithful_callable(value)

    def _opened(self, value: Any) -> Sequence[Any]:
        """Notes what a value means for tracing and for attributes, and returns the parts of it to read next."""
        if isinstance(value, ModuleType):
            self._attributes.update(dir(value))
            return ()
        if isinstance(value, type):
            if value in faithful.TYPES or value.__module__ == "builtins":
                return ()
            self._note_members(value)
            return value.__bases__
        if type(value) is FunctionType:
            return self._closure(value)
        if type(value) is cached_property:
            return [value.func]
        if isinstance(value, Term | Pool) or (callable(value) and faithful.is_faithful_callable(value)):
            return [part for part in parts_of(value) if not isinstance(part, ModuleType)]
        self._attributes.update(name for name in getattr(value, "__dict__", ()) if isinstance(name, str))
        kind: type = type(value)
        parts = [part for part in parts_of(value) if part is not kind]
        if bases := faithful.unlisted_bases(kind):
            self.needs_tracing = True
            self._unknown_attributes.update(name for base in bases for name in vars(base))
            return parts if isinstance(value, np.ndarray) or hasattr(value, "__dict__") else ()
        return [kind, *parts]

    def _closure(self, function: FunctionType) -> Sequence[Any]:
        """Returns the parts of a function to read, and queues its code unless that is trusted or gets no terms."""
        if function.__code__ in shields:
            return ()
        if is_core(function.__globals__.get("__name__")):
            return parts_of(function)
        if is_trusted(function.__code__, function.__globals__):
            # attrs keeps a class's cached properties in the closure of a method that it writes.
            inside = contents(parts_of(function), lambda part: type(part) is not FunctionType)
            return [part for part in inside if type(part) is FunctionType]
        self._unread_functions.append(function)
        return parts_of(function)

    def _note_members(self, kind: type) -> None:
        """Learns a class's attributes, and sets its members aside to be read once some code names them."""
        fields = getattr(kind, "__attrs_attrs__", ())
        self._attributes.update(vars(kind), getattr(kind, "__dataclass_fields__", ()), (field.name for field in fields))
        if is_core(kind.__module__):
            return
        self.needs_tracing |= type(kind) is not type or any(map(_runs_unseen_code, fields))
        for name, member in vars(kind).items():
            if _is_field(member):
                continue
            if not name.startswith("__"):
                self._members[name].append(member)
            elif not self.needs_tracing and callable(getattr(member, "__func__", member)):
                # Python calls special methods without naming them. A tracer sees those calls for itself.
                self._members[name].append(member)
                self._used_attributes.add(name)


def _gives_terms(value: Any) -> bool:
    """Whether it is a term, or a subprogram or `Repeat` as the core passes them to a meaning."""
    kind: type = type(value)
    return _is_subprogram(value.__module__) if kind is FunctionType else _is_term_or_subprogram(kind)


@lru_cache(1024)
def _is_term_or_subprogram(kind: type) -> bool:
    return issubclass(kind, Term | Pool) or (_is_subprogram(kind.__module__) and not issubclass(kind, dict))


def _is_subprogram(module_name: object) -> bool:
    """Whether the functions and objects of a module are those that stand for parts of a program."""
    return str(module_name).startswith(("upsynth._engines.", "upsynth._objective.running", "upsynth._libraries."))


def _runs_unseen_code(field: Any) -> bool:
    """Whether the `__init__` that attrs writes calls a function of the author's on this field or on the record."""
    return bool(field.validator or field.converter or getattr(field.default, "takes_self", False))


def _is_field(member: object) -> bool:
    """Whether it is the descriptor of a slot or of a named tuple's item."""
    return type(member).__name__ in ("member_descriptor", "getset_descriptor", "_tuplegetter")


@lru_cache(4096)
def _listing(code: CodeType) -> list[dis.Instruction]:
    """The instructions without their prefixes. One counts as a jump's target if its prefix is."""
    listing, is_target = [], False
    for step in dis.get_instructions(code):
        is_target |= step.is_jump_target
        if step.opcode != dis.EXTENDED_ARG:
            listing += [_JOIN._replace(offset=step.offset), step] if is_target else [step]
            is_target = False
    return listing


_JOIN = next(dis.get_instructions(lambda: None))._replace(opname="NOP", argval="join")
"""Stands in a listing before each instruction that a jump leads to."""


def _global_at(listing: Sequence[dis.Instruction], namespace: dict[str, Any]) -> tuple[list[str], Any]:
    """What the first instruction loads, followed through modules, as in `np.linalg.norm`; and the names on the way."""
    name = listing[0].argval
    path, value = [name], namespace[name] if name in namespace else getattr(sys.modules["builtins"], name, None)
    for step in takewhile(lambda step: step.opname in _ATTRIBUTE_LOADS, listing[1:]):
        if not isinstance(value, ModuleType):
            break
        path.append(step.argval)
        value = getattr(value, step.argval, None)
    return path, value


def _operands(listing: Sequence[dis.Instruction]) -> tuple[str, ...] | None:
    """The variables that the last instruction's operands are looked up in; None if they are computed in other ways."""
    names: list[str] = []
    missing = 2 if listing[-1].opname == "IS_OP" else 1
    for step in listing[-2::-1]:
        if step.opname.startswith((*_VARIABLE_LOADS, "LOAD_GLOBAL")):
            names += step.argval if isinstance(step.argval, tuple) else [step.argval]
        elif step.opname not in (*_CONSTANT_LOADS, *_LOOKUPS):
            return None
        missing -= dis.stack_effect(step.opcode, step.arg)
        if missing <= 0 and step.opname not in _LOOKUPS:
            return tuple(names)
    return None
