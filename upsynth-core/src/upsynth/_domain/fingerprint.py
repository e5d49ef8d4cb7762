"""Hashes the code and the variables that a domain's grammar, denotation, noise model and input prior can reach.

A proof that a program is the shortest holds for one problem, and a global variable can be part of that problem. The
hashes show whether a worker, or a later process that opens a model, has the same problem as the one that the user set.

The search is breadth-first from those four hooks, through closures, globals and attributes. How far it goes into a
function depends on who wrote it:

- The domain's *author* (the packages that hold the hooks, and anything not installed): its code, closure and globals.
- Another installed library: its code and closure.
- upsynth's core, or a generator such as attrs (`is_trusted`): its name and closure.
- The standard library: its name.
"""

from __future__ import annotations

import dataclasses
import dis
import hashlib
import inspect
import linecache
import re
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cached_property, lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import attrs
import numpy as np

from upsynth._domain.domain import Domain, hooks_of
from upsynth._domain.hookspecs import REQUIRED
from upsynth._domain.references import closure_variables, global_variables, package_of
from upsynth._symbolic.faithful import SCALARS, is_hashed_by_value
from upsynth._symbolic.survey import is_core, is_trusted, nested_code

VariablePath = tuple[str, ...]
"""The names that lead to a variable: its module, a global, and then any attributes and closure variables."""

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
_ADDING_METHODS = {"add", "append", "appendleft", "extend", "insert", "setdefault", "update"}
_MUTATING_METHODS = _ADDING_METHODS | {"clear", "discard", "move_to_end", "pop", "popitem", "popleft", "remove", "sort"}
_NAMED_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD")
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
"""The memory address in a default `repr`, which differs between processes."""
_BY_VALUE = "__main__"
"""The hooks, and the variables of this module, are pickled for a worker, and so cannot differ there. It imports the
other modules anew."""


@lru_cache(8192)
def bytecode(code: CodeType) -> str:
    """Returns a hash of a function's bytecode, which is comparable only within one release of Python."""
    constants = [
        bytecode(constant) if isinstance(constant, CodeType) else _constant_text(constant)
        for constant in code.co_consts
    ]
    return short_digest((code.co_code, code.co_names, constants))


def source(code: CodeType) -> str:
    """Returns a hash of a function's file and line, which is comparable under any Python; or else its `bytecode`."""
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename)
    return short_digest(("".join(lines), code.co_firstlineno)) if lines else bytecode(code)


