"""The allow-list of Python's instructions, types and functions that may be applied to a solver's term.

A term stands for a value that the solver has yet to choose. An operation is *faithful* if it cannot give a result for
the term that it would not give for that value. `x + 1` is faithful, since it calls a special method, which a term
either implements or raises in. `isinstance(x, str)` is not, since it answers without asking the term.

Each entry here either passes its operands on unseen, or reaches them only through special methods and lets errors
through. Whatever is not listed is assumed to be unfaithful. `survey` and `watching` enforce the list.
"""

from __future__ import annotations

import builtins
import cmath
import collections
import functools
import inspect
import itertools
import math
import operator
import sys
import types
import typing
from typing import Any

TESTED_PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))
"""The releases of CPython whose instructions and built-in functions have been compared with these lists."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


INSTRUCTIONS = _names(
    """
    BINARY_OP BINARY_SLICE BINARY_SUBSCR COMPARE_OP CONTAINS_OP TO_BOOL
    UNARY_INVERT UNARY_NEGATIVE UNARY_NOT UNARY_POSITIVE
    BUILD_CONST_KEY_MAP BUILD_LIST BUILD_MAP BUILD_SET BUILD_SLICE BUILD_STRING BUILD_TUPLE
    DICT_MERGE DICT_UPDATE LIST_APPEND LIST_EXTEND LIST_TO_TUPLE MAP_ADD SET_ADD SET_UPDATE
    UNPACK_EX UNPACK_SEQUENCE CONVERT_VALUE FORMAT_SIMPLE FORMAT_VALUE FORMAT_WITH_SPEC
    CALL CALL_FUNCTION_EX CALL_INTRINSIC_1 CALL_KW KW_NAMES PRECALL PUSH_NULL
    COPY_FREE_VARS MAKE_CELL MAKE_FUNCTION SET_FUNCTION_ATTRIBUTE
    CACHE COPY EXTENDED_ARG NOP NOT_TAKEN POP_TOP RESUME SWAP
    CLEANUP_THROW END_FOR END_SEND FOR_ITER GET_ITER GET_YIELD_FROM_ITER POP_ITER RETURN_GENERATOR SEND YIELD_VALUE
    JUMP_BACKWARD JUMP_BACKWARD_NO_INTERRUPT JUMP_FORWARD JUMP_IF_FALSE_OR_POP JUMP_IF_TRUE_OR_POP
    POP_JUMP_BACKWARD_IF_FALSE POP_JUMP_BACKWARD_IF_TRUE POP_JUMP_FORWARD_IF_FALSE POP_JUMP_FORWARD_IF_TRUE
    POP_JUMP_IF_FALSE POP_JUMP_IF_TRUE RAISE_VARARGS RERAISE RETURN_CONST RETURN_VALUE
    LOAD_ASSERTION_ERROR LOAD_CLOSURE LOAD_COMMON_CONSTANT LOAD_CONST LOAD_DEREF LOAD_SMALL_INT
    LOAD_FAST LOAD_FAST_AND_CLEAR LOAD_FAST_BORROW LOAD_FAST_BORROW_LOAD_FAST_BORROW LOAD_FAST_CHECK LOAD_FAST_LOAD_FAST
    STORE_ATTR STORE_DEREF STORE_FAST STORE_FAST_LOAD_FAST STORE_FAST_STORE_FAST STORE_SLICE STORE_SUBSCR
    DELETE_ATTR DELETE_DEREF DELETE_FAST DELETE_SUBSCR
    """
)
"""The faithful bytecode instructions. A load of a global or an attribute is judged by what it loads, so is not here."""

SCALARS = frozenset({bool, bytes, complex, float, int, str, type(None)})
CONTAINERS = frozenset(
    {dict, frozenset, list, set, tuple, collections.OrderedDict, collections.defaultdict, collections.deque}
)
_ITERATORS = {enumerate, filter, map, range, reversed, slice, zip, types.GeneratorType} | {
    kind for name, kind in vars(itertools).items() if isinstance(kind, type) and not name.startswith("__")
}
_VIEWS = {type({0: 0}.keys()), type({0: 0}.values()), type({0: 0}.items()), types.MappingProxyType}
CACHE: Any = type(functools.cache(len))
"""The type of a function that has been wrapped in `functools.cache` or `lru_cache`."""
_WRAPPERS = {
    classmethod,
    functools.partial,
    operator.itemgetter,
    property,
    staticmethod,
    super,
    CACHE,
    types.CellType,
    types.MethodType,
}
"""These only call or return what they hold, which is judged on its own."""
TYPES = SCALARS | CONTAINERS | _ITERATORS | _VIEWS | _WRAPPERS | {object, typing.Generic}
"""The classes written in C that are faithful as constructors and as bases, with their public methods."""

MODULES = ("cmath", "itertools", "math", "upsynth", "upsynth.noise")
"""The modules whose every function is faithful, so that a hook may hold the module itself."""
_BUILT_INS = "abs all any bin chr divmod format hash iter len max min next ord pow print repr round sorted sum"
_OPERATORS = """
    abs add and_ concat contains eq floordiv ge getitem gt index inv invert le lshift lt matmul mod mul ne neg not_ or_
    pos pow rshift sub truediv truth xor
"""
_FUNCTIONS = frozenset(
    {
        *(getattr(builtins, name) for name in _names(_BUILT_INS)),
        *(getattr(operator, name) for name in _names(_OPERATORS)),
        *filter(inspect.isbuiltin, [*vars(math).values(), *vars(cmath).values()]),
        functools.reduce,
        itertools.tee,
    }
)

_PUBLIC_ATTRIBUTES = frozenset(name for kind in TYPES for name in dir(kind) if not name.startswith("_"))
ATTRIBUTES = _PUBLIC_ATTRIBUTES - {"send"} | _names("__contains__ __getitem__ __init__ __len__ __name__")
"""The attributes of the `TYPES`. Other special ones, such as `__class__` and `__eq__`, show what a value is.

A generator's `send` would give a term to a call that was found, when it began, to reach none.
"""

_METHODS = (
    types.BuiltinFunctionType,
    types.ClassMethodDescriptorType,
    types.MethodDescriptorType,
    types.MethodWrapperType,
    types.WrapperDescriptorType,
)


def is_tested_python() -> bool:
    return sys.implementation.name == "cpython" and sys.version_info[:2] in TESTED_PYTHONS


def is_faithful_callable(function: Any) -> bool:
    """Whether a callable that is neither a class nor written in Python is on the allow-list."""
    if not isinstance(function, _METHODS):
        return type(function) in _WRAPPERS
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    if isinstance(owner, types.ModuleType):
        return function in _FUNCTIONS
    return function.__name__ in ATTRIBUTES and not unlisted_bases(owner if isinstance(owner, type) else type(owner))


@functools.lru_cache(1024)
def unlisted_bases(kind: type) -> tuple[type, ...]:
    """Returns those of a class and its bases that are written in C and are not on the allow-list."""
    return tuple(
        base
        for base in kind.__mro__
        if base not in TYPES and is_written_in_c(base) and not issubclass(base, BaseException)
    )


@functools.lru_cache(1024)
def is_written_in_c(kind: type) -> bool:
    """Whether a class is immutable or has a built-in method of its own. No `class` statement makes such a class."""
    immutable_flag = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
    return bool(kind.__flags__ & immutable_flag) or any(
        isinstance(member, _METHODS) and kind is getattr(member, "__objclass__", getattr(member, "__self__", None))
        for member in vars(kind).values()
    )


def is_hashed_by_value(value: object) -> bool:
    hashing: object = type(value).__hash__
    return hashing not in (None, object.__hash__)