class Fingerprint:
    """The hash of each variable that the hooks can reach now, in `digests`. `code_text` is `bytecode` or `source`."""

    def __init__(self, domain: Domain, code_text: Callable[[CodeType], str] = bytecode) -> None:
        self.digests: dict[VariablePath, str] = {}
        self._code_text = code_text
        self._authors_code: list[CodeType] = []
        self._seen: dict[int, tuple[VariablePath, Any]] = {}
        """By id, where each object was first met, and the object, which is kept so that its id is not reused."""
        hooks = [vars(hooks_of(plugin.hooks)) for plugin in (domain.plugin, *domain.overrides)]
        self._pending = deque[tuple[VariablePath, Any]](
            ((_BY_VALUE, name, str(i)), own[name]) for i, own in enumerate(hooks) for name in REQUIRED if name in own
        )
        self._packages = {package_of(getattr(hook, "__module__", "")) for _, hook in self._pending}
        while self._pending:
            path, value = self._pending.popleft()
            if path not in self.digests:
                self.digests[path] = short_digest(self._described(value, path))
        self._seen.clear()

    def differences(self, others: Mapping[VariablePath, str]) -> list[str]:
        """Returns the names of the imported variables whose hashes differ from `others`, which are a worker's."""
        paths = (path for path, digest in self.digests.items() if others.get(path, digest) != digest)
        return [".".join(path) for path in paths if path[0] != _BY_VALUE and self._is_constant(path)]

    def total(self) -> str:
        """Returns one hash of all the variables, which does not depend on the names under which files were imported."""
        return short_digest(
            sorted((path[1:], digest) for path, digest in self.digests.items() if self._is_constant(path))
        )

    def _is_constant(self, path: VariablePath) -> bool:
        """Whether the hooks leave a variable unchanged. A cache or a counter may differ, and is not compared.

        This goes by name alone: if any of the hooks' code assigns to `.weight`, no `weight` is compared.
        """
        return self._written.isdisjoint(path[1:])

    @cached_property
    def _written(self) -> set[str]:
        return {name for code in self._authors_code for name in _written_names(code)}

    def _described(self, value: Any, path: VariablePath) -> Any:
        """Returns plain data that describes a value. Any named variable inside it is queued, to get its own hash."""
        if type(value) in SCALARS:
            return hex(value) if type(value) is int else repr(value)  # `repr` refuses a very long int.
        if isinstance(value, tuple):
            return [self._described(item, (*path, str(i))) for i, item in enumerate(value)]
        if isinstance(value, set | frozenset):
            return sorted(_constant_text(member) for member in value)
        if id(value) in self._seen:
            first_path, _ = self._seen[id(value)]
            return "same as", first_path[1:]
        self._seen[id(value)] = path, value
        if isinstance(value, np.ndarray):
            content = self._described(value.tolist(), path) if value.dtype.hasobject else value.tobytes()
            return value.shape, value.dtype.str, content
        if isinstance(value, list | deque | dict):
            return self._described(tuple(value.items() if isinstance(value, dict) else value), path)
        if isinstance(value, FunctionType):
            return self._function(value, path)
        if isinstance(value, type):
            return self._class(value, path)
        if (wrapped := _wrapped(value)) is not None:
            return self._described(wrapped, path)
        if isinstance(value, ModuleType | Enum):
            return value.name if isinstance(value, Enum) else value.__name__
        return self._instance(value, path)

    def _queue(self, path: VariablePath, named: Iterable[tuple[str, Any]]) -> None:
        self._pending += (((*path, name), value) for name, value in named)

    def _function(self, function: FunctionType, path: VariablePath) -> Any:
        """Describes a function, and queues its closure. Only the author's functions have their globals followed."""
        code, namespace = function.__code__, function.__globals__
        module = str(namespace.get("__name__"))
        if _is_standard(module):
            return function.__qualname__
        self._queue(path, closure_variables(function))
        if is_trusted(code, namespace):
            return function.__qualname__
        if self._is_authors(module, code.co_filename):
            for nested in nested_code(code):
                self._authors_code.append(nested)
                for owner, name, value in global_variables(namespace, nested.co_names, self._is_authors):
                    if not isinstance(value, ModuleType):
                        self._pending.append(((owner, name), value))
                self._queue(path, _files_imported_by(nested))
        return self._code_text(code), self._described((function.__defaults__, function.__kwdefaults__), path)

    def _class(self, kind: type, path: VariablePath) -> Any:
        """Describes a class by its name, and queues the members that the author wrote."""
        if issubclass(kind, Enum):
            return [self._described((member.name, member.value), path) for member in kind]
        for base in kind.__mro__:
            if self._is_authors(base.__module__):
                members = ((name, member) for name, member in vars(base).items() if _is_authored(name, member))
                self._queue(path if base is kind else (*path, base.__qualname__), members)
        return kind.__qualname__

    def _instance(self, value: Any, path: VariablePath) -> Any:
        """Describes an object by its class, and queues its fields. A library's object is not opened."""
        kind = type(value)
        if not (kind is SimpleNamespace or is_core(kind.__module__) or self._is_authors(kind.__module__)):
            return _constant_text(value) if is_hashed_by_value(value) else kind.__name__
        if attrs.has(kind):
            names: Iterable[str] = (field.name for field in attrs.fields(kind))
        elif dataclasses.is_dataclass(kind):
            names = (field.name for field in dataclasses.fields(kind))
        else:
            slots = (name for name, _ in inspect.getmembers_static(kind, inspect.ismemberdescriptor))
            names = [name for name in (*getattr(value, "__dict__", ()), *slots) if not _is_cached(kind, name)]
        self._queue(path, ((name, getattr(value, name, None)) for name in names))
        return self._described(kind, (*path, "class"))

    def _is_authors(self, module: str, file: str | None = None) -> bool:
        """Whether a module is in a package of the hooks, or is not installed, like a script or a checkout."""
        if package_of(module) == "upsynth" or _is_standard(module):
            return False
        if package_of(module) in self._packages or module == "__main__":
            return True
        file = file or getattr(sys.modules.get(module), "__file__", None)
        return not str(file).startswith(_LIBRARY_FOLDERS)


def _is_standard(module: str) -> bool:
    return package_of(module) in sys.stdlib_module_names and module != "__main__"


def short_digest(description: Any) -> str:
    """Returns a hash of plain data. Saved models hold these, so it must not change."""
    return hashlib.sha256(repr(description).encode()).hexdigest()[:16]


def _constant_text(value: Any) -> str:
    """Returns a `repr` that is the same in every process."""
    if isinstance(value, frozenset):
        return repr(sorted(map(_constant_text, value)))
    return repr(list(map(_constant_text, value))) if isinstance(value, tuple) else ADDRESS.sub("", repr(value))


def _files_imported_by(code: CodeType) -> list[tuple[str, bytes]]:
    """Returns the modules beside a function's file that it may import as it runs, each with its source."""
    imports = dis.opmap["IMPORT_NAME"] in code.co_code[::2]
    files = (Path(code.co_filename).parent / f"{name}.py" for name in code.co_names if imports)
    return [(file.name, file.read_bytes()) for file in files if file.is_file()]


def _wrapped(value: Any) -> Any:
    """Returns what a method, a partial, a property or a cache calls; None for any other value."""
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return value.fget
    if isinstance(value, cached_property):
        return value.func
    if inspect.isbuiltin(value) and isinstance(value.__self__, dict | list | tuple | set | frozenset | str):
        return value.__name__, value.__self__
    # The static lookup comes first, because a proxy's `__getattr__` could make up an answer.
    return inspect.getattr_static(value, "__wrapped__", None) and value.__wrapped__


def _is_authored(name: str, member: Any) -> bool:
    """Whether a class's member is the author's work, and not Python's or that of attrs or dataclasses."""
    function = getattr(member, "__func__", member)
    if name == "__getattr__":  # Even if attrs wrote it, its closure holds the author's cached properties.
        return True
    if isinstance(function, FunctionType):
        return not is_trusted(function.__code__, function.__globals__) and not name.startswith("__annotate")
    return not name.startswith("__") and not inspect.ismemberdescriptor(member)


def _is_cached(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), cached_property)


@lru_cache(8192)
def _written_names(code: CodeType) -> frozenset[str]:
    """Returns the globals, closure variables and attributes that some code assigns to or changes in place.

    It finds `name = ...`, `name[key] = ...` and `name.append(...)` in the bytecode. Constructors do not count.
    """
    if code.co_name in ("__init__", "__post_init__", "__attrs_post_init__"):
        return frozenset()
    names: set[str] = set()
    # The store in `a.b[key] = value` has the source position of `a`, as the loads of `a` and `b` do. It writes to `b`.
    last_load_at: dict[Any, str] = {}
    just_loaded = None
    for instruction in dis.get_instructions(code):
        operation, name = instruction.opname, instruction.argval
        position = instruction.positions and (instruction.positions.lineno, instruction.positions.col_offset)
        if operation in ("STORE_GLOBAL", "STORE_ATTR") or (operation == "STORE_DEREF" and name in code.co_freevars):
            names.add(name)
        elif operation == "STORE_SUBSCR" and position in last_load_at:
            names.add(last_load_at[position])
        elif operation in _NAMED_LOADS:
            last_load_at[position] = name
            if name in _MUTATING_METHODS and just_loaded:
                names.add(just_loaded)
        just_loaded = name if operation in _NAMED_LOADS else None
    return frozenset(names)
